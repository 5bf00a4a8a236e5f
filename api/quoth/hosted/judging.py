"""What a crawl comes to, whether of the site itself or of one of the `other_sites`."""

import logging
from dataclasses import dataclass, replace

from quoth.home import Home
from quoth.hosted.crawl import Crawled, crawl
from quoth.hosted.look import FORBIDDEN
from quoth.hosted.status import Status
from quoth.reading.survey import Survey, survey_entries
from quoth.terminal import counted, one_line

# A botched deploy is usually put right sooner than this. After it, the site means what it says.
TROUBLED_REFRESHES = 5
_TOLERATED_SHARE = 0.1  # Of files that failed. Most sites have a page or two that always do.

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Reading:
    crawled: Crawled
    survey: Survey
    status: Status
    is_closing: bool  # The owner has closed a page that was indexed, which waits for nothing else.
    is_doubted: bool  # The site seems broken, so what was read before should stay.


def read_site(home: Home, address: str, known: set[str], before: Status) -> Reading:
    """`known` are the files last indexed. Raises QuothError."""
    crawled = crawl(address, home.state_dir, home.settings)
    survey = _survey(crawled, home)
    broken, vanished = _breakage(crawled), _vanishing(crawled, known, survey)
    status = before.seeming("home" if broken else "pages" if vanished else "")
    is_closing = any(crawled.bounds.file(path) in known for path in crawled.refused)
    is_recent = 0 < status.troubled_refreshes <= TROUBLED_REFRESHES
    is_doubted = is_recent and bool(known) and not is_closing
    if not (is_doubted or broken):  # The smaller site is believed, so the next loss is a new one.
        status = status.seeming("")
    trouble = one_line(broken or (vanished if is_doubted else _shortfall(crawled, survey)))
    if not (is_doubted or (trouble and trouble == before.trouble)):
        _warn_of_gaps(crawled)
    return Reading(crawled, survey, replace(status, trouble=trouble), is_closing, is_doubted)


def _survey(crawled: Crawled, home: Home) -> Survey:
    survey = survey_entries(crawled.source, crawled.entries, home, crawled.bounds.site_url)
    survey.skipped |= {f: why for f, why in crawled.skipped.items() if f not in crawled.pages}
    by_file = {document.path: document for document in survey.documents}
    for old, new in sorted(crawled.moved.items()):
        if new in by_file and old not in by_file[new].copies:
            by_file[new].copies.append(old)
    return survey


def _breakage(crawled: Crawled) -> str:
    """What casts doubt on the whole crawl, if anything does."""
    address = f"{crawled.bounds.site_url}/"
    if crawled.home_failure == FORBIDDEN:
        return (
            f"robots.txt forbids reading {address}. Add the lines `User-agent: Quoth` and "
            "`Allow: /` to it, or index the built folder."
        )
    if crawled.home_failure:
        return (
            f"Cannot read the home page, {address}: {crawled.home_failure}. "
            "Check the address, and that the site is up."
        )
    return ""


def _vanishing(crawled: Crawled, known: set[str], survey: Survey) -> str:
    """Empty unless so many pages have gone that the site seems broken."""
    gone = known - {document.path for document in survey.documents}
    if 2 * len(gone) <= len(known):
        return ""
    pages = counted(len(known), "page")
    return f"{len(gone):,} of {pages} vanished at once from {crawled.bounds.site_url}/."


def _shortfall(crawled: Crawled, survey: Survey) -> str:
    """Why a reading that is believed may yet not be the whole site."""
    failed = crawled.missed | crawled.kept
    if len(failed) > max(1, _TOLERATED_SHARE * len(crawled.pages)):
        return f"Cannot fetch {_some(crawled, failed)}."
    if crawled.is_unfinished:
        return _stopped(crawled)
    return "" if survey.documents else f"{crawled.bounds.site_url}/ has no page to index."


def _warn_of_gaps(crawled: Crawled) -> None:
    if crawled.limit:
        logger.warning("%s", _stopped(crawled))
    for warning, reasons in (
        ("Missed %s. `quoth index --list` names the pages.", crawled.missed),
        ("The host refuses %s.", crawled.refused),
        ("Kept the last copy of %s.", crawled.kept),
    ):
        if reasons:
            logger.warning(warning, _some(crawled, reasons))


def _stopped(crawled: Crawled) -> str:
    if crawled.is_unfinished:
        return f"Stopped at the limit of {crawled.limit}. The next read goes on from there."
    return (
        f"Stopped at the limit of {crawled.limit}, so some pages may be missing. If the "
        "site has an endless part, such as a calendar, forbid that in robots.txt."
    )


def _some(crawled: Crawled, reasons: dict[str, str]) -> str:
    path, why = min(reasons.items())
    return one_line(
        f"{counted(len(reasons), 'file')}, such as {crawled.bounds.origin}{path}: {why}"
    )
