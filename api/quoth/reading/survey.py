"""Deciding which files of a built site are its pages."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from quoth import files
from quoth.editions.finding import settle_editions
from quoth.errors import QuothError
from quoth.home import Home
from quoth.pages.cache import Form, Shelf, open_cache
from quoth.pages.model import Document, Skipped
from quoth.pages.skips import EXCLUDED, UNLINKED
from quoth.pages.urls import is_elsewhere, is_html, is_pdf, url_of
from quoth.reading.html.facts import read_front
from quoth.reading.html.stylesheets import Source
from quoth.reading.pdf.linked import find_links, settle_pdfs
from quoth.reading.reader import LARGEST_PAGE_MB, LARGEST_PDF_MB, Entry, check_size
from quoth.reading.records import Outcome, read_all
from quoth.reading.site.copies import find_compilations, find_copies
from quoth.reading.site.dates import settle_dates
from quoth.reading.site.links import SiteMap
from quoth.reading.site.menus import settle_menu_names
from quoth.reading.site.owners import settle_owners
from quoth.reading.site.titles import settle_titles
from quoth.settings import Settings
from quoth.terminal import counted, one_line

_DRAFTS = re.compile(r"(?i)(^|/)_?drafts/")
_GENERATED = re.compile(
    r"(?i)(^(404|50\d)|(^|/)(genindex[^/]*|py-modindex|index-all))(/index)?\.\w+$"
)
_ASSETS = re.compile(
    r"(^|/)(_static|_modules|node_modules|class-use|src-html)/|(_8\w+_source|\.rs)\.html$"
)

logger = logging.getLogger("quoth")


@dataclass
class Survey:
    shelf: Shelf  # Where its pages are cached.
    documents: list[Document] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # The reason, by path.

    def add(self, outcomes: dict[str, Outcome]) -> None:
        for path, outcome in outcomes.items():
            if outcome.document:
                self.documents.append(outcome.document)
            else:
                self.skipped[path] = outcome.reason

    def skip(self, reasons: dict[str, str]) -> None:
        self.skipped |= reasons
        self.documents = [page for page in self.documents if page.path not in self.skipped]


def public_files(folder: Path, home: Home, hidden: re.Pattern[str] | None = None) -> list[str]:
    """A site's files, without dotfiles, links that leave it, and what Quoth keeps there.

    A dot that `hidden` matches does not make a dotfile.
    """
    return _public(folder, files.walk(folder), home, hidden)


def _public(
    folder: Path, found: Iterable[str], home: Home, hidden: re.Pattern[str] | None
) -> list[str]:
    folder = folder.resolve()
    paths = []
    for path in found:
        file = folder / path
        plain = hidden.sub("", path) if hidden else path
        real = file.resolve() if file.is_symlink() and file.exists() else folder / plain
        if "/." not in f"/{plain}" and home.is_public(folder, real):
            paths.append(path)
    return paths


def html_files(folder: Path, home: Home) -> list[str]:
    """Not counting Quoth's own page, in any language."""
    own = re.compile(rf"{re.escape(home.settings.ask_path)}/index(\.[\w-]+)?\.html")
    pages = (path for path in files.walk(folder) if is_html(path) and not own.fullmatch(path))
    return _public(folder, pages, home, None)


def pdf_entries(folder: Path, home: Home) -> list[Entry]:
    """All that a page could link to."""
    paths = _public(folder, filter(is_pdf, files.walk(folder)), home, None)
    return [Entry(path, url_of(path), vouched=is_included(path, home)) for path in paths]


def is_included(path: str, home: Home) -> bool:
    return matches(path, home.settings.include)


def is_draft(path: str, home: Home) -> bool:
    return bool(_DRAFTS.search(path)) and not is_included(path, home)


def read_file(folder: Path, path: str) -> bytes:
    """Given its folder, this is a Source."""
    file = folder / path
    try:
        if not file.is_file():
            raise Skipped("dangling link" if file.is_symlink() else "not a file")
        # Pages are chosen before they are read, but a page may name any file as its stylesheet.
        if not is_html(path) and not file.resolve().is_relative_to(folder.resolve()):
            raise Skipped("link that leaves the site")
        check_size(file.stat().st_size, LARGEST_PDF_MB if is_pdf(path) else LARGEST_PAGE_MB)
        return file.read_bytes()
    except OSError as error:
        raise Skipped(f"unreadable: {error.strerror}") from None


def survey_folder(folder: Path, home: Home, *, for_release: bool = False) -> Survey:
    """Survey any generator's output."""
    entries = [
        Entry(path, url_of(path), vouched=is_included(path, home))
        for path in html_files(folder, home)
    ]
    entries += pdf_entries(folder, home)
    source, site_url = partial(read_file, folder), home.settings.public_url
    return survey_entries(source, entries, home, site_url, for_release=for_release)


