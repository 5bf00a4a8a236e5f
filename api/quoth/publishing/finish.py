"""From built HTML, whichever generator made it, to a site with its extras and its index."""

import logging
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from quoth import files
from quoth.home import OTHER_SITES, Home
from quoth.indexing.store import Site
from quoth.indexing.writer import next_index
from quoth.pages.urls import HTML_SUFFIXES
from quoth.publishing.button import Button, has_corner, relative_root, write_corner_stylesheet
from quoth.publishing.extras import check_ask_path, has_ask_page, write_extras
from quoth.reading.reader import LARGEST_PAGE_MB
from quoth.reading.survey import (
    Survey,
    html_files,
    pdf_entries,
    read_file,
    survey_entries,
)
from quoth.surveyed import describe_site, index_survey, require_pages
from quoth.terminal import progress

if TYPE_CHECKING:
    from quoth.publishing.pelican.run import PelicanRun

_WHOLE_PAGE = re.compile(rb"(?i)<(?:!doctype|html|head|title|meta|body)[\s>]|\A\xff\xfe|\A\xfe\xff")

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Built:
    site: Site
    survey: Survey


def finish_pelican(run: "PelicanRun", *, for_release: bool = False) -> Built:
    """Raises QuothError."""
    site = run.site()
    check_ask_path(run.output, site.ask_path)
    source = partial(read_file, run.output)
    entries = run.entries() + pdf_entries(run.output, run.home)
    survey = survey_entries(source, entries, run.home, site.url, for_release=for_release)
    require_pages(survey, "Publish an article or a page, or check content_selector and exclude.")
    write_extras(run.output, site, survey.documents, run.home.settings, survey.shelf)
    return Built(site, survey)


def finish_folder(home: Home, folder: Path, survey: Survey, *, add_button: bool) -> Built:
    """Without `add_button`, only files that Quoth wrote change. Raises QuothError."""
    settings = home.settings
    check_ask_path(folder, settings.ask_path)
    require_pages(survey, "Name the built HTML's folder, or check content_selector and exclude.")
    name = (settings.public_url or home.folder.name or folder.name).rpartition("//")[2]
    site = describe_site(home, survey, partial(read_file, folder), settings.public_url, name)
    if add_button:
        _add_buttons(home, folder, site, {document.path for document in survey.documents})
    # Left as it was, llms-full.txt would keep the text of a deleted page.
    if add_button or has_ask_page(folder, settings.ask_path):
        write_extras(folder, site, survey.documents, settings, survey.shelf)
    return Built(site, survey)


def store_index(home: Home, built: Built, index_folder: Path, site_folder: Path) -> str:
    """Read the `other_sites` too, and write the index. Returns a summary."""
    site, survey = built.site, built.survey
    if home.settings.other_sites:
        # The crawler is slow to import, and most builds have no use for it.
        from quoth.hosted.other_sites import with_other_sites

        site, survey = with_other_sites(home, site, survey)
    else:
        shutil.rmtree(home.state_dir / OTHER_SITES, ignore_errors=True)
    return index_survey(home, site, survey, index_folder, site_folder)


def go_live(home: Home, built: Built, site_folder: Path) -> str:
    """Make this the site that `quoth serve` serves."""
    with next_index(home) as index_folder:
        return store_index(home, built, index_folder, site_folder)


def warn_of_no_home_page(folder: Path) -> None:
    if not any((folder / f"index{suffix}").is_file() for suffix in HTML_SUFFIXES):
        logger.warning(
            "The site has no home page, so its own address gives 404. Add an index.html. "
            "In Pelican, give one page the lines `URL:` and `Save_as: index.html`."
        )


def add_button_to(file: Path, button: Button, root: str, *, is_indexed: bool = False) -> bytes:
    """Returns the page as it is now, or nothing if the file is left alone."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_PAGE_MB * 10**6:
        return b""
    page = file.read_bytes()
    # Some .html files are no pages, such as an included menu or a proof of ownership.
    if not ((is_indexed and b"<" in page) or _WHOLE_PAGE.search(page)):
        return b""
    page = button.add(page, root)
    files.replace(file, page)
    return page


def _add_buttons(home: Home, folder: Path, site: Site, indexed: set[str]) -> None:
    button = Button.of(home.settings, site.base_path, site.lang)
    needs_stylesheet = False
    for path in progress(html_files(folder, home), "Adding the button"):
        if path.startswith(f"{site.ask_path}/"):
            continue
        # An error page is shown at every depth, where a relative link would lead nowhere.
        root = site.base_path if site.url or path == "404.html" else relative_root(path)
        page = add_button_to(folder / path, button.on(path), root, is_indexed=path in indexed)
        needs_stylesheet = needs_stylesheet or has_corner(page)
    if needs_stylesheet:
        write_corner_stylesheet(folder)
