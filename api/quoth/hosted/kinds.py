"""The kinds of thing that a crawl fetches, and where each of them leads."""

import codecs
import mimetypes
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from lxml import etree

from quoth.hosted.alike import wording_of
from quoth.hosted.bounds import Bounds, path_of, resolved, without_query
from quoth.hosted.markup import scan
from quoth.hosted.mirror import Leads
from quoth.reading.html.css import parse_sheet
from quoth.reading.reader import LARGEST_PAGE_MB, LARGEST_PDF_MB

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_WHOLE_PAGE = re.compile(rb"(?i)<(?:!doctype html|html|body)[\s>]")
_RULE = re.compile(r"(?im)^[ \t]*(?:user-agent|sitemap)[ \t]*:")
_PAGE_BYTES = LARGEST_PAGE_MB * 10**6


class NotOfKind(Exception):
    """Many hosts answer for a missing file, or in an outage, with some page of HTML."""


class Kind(NamedTuple):
    leads: Callable[[bytes, Bounds, str], Leads]  # Of a body at a path. Raises NotOfKind.
    most_bytes: int = _PAGE_BYTES
    wanted: Callable[[str], bool] = lambda media_type: True
    mark: str = ""  # Ends its key in the mirror, if a link may also take its address for a page.


def _in_page(html: bytes, bounds: Bounds, path: str) -> Leads:
    found = scan(html)
    onward = found.onward
    here = bounds.on_site(found.base, path) or path
    links = _paths([*found.links, onward], bounds, here)
    sheets = _files([*found.sheets, *_imports("".join(found.styles))], bounds, here)
    return Leads(
        wording=wording_of([*found.words, onward]),
        has_password=found.has_password,
        is_noindex=found.is_noindex,
        onward=onward and resolved(onward, bounds.origin + here),
        links=list(filter(_may_be_page, links)),
        includes=list(sheets),
        queries={path: query for path, query in sheets.items() if query},
        feed=next(iter(_files([found.feed], bounds, here)), ""),
        pdfs=[link for link in map(without_query, links) if link.lower().endswith(".pdf")],
    )


def _in_sheet(css: bytes, bounds: Bounds, path: str) -> Leads:
    if _start(css).startswith(b"<") and not _start(css).startswith(b"<!--"):
        raise NotOfKind
    imports = _imports(css) if b"@import" in css.lower() else []
    return Leads(includes=list(_files(imports, bounds, path)))


def _in_sitemap(content: bytes, bounds: Bounds, path: str) -> Leads:
    """A generator writes the host that it was told of, which need not be the one that serves it."""
    content = _start(_no_page(content))
    pages, sitemaps = content.decode(errors="replace").split(), []
    if content.startswith(b"<"):
        parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
        root = None
        with suppress(etree.XMLSyntaxError):
            root = etree.fromstring(content, parser)
        if root is None:
            raise NotOfKind
        pages, sitemaps = (
            [each.text or "" for each in root.iterfind(f"{{*}}{name}/{{*}}loc")]
            for name in ("url", "sitemap")
        )
    return Leads(links=on_any_host(pages, path), includes=on_any_host(sitemaps, path))


class _Version(msgspec.Struct):
    version: str
    aliases: list[str] = []


def _in_versions(content: bytes, bounds: Bounds, path: str) -> Leads:
    """mike's list, from which a script draws the only links to other versions."""
    try:
        versions = msgspec.json.decode(_start(content), type=list[_Version])
    except msgspec.DecodeError:
        raise NotOfKind from None
    names = [name for each in versions for name in (each.version, *each.aliases)]
    return Leads(links=_paths((f"{quote(name)}/" for name in names), bounds, path))


def _in_robots(content: bytes, bounds: Bounds, path: str) -> Leads:
    if _start(content).startswith(b"<") and not _RULE.search(robots_text(content)):
        raise NotOfKind
    return Leads()


def _in_file(content: bytes, bounds: Bounds, path: str) -> Leads:
    _no_page(content)
    return Leads()


PAGE = Kind(_in_page, wanted=_HTML_TYPES.__contains__)
STYLESHEET = Kind(_in_sheet)
SITEMAP = Kind(_in_sitemap, 53 * 10**6)  # The protocol allows 50 MiB.
VERSIONS = Kind(_in_versions)
ROBOTS = Kind(_in_robots)
FEED = Kind(_in_file, mark="#feed")
PDF = Kind(_in_file, LARGEST_PDF_MB * 10**6)
DOWNLOAD = PDF._replace(mark="#pdf")  # A PDF whose address does not say so.


def robots_text(content: bytes) -> str:
    """Some hosts wrap every text in HTML."""
    return re.sub(r"<[^<>]*>", "\n", content.decode("utf-8-sig", "replace"))


def on_any_host(hrefs: Iterable[str], here: str = "/") -> list[str]:
    addresses = filter(None, (resolved(href, here) for href in hrefs if href))
    return list(filter(None, map(path_of, addresses)))


def _start(content: bytes) -> bytes:
    return content.removeprefix(codecs.BOM_UTF8).lstrip()


def _no_page(content: bytes) -> bytes:
    if _WHOLE_PAGE.match(_start(content[:1000])):
        raise NotOfKind
    return content


def _imports(css: bytes | str) -> list[str]:
    if isinstance(css, str) and "@import" not in css.lower():
        return []
    try:
        return [href for href, _ in parse_sheet(css).imports]
    except RecursionError:
        return []


def _paths(hrefs: Iterable[str], bounds: Bounds, here: str) -> list[str]:
    distinct = dict.fromkeys(href.partition("#")[0] for href in hrefs)
    return list(filter(None, (bounds.on_site(href, here) for href in distinct if href)))


def _files(hrefs: Iterable[str], bounds: Bounds, here: str) -> dict[str, str]:
    """Each one's first query, by its path. The reader asks for a file by its path alone."""
    files: dict[str, str] = {}
    for path, mark, query in (each.partition("?") for each in _paths(hrefs, bounds, here)):
        files.setdefault(path, mark + query)
    return files


def _may_be_page(path: str) -> bool:
    path = without_query(path)
    return path.endswith("/") or _media_types().guess_type(path)[0] in (None, *_HTML_TYPES)


@cache
def _media_types() -> mimetypes.MimeTypes:
    """Python's own list. A machine's may call `.org` or `.info` a file type."""
    return mimetypes.MimeTypes()
