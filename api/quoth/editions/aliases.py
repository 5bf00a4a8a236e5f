"""Names such as `latest` that only lead to a version, by a symbolic link or by redirects.

Such a folder has no pages of its own, so it is found by asking for a version's pages under it.
"""

import re
from collections.abc import Callable

from quoth.editions.versions import has_folder, newest
from quoth.pages.model import Document, Skipped

_NAMES = ("stable", "latest", "current", "dev")
_SAMPLED_PAGES = 20
_REFRESH = re.compile(rb"""(?i)content=["']\s*\d+\s*;\s*url=([^"'>]+)""")


def find_aliases(
    versions: dict[str, list[Document]], source: Callable[[str], bytes]
) -> dict[str, str]:
    """The version of one tree that each leads to. Its pages get their other paths as copies."""
    aliases = {}
    for alias in (name for name in _NAMES if name not in versions):
        if targets := [name for name, pages in versions.items() if _leads_to(alias, pages, source)]:
            aliases[alias] = newest(targets)
            for page in versions[aliases[alias]]:
                page.copies.append(_under(alias, page))
    return aliases


def _leads_to(alias: str, pages: list[Document], source: Callable[[str], bytes]) -> bool:
    def leads_to(page: Document) -> bool:
        html = source(_under(alias, page))
        refresh = _REFRESH.search(html)
        redirects = refresh is not None and page.version.encode() in refresh[1].split(b"/")
        return redirects or html == source(page.path)

    sample = pages[:: len(pages) // _SAMPLED_PAGES + 1]
    try:
        return all(map(has_folder, pages)) and all(map(leads_to, sample))
    except Skipped:
        return False


def _under(alias: str, page: Document) -> str:
    names = page.path.split("/")
    names[names.index(page.version)] = alias
    return "/".join(names)
