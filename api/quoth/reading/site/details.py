"""Contact details, hours and prices, which a site may give only in its template."""

import re
from collections import Counter
from functools import cache

import regex
from msgspec.structs import replace

from quoth.labels import primary
from quoth.pages.model import Block, Document, Kind, Region
from quoth.pages.spans import after_gap, is_mostly_links, linked_length, ours
from quoth.reading.html.contacts import EMAIL
from quoth.reading.html.dates import find_date, locale_of
from quoth.reading.site.template import HEADS, NEARLY_ALL

THEMES = frozenset({Region.MARGIN, Region.TEMPLATE})
_LONGEST = 400
_LONGEST_LINE = 80
_LONGEST_DATE = 30
_MOST_LINES = 7  # On either side of a detail.
_MOST_DETAILS = 40
_CLOCK = r"\d\d?(?:[:.h][0-5]\d\b|\s?[ap]\.?m\b|\s?h\b|\s?Uhr|時)"
_DETAIL = re.compile(
    # A telephone number has nine digits or more, and is not written as a date is.
    r"(?<![\w./-])(?!\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4})[+(]?\d(?:[ ()/.-]{0,3}\d){8,14}(?![\w/])"
    rf"|(?i:\b\d\d?(?:[:.h]\d\d)?\s?(?:[ap]\.?m\.?|h|時)?\s?(?:[-–—~〜]|[^\W\d]{{1,5}})\s?{_CLOCK})"
    # A British, a North American or a continental postcode.
    r"|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]{2},? \d{5}\b|(?:^|[\n,] ?)\d{5} [A-ZÀ-Ý]"
)
_CURRENCY = regex.compile(r"\p{Sc}")
_FIGURE = re.compile(r"(?<![\w.–-])(?!(?:19|20)\d\d\b)\d+(?!\.?\d)")  # No year, and no version.


def is_detail(block: Block, lang: str) -> bool:
    text = block.text
    if len(text) > _LONGEST or block.kind in (Kind.HEADING, Kind.CODE):
        return False
    if any(span.target.startswith("tel:") for span in block.spans):
        return True
    if _DETAIL.search(text) or _CURRENCY.search(text) or ("@" in text and EMAIL.search(text)):
        return True
    day = _weekdays(primary(lang)).search(text)
    return day is not None and not find_date(text[day.end() : day.end() + _LONGEST_DATE], lang)


@cache
def _weekdays(language: str) -> re.Pattern[str]:
    days = locale_of(language).days["format"]
    wide, short = (
        "|".join(re.escape(day.rstrip(".")) for day in days[width].values())
        for width in ("wide", "abbreviated")
    )
    return re.compile(rf"(?i)(?<!\w)(?:{wide}|(?:{short})\.? ?[-–] ?(?:{short})\b)")


def theme_texts(pages: list[Document]) -> dict[str, set[str]]:
    """By path."""
    return {page.path: {b.text for b in page.blocks if b.region in THEMES} for page in pages}


def find_details(pages: list[Document], shown: dict[str, set[str]]) -> list[Block]:
    """Those outside the pages' own text, with the lines around them."""
    counts = Counter(text for texts in shown.values() for text in texts)
    everywhere = {text for text, n in counts.items() if n >= max(2, NEARLY_ALL * len(pages))}
    found: dict[str, Block] = {}
    seen: set[str] = set()
    for page in sorted(pages, key=_nearness):
        if seen >= shown[page.path]:
            continue
        themes = [block for block in page.blocks if block.region in THEMES]
        figures = _figures(page.blocks, page.lang) & everywhere
        for at, block in enumerate(themes):
            is_new = block.text not in seen and len(found) < _MOST_DETAILS
            if is_new and (block.text in figures or is_detail(block, page.lang)):
                found |= {each.text: each for each in _group(themes, at) if each.text not in found}
                if block.kind == Kind.LABEL:  # It is only in bold.
                    found[block.text] = replace(block, kind=Kind.PROSE)
            seen.add(block.text)
    return list(found.values())


def _figures(blocks: list[Block], lang: str) -> set[str]:
    """Around a page, a line with a number gives an address or hours, however it is written."""
    own = [at for at, block in enumerate(blocks) if block.region < Region.MARGIN]
    around = blocks[: own[0]] + blocks[own[-1] :] if own else []
    lines = (b.text for b in around if len(b.text) < _LONGEST and not is_mostly_links(b))
    return {text for text in lines if _FIGURE.search(text) and not find_date(text, lang)}


def _is_line(block: Block) -> bool:
    return len(block.text) < _LONGEST_LINE and "©" not in block.text and not linked_length(block)


def _group(blocks: list[Block], at: int) -> list[Block]:
    """A detail, the short lines in the same place beside it, and their heading."""

    def belongs(other: Block) -> bool:
        return other.place == blocks[at].place and _is_line(other)

    start, end = at, at + 1
    while start > max(0, at - _MOST_LINES) and belongs(blocks[start - 1]):
        start -= 1
    while end < min(len(blocks), at + _MOST_LINES + 1) and belongs(blocks[end]):
        end += 1
    return blocks[start - 1 if start and blocks[start - 1].kind in HEADS else start : end]


def keep_once(details: list[Block], pages: list[Document], shown: dict[str, set[str]]) -> None:
    """Each on the nearest page to the root that shows it, unless some page has it as its own."""
    if not details:
        return
    wanted = {block.text for block in details if block.kind not in HEADS}
    wanted -= {block.text for page in pages for block in page.blocks}
    for page in sorted(pages, key=_nearness):
        if wanted.isdisjoint(shown[page.path]):
            continue
        wanted -= shown[page.path]
        page.blocks.append(replace(ours(page.title), kind=Kind.HEADING, level=1))
        for block in (each for each in details if each.text in shown[page.path]):
            kind = Kind.LABEL if block.kind == Kind.HEADING else block.kind
            page.blocks.append(after_gap(replace(block, kind=kind, region=Region.OWN, nest=0)))
        details = [block for block in details if block.text not in shown[page.path]]


def _nearness(page: Document) -> tuple[bool, int, int, str]:
    return bool(page.date), page.url.strip("/").count("/"), len(page.url), page.url
