"""Each piece of text has one owner. This drops blocks, and a page only when none of it is left."""

import re

from quoth.pages.model import Block, Document, Kind, Region, has_text
from quoth.pages.spans import after_gap
from quoth.reading.site.copies import by_edition
from quoth.reading.site.details import find_details, keep_once, theme_texts
from quoth.reading.site.doubts import settle_doubts
from quoth.reading.site.headings import demote_bare_headings, mark_idle_headings, stock_heads
from quoth.reading.site.links import SiteMap
from quoth.reading.site.teasers import is_scrap, mark_teasers
from quoth.reading.site.template import mark_template

LISTING = "listing: has only links to other pages, and their teasers"
# Real pages have these names too, so they count only on a page with little to say.
_TOOL_PAGE = re.compile(r"(?i)(^|/)(search|404|50\d)\.\w+$|(^|/)search/index\.\w+$")
_SHORTEST_TOOL_PAGE = 200


def settle_owners(documents: list[Document], site_url: str, vouched: set[str]) -> dict[str, str]:
    """Leave each page with its own blocks. Returns why some have none, by path."""
    site = SiteMap(documents, site_url)
    mark_teasers(documents, site)
    reasons: dict[str, str] = {}
    for pages in by_edition(documents):
        listings = {page.path: page for page in pages if _is_listing(page, site, set())}
        others = [page for page in pages if page.path not in listings]
        written = mark_template(others, list(listings.values()))
        settle_doubts(pages, site)
        stock = stock_heads(pages)
        for page in pages:
            mark_idle_headings(page.blocks, stock)
        shown = theme_texts(pages)
        details = find_details(pages, shown)
        for page in pages:
            is_listing = page.path not in vouched and _is_listing(page, site, written)
            page.blocks, page.cards = _own_blocks(page.blocks), []
            demote_bare_headings(page, stock)
            if why := LISTING if is_listing else _why_empty(page, page.path in vouched):
                reasons[page.path] = why
            page.links = site.links_of(page)
        keep_once(details, [page for page in pages if page.path not in reasons], shown)
    return reasons


def _is_listing(page: Document, site: SiteMap, written: set[int]) -> bool:
    """`written` are the places where authors write, and where even a few words are theirs."""
    leads = False
    for block in page.blocks:
        is_kept = block.region < Region.MARGIN
        if block.region == Region.TEASER or (is_kept and site.is_signpost(block)):
            leads = True
        elif is_kept and block.kind != Kind.HEADING:
            links_out = any(s.target and not site.is_page(s.target) for s in block.spans)
            if page.date or links_out or block.place in written or not is_scrap(block, page.lang):
                return False
    return leads


def _why_empty(page: Document, is_vouched: bool) -> str:
    if not has_text(page.blocks):
        return "no text"
    if is_vouched or not _TOOL_PAGE.search(page.path):
        return ""
    is_short = sum(len(block.text) for block in page.blocks) < _SHORTEST_TOOL_PAGE
    return "search or error page" if is_short else ""


def _own_blocks(blocks: list[Block]) -> list[Block]:
    kept, has_gap = [], False
    for block in blocks:
        if block.region < Region.MARGIN:
            kept.append(after_gap(block) if has_gap else block)
        has_gap = block.region >= Region.MARGIN
    return kept
