"""Deciding which files of a built site are its pages."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from quoth import files
from quoth.errors import QuothError
from quoth.home import Home
from quoth.indexing import repeats
from quoth.indexing.model import Document, Kind, Skipped, collector_paused, has_text
from quoth.indexing.reader import Entry, read_document
from quoth.indexing.urls import url_of
from quoth.terminal import progress

_DRAFTS = re.compile(r"(?i)(^|/)_?drafts/")
_GENERATED = re.compile(r"(?i)(^|/)(404|50\d|genindex[^/]*|py-modindex)(/index)?\.\w+$")
_ASSETS = re.compile(r"(^|/)(_static|_modules|node_modules)/")
# Real pages have these names too, so they count only on a page with little to say.
_LISTING_NAME = re.compile(
    r"(?i)(^|/)(search|tags?|categor(y|ies)|authors?|archives?|page/\d+|sitemap)(/|\.\w+$)"
)


@dataclass
class Survey:
    documents: list[Document] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # The reason, by path.

    def skip(self, reasons: dict[str, str]) -> None:
        self.skipped |= reasons
        self.documents = [page for page in self.documents if page.path not in self.skipped]


def public_files(folder: Path, home: Home) -> list[str]:
    """A site's files, without dotfiles, links that leave it, and what Quoth keeps there."""
    folder = folder.resolve()
    releases = (home.folder / home.settings.publish_to).resolve()
    paths = []
    for path in files.walk(folder):
        file = folder / path
        real = file.resolve() if file.is_symlink() and file.exists() else file
        released = real.is_relative_to(releases) and not folder.is_relative_to(releases)
        if "/." not in f"/{path}" and home.is_public(folder, real) and not released:
            paths.append(path)
    return paths


def html_files(folder: Path, home: Home) -> list[str]:
    """Not counting Quoth's own page."""
    own = f"{home.settings.ask_path}/index.html"
    paths = public_files(folder, home)
    return [p for p in paths if p.lower().endswith((".html", ".htm", ".xhtml")) and p != own]


def is_draft(path: str, home: Home) -> bool:
    return bool(_DRAFTS.search(path)) and not _matches(path, home.settings.include)


def survey_folder(folder: Path, home: Home) -> Survey:
    """Survey any generator's output."""
    entries = [
        Entry(path, url_of(path), vouched=_matches(path, home.settings.include))
        for path in html_files(folder, home)
    ]
    return survey_entries(folder, entries, home, home.settings.site_url or "")


@collector_paused()
def survey_entries(folder: Path, entries: list[Entry], home: Home, site_url: str) -> Survey:
    settings = home.settings
    _check_selector(settings.content_selector)
    base_path = urlsplit(site_url).path + "/"
    survey = Survey()
    for entry in progress(entries, "Reading pages"):
        try:
            _check_path(entry, settings.exclude)
            document = read_document(folder, entry, base_path, settings.content_selector)
            _check_substance(entry, document)
            survey.documents.append(document)
        except Skipped as reason:
            survey.skipped[entry.path] = str(reason)

    vouched = {entry.path for entry in entries if entry.vouched}
    listings = repeats.find_listings(survey.documents) - vouched
    survey.skip(dict.fromkeys(listings, "listing: repeats other pages"))
    originals = repeats.find_copies(survey.documents, site_url)
    for copy, kept in originals.items():
        kept.copies.append(copy)
    survey.skip({copy: f"duplicate of {kept.path}" for copy, kept in originals.items()})
    compilations = repeats.find_compilations(survey.documents) - vouched
    survey.skip(dict.fromkeys(compilations, "compilation of other pages"))
    repeats.drop_boilerplate(survey.documents)
    survey.skip({page.path: "no text" for page in survey.documents if not has_text(page.blocks)})
    return survey


def _check_selector(selector: str) -> None:
    try:
        LexborHTMLParser("").css(selector or "p")
    except SelectolaxError:
        raise QuothError(f"Invalid setting content_selector: {selector!r} is not CSS.") from None


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern names a file, or a folder with all that is in it."""
    tidy = (pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns)
    return any(fnmatchcase(path, name) or fnmatchcase(path, f"{name}/*") for name in tidy)


def _check_path(entry: Entry, exclude: tuple[str, ...]) -> None:
    if _matches(entry.path, exclude):
        raise Skipped("excluded by a setting")
    if re.search("[\ud800-\udfff]", entry.path):
        raise Skipped("file name is not UTF-8")
    if entry.vouched:
        return
    if _DRAFTS.search(entry.path):
        raise Skipped("in a drafts folder")
    if _GENERATED.search(entry.path):
        raise Skipped("error page or generated index")
    if _ASSETS.search(entry.path):
        raise Skipped("assets or source listing")


def _check_substance(entry: Entry, document: Document) -> None:
    if entry.vouched or not _LISTING_NAME.search(entry.path):
        return
    prose = (b.text for b in document.blocks if b.kind in (Kind.PROSE, Kind.CODE))
    if sum(len(text) for text in prose if len(text) > 40) < 200:
        raise Skipped("search or listing page")
