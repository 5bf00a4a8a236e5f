"""What the site's own navigation calls each page, which is often not its title."""

from collections import Counter
from contextlib import suppress

from quoth.pages.model import Document, Skipped
from quoth.reading.html.links import Links
from quoth.reading.html.stylesheets import Source
from quoth.reading.reader import parse
from quoth.reading.site.copies import by_edition
from quoth.reading.site.links import SiteMap

_MENU_LINKS = ":is(nav, header, [role=navigation]) a[href]:not([href*='#'])"
# A menu may have hundreds of links and be on every page, so only a few copies are read.
_PAGES_READ = 4  # Of each version and language.
_EDITIONS_READ = 8
_LONGEST_NAME = 80


def settle_menu_names(documents: list[Document], source: Source, site_url: str) -> None:
    site = SiteMap(documents, site_url)
    nearest = sorted(documents, key=lambda page: (page.path.count("/"), page.path))
    for pages in by_edition(nearest)[:_EDITIONS_READ]:
        read = pages[:_PAGES_READ]
        seen = Counter(link for page in read for link in _menu_links(page, source, site_url))
        for (target, name), count in sorted(seen.items()):
            # "Next" leads somewhere else from each page, and a page's link to itself is not seen.
            if count < min(2, len(read) - 1) or not (named := site.likely_page(target)):
                continue
            if name not in (named.title, *named.menu_names):
                named.menu_names = [*named.menu_names, name]


def _menu_links(page: Document, source: Source, site_url: str) -> set[tuple[str, str]]:
    """Each link's target and its words."""
    found = set()
    with suppress(Skipped):
        # This page has been read in time once, so it needs no worker.
        tree = parse(source(page.path))
        links = Links(tree, page.path, page.url, site_url)
        for link in tree.css(_MENU_LINKS):
            name = " ".join(link.text(separator=" ").split())
            if 0 < len(name) <= _LONGEST_NAME:
                found.add((links.target(link.attrs.get("href") or ""), name))
    return found
