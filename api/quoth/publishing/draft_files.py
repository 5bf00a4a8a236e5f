"""Finding the images and attachments that only drafts use, to keep them out of a release."""

import logging
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from quoth import files
from quoth.pages.urls import HTML_SUFFIXES, is_html
from quoth.terminal import counted, one_line

_TEXTS = (*HTML_SUFFIXES, ".css", ".js", ".mjs", ".json", ".webmanifest", ".svg", ".xml", ".m3u8")
# Browsers, crawlers and hosts ask for these by name, so they are in use with no link to them.
_BY_CONVENTION = re.compile(
    r"\.|CNAME$|_headers$|_redirects$|(favicon|apple-touch-icon|sitemap)[^/]*$"
    r"|(robots|ads|app-ads|humans|llms|llms-full)\.txt$|(index|404)\.html$"
)
_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")
# A file's name may have spaces, commas or brackets, which elsewhere end an address. Try each way.
_SEPARATORS = [
    re.compile(pattern)
    for pattern in (r'[<>"\n]', r'[<>"\s]', r"""[<>"'`\n(),;=]""", r"""[<>"'`\s(),;=\[\]]""")
]
# In prose and in commands, an address also ends at a pipe, a curly quote or a full stop.
_SEPARATORS.append(re.compile(r"[^\w./:%~+@-]|[.:](?![\w./])"))
_PLACEHOLDER = re.compile(r"^[{|]\w+[}|]")
_HOST = re.compile(r"(?i)^(?:https?:)?//[^/]*")

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Mentions:
    """Text that may name files, and the folders that its relative addresses may start from."""

    text: str
    folders: tuple[str, ...]


def markup_of(html: str) -> str:
    """The tags, scripts and styles. A draft whose prose speaks of a file does not hold it back."""
    return "\n".join(found[0] for found in _MARKUP.finditer(html))


def whole_of(html: str) -> str:
    """Markup and text. The text comes again without tags, as highlighting splits an address."""
    return f"{html}\n{_TAG.sub('', html)}"


def read_mentions(
    site: Path, paths: Iterable[str], part_of: Callable[[str], str]
) -> Iterator[Mentions]:
    """`part_of` gives what counts of a page. Any other text counts whole."""
    for path in paths:
        if path.lower().endswith(_TEXTS) and (site / path).is_file():
            text = (site / path).read_text("utf-8", "replace")
            yield Mentions(part_of(text) if is_html(path) else text, (posixpath.dirname(path),))


def keep_back(site: Path, paths: list[str]) -> None:
    """Take these files out of a release, and name each, in case the owner wants it public."""
    paths = [path for path in paths if not (site / path).is_dir()]
    files.remove(site, paths)
    if paths:
        logger.warning(
            "Kept back %s that only drafts use: %s. To publish one, name it in a published page.",
            counted(len(paths), "file"),
            ", ".join(map(one_line, paths)),
        )


def only_drafts_use(
    site: Path,
    base_path: str,
    static: dict[str, list[str]],
    drafts: Iterable[Mentions],
    published: Iterable[Mentions] = (),
) -> list[str]:
    """Of the static files in a site that was built without its drafts, those to keep back.

    `static` has each one's path in the site, with the other paths that it goes by.
    """
    catalogue = _Catalogue(site, base_path, static)
    held = {path for path in catalogue.reach(drafts, markup_of) if not _BY_CONVENTION.match(path)}
    if not held:
        return []
    public = read_mentions(site, (path for path in files.walk(site) if path not in held), whole_of)
    return sorted(held - catalogue.reach(chain(public, published), whole_of))


class _Catalogue:
    def __init__(self, site: Path, base_path: str, static: dict[str, list[str]]) -> None:
        self._site = site
        self._base_path = base_path
        self._by_name: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for path, aliases in static.items():
            for alias in {path, path.removesuffix("/index.html"), *aliases}:
                alias = unicodedata.normalize("NFC", alias)
                self._by_name[posixpath.basename(alias)].append((alias, path))

    def reach(self, users: Iterable[Mentions], part_of: Callable[[str], str]) -> set[str]:
        """The files that these use, and that those use in turn, as a stylesheet does a font."""
        reached: set[str] = set()
        while new := {path for user in users for path in self._used_by(user)} - reached:
            reached |= new
            users = read_mentions(self._site, new, part_of)
        return reached

    def _used_by(self, user: Mentions) -> Iterator[str]:
        text = unescape(user.text).replace("\\/", "/")
        for piece in {piece for separator in _SEPARATORS for piece in separator.split(text)}:
            address = unquote(piece.strip().partition("#")[0].partition("?")[0]).rstrip("/")
            address = _PLACEHOLDER.sub("", unicodedata.normalize("NFC", address))
            if namesakes := self._by_name.get(address.rpartition("/")[2]):
                yield from self._meant(address, user.folders, namesakes)

    def _meant(
        self, address: str, folders: tuple[str, ...], namesakes: list[tuple[str, str]]
    ) -> list[str]:
        local = _HOST.sub("", address)
        if local.startswith("/"):
            places = {local[1:], local.removeprefix(self._base_path)}
        else:
            places = {posixpath.normpath(posixpath.join(folder, local)) for folder in folders}
        if exact := [path for alias, path in namesakes if alias in places]:
            return exact
        # A theme or a script may put a folder before it, and a CDN its own prefix.
        tail = "/" + re.sub(r"^(\.{0,2}/)+", "", local)
        return [
            path
            for alias, path in namesakes
            if "." in tail and (f"/{alias}".endswith(tail) or tail.endswith(f"/{alias}"))
        ]
