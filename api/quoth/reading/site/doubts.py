"""Blocks that may be the theme's, though no other page repeats them: bylines, tags and menus."""

import re
from collections import Counter

from quoth.pages.model import Block, Document, Kind, Region
from quoth.pages.sentences import ends_as_sentence
from quoth.pages.spans import is_mostly_links
from quoth.reading.site.details import THEMES, is_detail
from quoth.reading.site.links import SiteMap
from quoth.reading.site.teasers import is_scrap

_FEWEST_KIN = 3
_LONGEST_BYLINE = 160
_FEWEST_MENU_LINKS = 4


def settle_doubts(pages: list[Document], site: SiteMap) -> None:
    """Where pages share a theme, the template is known, and what varies is the page's own."""
    traits = {page.path: _traits(page) for page in pages}
    counts = Counter(trait for found in traits.values() for trait in found)
    for page in pages:
        has_kin = any(counts[trait] >= _FEWEST_KIN for trait in traits[page.path])
        themes = _post_trimmings(page, site) if page.date else []
        doubtful = [b for b in page.blocks if b.region == Region.DOUBTFUL and b.level != 1]
        if has_kin or not _has_menus(page):
            themes += [b for b in doubtful if _files_under(b, page, site) or _is_byline(b, page)]
        else:
            # A post is one run of text. Any other page may be made of parts.
            is_post = bool(page.date)
            themes += [
                b for b in doubtful if is_post or is_mostly_links(b) or is_scrap(b, page.lang)
            ]
        for block in themes:
            block.region = Region.MARGIN


def _has_menus(page: Document) -> bool:
    """A page with none, such as a site's only page, shows no sign of a theme."""
    outer = (block for block in page.blocks if block.region != Region.OWN)
    links = {span.target for block in outer for span in block.spans if span.target}
    hosts = Counter(link.split("/")[2] if "://" in link else link[0] for link in links)
    return max(hosts.values(), default=0) >= _FEWEST_MENU_LINKS


def _post_trimmings(page: Document, site: SiteMap) -> list[Block]:
    """Its byline and its pager. A line among the author's is theirs, whatever day it names."""
    body = [b for b in page.blocks if b.region == Region.OWN and b.kind != Kind.HEADING]
    if len(body) < 2:
        return []
    written = {block.place for block in body if ends_as_sentence(block.text)} or {body[0].place}
    edges = [b for b in body[:3] + body[-3:] if b.place not in written]
    ends = [b for b in body[-3:] if b.place not in written and b.kind == Kind.PROSE]
    bylines = [block for block in edges if _is_byline(block, page)]
    return bylines + [b for b in ends if ":" in b.text and _files_under(b, page, site)]


def _traits(page: Document) -> set[tuple[int, str]]:
    """What pages of one theme share: its text, or the place where their own begins."""
    first = next((block.place for block in page.blocks if block.region == Region.OWN), 0)
    return {(first, ""), *((b.place, b.text) for b in page.blocks if b.region in THEMES)}


def _is_byline(block: Block, page: Document) -> bool:
    """A line, and no sentence, that gives the page's own date. That is among its facts."""
    text = block.text
    if not page.date or len(text) > _LONGEST_BYLINE or block.kind not in (Kind.PROSE, Kind.ITEM):
        return False
    numbers = {int(number) for number in re.findall(r"\d{1,4}", text)}
    has_date = {int(page.date[:4]), int(page.date[8:10])} <= numbers
    return has_date and not ends_as_sentence(text) and not is_detail(block, page.lang)


def _files_under(block: Block, page: Document, site: SiteMap) -> bool:
    """Links to the site's pages. On a post they may have a label, such as "Tags:"."""
    leads = any(span.target and site.is_page(span.target) for span in block.spans)
    is_labelled = leads and bool(page.date) and ":" in block.text and is_scrap(block, page.lang)
    return is_labelled or site.is_signpost(block)
