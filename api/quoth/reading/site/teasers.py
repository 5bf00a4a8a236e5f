"""Blocks that link to another page and repeat it. That page owns their text."""

from itertools import groupby, islice

from quoth.pages.model import Block, Card, Document, Kind, Region
from quoth.pages.sentences import ends_as_sentence
from quoth.pages.spans import letters, linked_length
from quoth.reading.site.details import is_detail
from quoth.reading.site.links import SiteMap
from quoth.reading.site.template import UNSETTLED

_SAMPLE = 20  # Letters in a row, which two texts seldom share by chance.
_MOST_SAMPLES = 12
_LONGEST_SCRAP = 80
_LONGEST_NAME = 400
_FURTHEST_NAME = 5  # In blocks from the start of a card.
_LONGEST_CAPTION = 3  # In words.
_MOST_SCRAPS = 10
_LONGEST_SHORT_LIST = 10
_FEWEST_TITLES = 3
_LISTED = frozenset({Kind.ITEM, Kind.PROSE})


def is_scrap(block: Block, lang: str) -> bool:
    """A few words that state nothing: a date, a tag, a count or a reading time."""
    text = block.text
    return (
        len(text.encode()) <= _LONGEST_SCRAP
        and block.kind != Kind.CODE
        and not ends_as_sentence(text)
        and not is_detail(block, lang)
    )


def mark_teasers(documents: list[Document], site: SiteMap) -> None:
    """A block goes only while the other page still has its text, so one of the two keeps it."""
    for page in documents:
        _mark_contents(page, site)
    claims = [
        (page, card, other)
        for page in documents
        for card in page.cards
        if (other := site.likely_page(card.target)) and other is not page
    ]
    texts: dict[str, str] = {}
    for page, card, other in sorted(claims, key=_strength, reverse=True):
        if all(block.region >= Region.MARGIN for block in page.blocks[card.start : card.end]):
            continue
        if other.path not in texts:
            own = (block.text for block in other.blocks if block.region < Region.MARGIN)
            texts[other.path] = letters(" ".join([other.title, *own, other.description]))
        for block in _teaser(page, card, other, texts[other.path], site):
            block.region = Region.TEASER
            texts.pop(page.path, None)


def _mark_contents(page: Document, site: SiteMap) -> None:
    """Runs of links that repeat titles. A short one may state a fact: what is supported, say."""
    blocks = (block for block in page.blocks if block.region in UNSETTLED)
    for is_links, found in groupby(blocks, lambda b: b.kind in _LISTED and site.is_signpost(b)):
        if not is_links:
            continue
        run = list(found)
        named = (_page_named(block, site) for block in run)
        if len(run) > _LONGEST_SHORT_LIST:
            is_contents = len(list(islice(filter(None, named), _FEWEST_TITLES))) == _FEWEST_TITLES
        else:
            is_contents = len(run) > 1 and all(other and other.date for other in named)
        if is_contents:
            for block in run:
                block.region = Region.TEASER


def _page_named(block: Block, site: SiteMap) -> Document | None:
    link = next(span for span in block.spans if span.target)
    other = site.likely_page(link.target)
    words = letters(block.text[link.start : link.end])
    return other if other and _is_name(words, letters(other.title)) else None


def _strength(claim: tuple[Document, Card, Document]) -> tuple[bool, bool, int]:
    """A post and its listing link to each other, but it is the listing that leads with a title."""
    page, card, other = claim
    is_headline = page.blocks[card.lead].kind == Kind.HEADING
    return bool(other.date) and not page.date, is_headline, len(page.cards)


def _teaser(page: Document, card: Card, other: Document, lent: str, site: SiteMap) -> list[Block]:
    """Those of the card's blocks that are not the page's own."""
    whole, title = page.blocks[card.start : card.end], letters(other.title)
    blocks = [block for block in whole if block.region in UNSETTLED]
    if page.date and any(block.level and block.text == page.title for block in whole):
        return []
    opening = (block for block in whole[:_FURTHEST_NAME] if len(block.text) < _LONGEST_NAME)
    names = [block for block in opening if _is_name(letters(block.text), title)]
    repeated, scraps, own = [], [], []
    for block in blocks:
        if any(block is name for name in names):
            continue
        if _repeats(letters(block.text), lent):
            repeated.append(block)
        elif (is_scrap(block, page.lang) and _is_caption(block)) or site.is_signpost(block):
            scraps.append(block)
        else:
            own.append(block)
    size = sum(len(block.text) for block in repeated)
    is_headline = any(name.kind == Kind.HEADING for name in names) or bool(names and other.date)
    least = 0 if is_headline else _SAMPLE if names else _LONGEST_SCRAP
    is_copy = size > max(least, sum(len(block.text) for block in own))
    if is_copy or (is_headline and not own and len(scraps) <= _MOST_SCRAPS):
        return repeated + (scraps if len(scraps) <= _MOST_SCRAPS else []) + ([] if own else names)
    return []


def _is_caption(scrap: Block) -> bool:
    """A date, a count, a link or a name. Other words in a card are news of their own."""
    has_figure = any(map(str.isdecimal, scrap.text))
    return has_figure or bool(linked_length(scrap)) or len(scrap.text.split()) <= _LONGEST_CAPTION


def _is_name(text: str, title: str) -> bool:
    """A <title> may add the site's name to the page's, and a link a few words or a date."""
    shorter, longer = sorted((text, title), key=len)
    return bool(shorter) and shorter in longer and len(longer) <= 2 * len(shorter) + _SAMPLE


def _repeats(text: str, lent: str) -> bool:
    """An excerpt may join paragraphs, drop code, and end in "Read more"."""
    if len(text) < 2 * _SAMPLE:
        return bool(text) and text[:_SAMPLE] in lent
    step = max(_SAMPLE, len(text) // _MOST_SAMPLES)
    found = [text[at : at + _SAMPLE] in lent for at in range(0, len(text) - _SAMPLE + 1, step)]
    return 2 * sum(found) > len(found) or (len(found) == 2 and found[0])
