"""From a surveyed site to its index, whether its pages were built here or crawled."""

import logging
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from quoth.errors import QuothError
from quoth.home import Home
from quoth.indexing.pins import warn_of_lost_pins
from quoth.indexing.store import Site, Store
from quoth.indexing.writer import write_index
from quoth.pages import skips
from quoth.pages.urls import is_pdf
from quoth.reading.html.stylesheets import Source
from quoth.reading.survey import Survey, front_of
from quoth.terminal import counted, one_line

logger = logging.getLogger("quoth")


def require_pages(survey: Survey, remedy: str) -> None:
    if not survey.documents:
        reasons = Counter(survey.skipped.values()).most_common(3)
        why = "; ".join(f"{counted(count, 'file')}: {reason}" for reason, count in reasons)
        raise QuothError(f"There is nothing to index ({why or 'no pages'}). {remedy}")


def describe_site(home: Home, survey: Survey, source: Source, url: str, name: str) -> Site:
    """`name` is for a site whose front page gives none."""
    name, description = front_of(survey, source, name)
    pages = [page for page in survey.documents if not is_pdf(page.path)]
    ((lang, _),) = Counter(page.lang for page in pages).most_common(1)
    return Site(name, url, lang, home.settings.ask_path, description=description)


def index_survey(
    home: Home, site: Site, survey: Survey, index_folder: Path, site_folder: Path
) -> str:
    """Write the index of a site that is served from `site_folder`. Returns a summary."""
    site = replace(site, folder=os.path.relpath(site_folder.resolve(), index_folder.resolve()))
    passages = write_index(index_folder, site, survey.documents, survey.skipped, home, survey.shelf)
    if much := skips.much_skipped(len(survey.documents), survey.skipped):
        logger.warning("%s %s", one_line(much), skips.REMEDY)
    if home.settings.pinned:
        warn_of_lost_pins(Store(index_folder), home.settings.pinned)
    skipped = f", {len(survey.skipped):,} skipped" if survey.skipped else ""
    pages = counted(len(survey.documents), "page")
    return f"indexed {pages} ({counted(passages, 'passage')}){skipped}"
