"""Where a page's links lead within its site."""

import posixpath
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from quoth.pages.urls import is_absolute, link_key, page_key

_DEEPEST_BASE_PATH = 3


class Links(NamedTuple):
    keys: frozenset[str]  # Of the other pages that it links to.
    teased: tuple[str, ...]  # Of those that it may introduce as a listing does.
    length: int  # Of the links' text.


def read_links(root: LexborNode, path: str, site_url: str) -> Links:
    folder, base_path = posixpath.dirname(path), urlsplit(site_url).path + "/"
    own = link_key(folder, posixpath.basename(path), base_path)
    titling = _in_headings(root)
    keys, teased, length = set(), [], 0
    for node in root.css("a"):
        href = (node.attrs.get("href") or "").partition("#")[0]
        if "//" in site_url and href.startswith(f"{site_url}/"):
            href = base_path + href[len(site_url) + 1 :]
        if not href:
            continue
        text = node.text().strip()
        # A card's link may have no text, and lie over the whole card.
        teases = node.mem_id in titling or not text
        if is_absolute(href):
            teased += _possible_keys(href) if teases else []
        elif (key := link_key(folder, href, base_path)) != own:
            keys.add(key)
            teased += [key] * teases
            length += len(text)
    return Links(frozenset(keys), tuple(key for key in teased if key != own), length)


def _in_headings(root: LexborNode) -> set[int]:
    found: set[int] = set()
    for heading in root.css("h1, h2, h3"):
        found.update(link.mem_id for link in heading.css("a"))
        if heading.parent is not None:
            found.add(heading.parent.mem_id)
    return found


def _possible_keys(href: str) -> list[str]:
    """The site's own address may be unknown, so this link could lead to any of these."""
    parts = page_key(href.partition("//")[2]).split("/")[1:]
    return ["/".join(parts[at:]) for at in range(min(len(parts), _DEEPEST_BASE_PATH + 1))]
