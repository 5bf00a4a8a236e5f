"""Blocks that many pages of one edition have in the same place. The theme owns their text."""

from collections import Counter

from quoth.pages.model import Block, Document, Kind, Region
from quoth.pages.sentences import ends_as_sentence
from quoth.pages.spans import is_mostly_links

UNSETTLED = frozenset({Region.OWN, Region.DOUBTFUL})  # The site may yet give these another owner.
_VOTING = UNSETTLED | {Region.TEASER}  # A sidebar may pass for a teaser on some pages.
HEADS = frozenset({Kind.HEADING, Kind.LABEL, Kind.HEADER})
NEARLY_ALL = 0.9
_FEWEST_PAGES = 3
_PLENTY_OF_PAGES = 10
_LONGEST_SCRAP = 100
_SHARE_OF_SITE = 0.6
_SHARE_OF_PLACE = 5 / 6  # With less, it is a field that several pages fill alike.
_NEVER_THEME = frozenset({Kind.CODE, Kind.TERM})
_PROSE = Kind.PROSE


def mark_template(pages: list[Document], listings: list[Document]) -> set[int]:
    """Returns the places where authors write. All the pages are of one edition.

    Listings have less of the template, and must not outvote the rest.
    """
    texts: Counter[tuple[int, str]] = Counter()
    places: Counter[int] = Counter()
    for page in pages:
        found = {(block.place, block.text) for block in page.blocks if block.region in _VOTING}
        texts.update(found)
        places.update({place for place, _ in found})
    fewest = 2 if len(pages) == 2 else max(_FEWEST_PAGES, min(_PLENTY_OF_PAGES, len(pages) / 4))
    many = max(_PLENTY_OF_PAGES, _SHARE_OF_SITE * len(pages))
    most = max(_FEWEST_PAGES, NEARLY_ALL * len(pages))
    # Only posts have a byline's place, so the pages that have the place at all are what counts.
    shared = {
        key: count >= most
        for key, count in texts.items()
        if count >= fewest and count >= min(many, most, _SHARE_OF_PLACE * places[key[0]])
    }
    prose = (block for page in pages for block in page.blocks if block.kind == _PROSE)
    written = {b.place for b in prose if (b.place, b.text) not in shared and _is_text(b)}
    for page in pages + listings if shared else ():
        _mark(page, shared, written)
    return written


def _mark(page: Document, shared: dict[tuple[int, str], bool], written: set[int]) -> None:
    """`shared` says whether nearly all pages have a text. `written` are the authors' places."""
    blocks = [block for block in page.blocks if block.region in UNSETTLED]
    found = {at: shared[key] for at, b in enumerate(blocks) if (key := (b.place, b.text)) in shared}
    if not found:
        return
    own = [at for at in range(len(blocks)) if at not in found]
    body = [at for at in own if blocks[at].kind != Kind.HEADING]
    first = next((at for at in body if _is_text(blocks[at])), 0)
    last = next((at for at in reversed(body) if _is_text(blocks[at])), 0)
    places = {blocks[at].place for at in body}
    title = next((at for at in own if blocks[at].text == page.title), 0)
    for at, is_everywhere in found.items():
        block = blocks[at]
        if block.region == Region.DOUBTFUL or at < title:
            is_template = not block.is_notice
        elif block.kind in HEADS:  # It goes with all that it heads, which is not yet known.
            is_template = at == len(blocks) - 1
        elif _is_bound(block, places):
            is_template = False
        elif block.place in written:  # A post may open as others do, or say just what they say.
            is_outside = 0 < last < at if page.date else not first < at < last
            is_template = is_everywhere and is_outside
        else:  # A theme surrounds the author's text. Amid it, only what nearly all pages have goes.
            is_template = (is_everywhere or not first < at < last) and bool(body or not page.date)
        if is_template:
            block.region = Region.TEMPLATE


def _is_bound(block: Block, own_places: set[int]) -> bool:
    """A warning stays with its subject, a step with its procedure, and a row with its table."""
    is_part = block.kind != Kind.PROSE and block.place in own_places
    return is_part or block.is_notice or block.kind in _NEVER_THEME


def _is_text(block: Block) -> bool:
    is_sentence = ends_as_sentence(block.text) or len(block.text) > _LONGEST_SCRAP
    return block.region == Region.OWN and is_sentence and not is_mostly_links(block)
