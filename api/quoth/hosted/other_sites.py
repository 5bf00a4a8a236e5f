"""The further sites of an index. Each is crawled and judged as if it were the only one."""

import asyncio
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from filelock import FileLock
from msgspec import DecodeError, json, structs

from quoth import files
from quoth.errors import QuothError
from quoth.home import OTHER_SITES, WATCHING_VARIABLE, Home
from quoth.hosted.bounds import Bounds
from quoth.hosted.client import Client, Failed
from quoth.hosted.judging import Reading, read_site
from quoth.hosted.status import Status
from quoth.indexing.store import Site
from quoth.pages.cache import digest
from quoth.pages.model import Document, Span
from quoth.pages.urls import page_key
from quoth.reading.html.facts import read_front
from quoth.reading.survey import Survey, front_of
from quoth.settings import origin_of
from quoth.terminal import counted, one_line

_LONGEST_KNOCK_S = 10

logger = logging.getLogger("quoth")


@dataclass
class _OtherSite:
    """What was last read of one, under whole addresses. Damage to its file only costs a crawl."""

    url: str
    rules: str  # The settings that it was read under.
    documents: list[Document] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    status: Status = field(default_factory=Status)
    format: int = 1


def with_other_sites(home: Home, site: Site, own: Survey) -> tuple[Site, Survey]:
    """The site's own pages come first. Another that cannot be read keeps its last copy.

    A site inside another alone says which of its pages are indexed. Else what it excludes, or has
    just deleted, would come back by way of the outer one.
    """
    others = _read_all(home)
    whole = Survey(own.shelf, list(own.documents), dict(own.skipped))
    roots = [f"{site.url}/", *(f"{other.url}/" for other in others)]
    for other in others:
        inner = tuple(root for root in roots if root[:-1].startswith(f"{other.url}/"))
        taken = {page_key(site.address(page, site.origin)) for page in whole.documents}
        pages = (page for page in other.documents if not page.url.startswith(inner))
        whole.documents += [page for page in pages if page_key(page.url) not in taken]
        whole.skipped |= {at: why for at, why in other.skipped.items() if not at.startswith(inner)}
    troubles = filter(None, (other.status.trouble for other in others))
    return replace(site, trouble=" ".join(troubles)), whole


def _read_all(home: Home) -> list[_OtherSite]:
    addresses = {Bounds.of(address).site_url: address for address in home.settings.other_sites}
    homes = {url: _home_of(url, home) for url in addresses}
    for folder in (home.state_dir / OTHER_SITES).glob("*"):
        if all(folder != each.state_dir for each in homes.values()):
            shutil.rmtree(folder, ignore_errors=True)
    return [_read(address, url, homes[url]) for url, address in addresses.items()]


def _home_of(url: str, home: Home) -> Home:
    """With a state of its own. Of the settings for pages, only patterns under its address hold."""
    prefix = f"{url}/"
    own = {
        name: tuple(each.removeprefix(prefix) for each in patterns if each.startswith(prefix))
        for name, patterns in home.settings.model_dump(include={"exclude", "include"}).items()
    }
    state_dir = home.state_dir / OTHER_SITES / digest(url.encode())[:16]
    changes = own | {"content_selector": "", "default_version": None, "state_dir": state_dir}
    return Home(home.folder, home.settings.model_copy(update=changes))


def _read(address: str, url: str, home: Home) -> _OtherSite:
    """While files are watched, it is crawled only once in `refresh_minutes`."""
    file, settings = home.state_dir / "reading.json", home.settings
    last = _OtherSite(url, settings.model_dump_json(include={"exclude", "include", "pdfs"}))
    with FileLock(home.state_dir / "build.lock"):
        with suppress(OSError, DecodeError, UnicodeError):
            # A copy that was made under other rules may have pages that are now excluded.
            if (stored := json.decode(file.read_bytes(), type=_OtherSite)).rules == last.rules:
                last = stored
                is_fresh = time.time() - file.stat().st_mtime < 60 * settings.refresh_minutes
                if is_fresh and WATCHING_VARIABLE in os.environ:
                    return last
        try:
            site = _read_again(address, last, home)
        except (Failed, QuothError) as error:
            trouble = one_line(f"Cannot read {url}/: {error}").rstrip(".") + "."
            site = replace(last, status=replace(last.status, trouble=trouble))
        if site.status.trouble:
            kept = counted(len(site.documents), "page")
            logger.warning("%s The index has %s of that site.", site.status.trouble, kept)
        files.replace(file, json.encode(site))
        return site


def _read_again(address: str, last: _OtherSite, home: Home) -> _OtherSite:
    # A cache may go on serving robots.txt, but until that is read nothing else is allowed.
    asyncio.run(_knock(f"{last.url}/" if last.documents else f"{origin_of(last.url)}/robots.txt"))
    known = {page.path.removeprefix(f"{unquote(last.url)}/") for page in last.documents}
    reading = read_site(home, address, known, last.status)
    if reading.is_doubted:
        return replace(last, status=reading.status)
    name, survey = _name(reading), reading.survey
    for document in survey.documents:
        _move_under(document, last.url, name)
    skipped = {f"{last.url}/{file}": why for file, why in survey.skipped.items()}
    site = _OtherSite(last.url, last.rules, survey.documents, skipped, reading.status)
    reading.crawled.forget_the_rest(has_changed=site != last)
    return site


async def _knock(address: str) -> None:
    """A crawl is patient, and would keep a build waiting for a host that is down. Raises Failed."""
    try:
        async with Client() as client, asyncio.timeout(_LONGEST_KNOCK_S):
            await client.get(address, {}, lambda kind: False, 0)
    except TimeoutError:
        raise Failed(f"no reply in {_LONGEST_KNOCK_S} s") from None


def _name(reading: Reading) -> str:
    """The one that its front page states, since that page's heading may be only "Welcome"."""
    survey, source = reading.survey, reading.crawled.source
    name = reading.crawled.bounds.site_url.partition("//")[2]
    if any(document.path == "index.html" for document in survey.documents):
        return read_front(source("index.html"))[0] or name
    return front_of(survey, source, name)[0] if survey.documents else name


def _move_under(document: Document, site_url: str, site_name: str) -> None:
    """Once its own site has been judged, make all that was relative to that site's root whole."""
    root, origin = unquote(site_url), origin_of(site_url)
    document.url = f"{site_url}/{document.url}"
    document.path = f"{root}/{document.path}"
    document.place = f"{root}/{document.place}".rstrip("/")
    document.copies = [f"{root}/{path}" for path in document.copies]
    document.links = [f"{root}/{key}".rstrip("/") for key in document.links]
    # These speak for a site as a whole, and the index is of another.
    document.contacts, document.starters = [], []
    if site_name not in document.title:
        document.title += f" · {site_name}"
    for block in document.blocks:
        block.spans = tuple(_whole(span, origin) for span in block.spans)


def _whole(span: Span, origin: str) -> Span:
    is_relative = span.target.startswith("/")
    return structs.replace(span, target=origin + span.target) if is_relative else span
