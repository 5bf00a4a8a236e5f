"""Indexing a site that is hosted elsewhere."""

import hashlib
import logging
import shutil
from dataclasses import replace
from importlib.metadata import version

from filelock import FileLock
from msgspec import json

from quoth.errors import QuothError
from quoth.home import CONTENT_SETTINGS, Home
from quoth.hosted.bounds import Bounds
from quoth.hosted.judging import Reading, read_site
from quoth.hosted.other_sites import with_other_sites
from quoth.hosted.status import Status, note_trouble, read_status, write_status
from quoth.indexing.store import Site, Store, live_hosted_index
from quoth.indexing.writer import next_index
from quoth.pages.urls import is_elsewhere
from quoth.reading.survey import Survey
from quoth.surveyed import describe_site, index_survey, require_pages
from quoth.terminal import one_line

logger = logging.getLogger("quoth")


def index_hosted(home: Home, address: str) -> tuple[Reading, str]:
    """Read the site as it is now, and make that the live index. Raises QuothError."""
    with FileLock(home.state_dir / "build.lock"):
        live, reading = _read(home, address, Status())
        crawled = reading.crawled
        if not reading.is_closing:
            if crawled.home_failure and (reading.is_doubted or not crawled.pages):
                raise QuothError(reading.status.trouble)
            _require_pages(reading)
        summary = _go_live(home, reading, live)
    if crawled.better_address:
        logger.warning(
            "Only what is under %s/ is read, and most of its links lead out of that. "
            "To read the whole site, give %s",
            crawled.bounds.site_url,
            one_line(crawled.better_address),
        )
    return reading, summary


def refresh(home: Home, address: str) -> None:
    """Follow the site's changes, unless it seems broken. Trouble is logged and kept for health."""
    try:
        with FileLock(home.state_dir / "build.lock"):
            before = read_status(home.state_dir)
            live, reading = _read(home, address, before)
            site_url, status = reading.crawled.bounds.site_url, reading.status
            if reading.is_doubted:
                note_trouble(home.state_dir, status.trouble)
                write_status(home.state_dir, status)
                return
            if summary := _go_live(home, reading, live):
                logger.info("Read %s/ again, and %s.", site_url, summary)
            if before.trouble and not status.trouble:
                logger.info("%s/ is read as usual again.", site_url)
    except (QuothError, OSError) as error:
        note_trouble(home.state_dir, one_line(str(error)))


def _read(home: Home, address: str, before: Status) -> tuple[Store | None, Reading]:
    live = live_hosted_index(home, Bounds.of(address).site_url)
    known = {page.path for page in live.pages if not is_elsewhere(page.url)} if live else set()
    return live, read_site(home, address, known, before)


def _go_live(home: Home, reading: Reading, live: Store | None) -> str:
    """Returns a summary, or nothing if the live index has all this already."""
    site, survey = with_other_sites(home, _describe(home, reading, live), reading.survey)
    digest, summary = _digest(home, site, survey), ""
    if not (live and (reading.status.index, reading.status.digest) == (live.folder.name, digest)):
        with next_index(home) as folder:
            summary = index_survey(home, site, survey, folder, home.state_dir / "no-files")
        if live:  # It may have text that was taken down. A server that has it open still reads it.
            shutil.rmtree(live.folder, ignore_errors=True)
    reading.crawled.forget_the_rest(has_changed=bool(summary))
    index = home.current_index().name
    write_status(home.state_dir, replace(reading.status, index=index, digest=digest))
    return summary


def _describe(home: Home, reading: Reading, live: Store | None) -> Site:
    site_url, survey = reading.crawled.bounds.site_url, reading.survey
    if live and not survey.documents:
        if live.pages:
            logger.warning("%s/ has no page left, so the index is now empty.", site_url)
        return replace(live.site, description="", folder="")
    _require_pages(reading)
    site = describe_site(
        home, survey, reading.crawled.source, site_url, site_url.partition("//")[2]
    )
    return replace(site, is_hosted=True)


def _digest(home: Home, site: Site, survey: Survey) -> str:
    """Of all that goes into an index. Not of pages' bytes, which may differ at each request."""
    settings = home.settings.model_dump_json(include={"semantic", *CONTENT_SETTINGS})
    digest = hashlib.sha256()
    for part in (version("quoth"), settings, site, survey.skipped, *survey.documents):
        digest.update(json.encode(part, order="deterministic"))
    return digest.hexdigest()


def _require_pages(reading: Reading) -> None:
    if not reading.survey.documents:  # Finding the remedy reads pages again.
        require_pages(reading.survey, _remedy(reading))


def _remedy(reading: Reading) -> str:
    crawled = reading.crawled
    if crawled.better_address:
        return (
            f"Its pages lead to {crawled.better_address}. If that is the site, give that address."
        )
    empty = [file for file in crawled.pages if reading.survey.skipped.get(file) == "no text"]
    if any(b"<script" in crawled.source(file).lower() for file in empty[:10]):
        return (
            "The pages have no text until their script runs, and Quoth runs none. If it only "
            "redirects, give the address that a browser ends at. If not, turn on your generator's "
            "pre-rendering or static export."
        )
    return "Check the address, robots.txt, content_selector and exclude."