def survey_entries(
    source: Source, entries: list[Entry], home: Home, site_url: str, *, for_release: bool = False
) -> Survey:
    """Of the entries that are PDFs, only those that an indexed page links to are read."""
    settings = home.settings
    _check_selector(settings.content_selector)
    survey = Survey(Shelf.of(home, for_release=for_release))
    survey.skip({entry.path: why for entry in entries if (why := why_unread(entry, settings))})
    wanted = [entry for entry in entries if entry.path not in survey.skipped]
    pages = [entry for entry in wanted if not is_pdf(entry.path)]
    pdfs = [entry for entry in wanted if is_pdf(entry.path)]
    vouched = {entry.path for entry in entries if entry.vouched}
    with open_cache(survey.shelf, Form.READ) as cache:
        outcomes = read_all(source, pages, site_url, settings.content_selector, cache)
        survey.add(outcomes)
        links = find_links(survey.documents, pdfs, site_url)
        _settle_pages(survey, source, pages, settings, site_url)
        for path, found in links.items():
            links[path] = [link for link in found if link.page.path not in survey.skipped]
        survey.skip({entry.path: UNLINKED for entry in pdfs if not links.get(entry.path)})
        pdfs = [entry for entry in pdfs if links.get(entry.path)]
        outcomes |= read_all(source, pdfs, "", "", cache)
        cache.keep_only(outcomes)
        cache.erase_elsewhere(but={path for path, outcome in outcomes.items() if outcome.document})
    indexed = len(survey.documents)
    survey.add({entry.path: outcomes[entry.path] for entry in pdfs})
    survey.skip(settle_pdfs(survey.documents[indexed:], links, survey.documents[:indexed], vouched))
    _warn_of_garbled([path for path, outcome in outcomes.items() if outcome.is_garbled])
    _warn_of_idle(settings.exclude, entries)
    return survey


def _settle_pages(
    survey: Survey, source: Source, entries: list[Entry], settings: Settings, site_url: str
) -> None:
    settle_titles(survey.documents, {entry.path for entry in entries if entry.title})
    settle_dates(survey.documents, source, site_url)
    site = SiteMap(survey.documents, site_url)
    settle_editions(survey.documents, site.named, source, settings.default_version)
    vouched = {entry.path for entry in entries if entry.vouched}
    originals = find_copies(survey.documents, site, site_url)
    for copy, kept in originals.items():
        kept.copies.append(copy)
    survey.skip({copy: f"duplicate of {kept.path}" for copy, kept in originals.items()})
    survey.skip(settle_owners(survey.documents, site_url, vouched))
    compilations = find_compilations(survey.documents) - vouched
    survey.skip(dict.fromkeys(compilations, "compilation of other pages"))
    settle_menu_names(survey.documents, source, site_url)


def front_of(survey: Survey, source: Source, name: str) -> tuple[str, str]:
    """The site's name, or else the one given, and its description if no page has that."""
    pages = (page for page in survey.documents if not is_pdf(page.path))
    front = min(pages, key=lambda page: (page.url.count("/"), len(page.url)))
    if not front.url or "index" in front.url:
        name = front.title
    if not survey.skipped.get("index.html", "").startswith("listing"):
        return name, ""
    stated, description = read_front(source("index.html"))
    return stated or name, description


def _warn_of_garbled(garbled: list[str]) -> None:
    if garbled:
        logger.warning(
            "Some characters are lost in %s, such as %s: not UTF-8, and no <meta charset> says "
            "what else. Save as UTF-8, or add the tag.",
            counted(len(garbled), "page"),
            one_line(garbled[0]),
        )


def _warn_of_idle(exclude: tuple[str, ...], entries: list[Entry]) -> None:
    for pattern in exclude:
        if not (is_elsewhere(pattern) or any(matches(e.path, (pattern,)) for e in entries)):
            logger.warning(
                'The exclude pattern "%s" matches no page, so it keeps nothing out. A pattern '
                'names a built file or folder from the site\'s root, such as "notes/*.html".',
                one_line(pattern),
            )


def _check_selector(selector: str) -> None:
    try:
        LexborHTMLParser("").css(selector or "p")
    except SelectolaxError:
        raise QuothError(f"Invalid setting content_selector: {selector!r} is not CSS.") from None


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern names a file, or a folder with all that is in it."""
    tidy = (pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns)
    return any(fnmatchcase(path, name) or fnmatchcase(path, f"{name}/*") for name in tidy)


def why_unread(entry: Entry, settings: Settings) -> str:
    """Empty unless its path rules a page out."""
    if matches(entry.path, settings.exclude) or (is_pdf(entry.path) and not settings.pdfs):
        return EXCLUDED
    if re.search("[\ud800-\udfff]", entry.path):
        return "file name is not UTF-8"
    if entry.vouched:
        return ""
    if _DRAFTS.search(entry.path):
        return "in a drafts folder"
    if is_pdf(entry.path):
        return ""
    if _GENERATED.search(entry.path):
        return "error page or generated index"
    if _ASSETS.search(entry.path):
        return "assets or source listing"
    return ""
