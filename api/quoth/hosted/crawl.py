"""Bringing a hosted site's mirror up to date, from its sitemaps and its links."""

import asyncio
import logging
import posixpath
import sys
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from quoth.hosted.alike import MOST_REPEATS, Repeats
from quoth.hosted.bounds import Bounds, without_query
from quoth.hosted.client import PER_SECOND, Client
from quoth.hosted.kinds import DOWNLOAD, FEED, PAGE, PDF, SITEMAP, STYLESHEET, VERSIONS, Kind
from quoth.hosted.look import MANY, MISSING, Look
from quoth.hosted.mirror import MIRROR_FILE, Copy, Mirror, MirrorSource, with_mirror
from quoth.hosted.replies import MOST_REDIRECTS, Verdict
from quoth.origins import is_loopback
from quoth.pages.skips import REDIRECT
from quoth.pages.urls import is_pdf
from quoth.reading.reader import Entry
from quoth.reading.survey import matches, why_unread
from quoth.settings import Settings
from quoth.terminal import counted, progress

MOST_PAGES = 50_000
MOST_STEPS = 300  # Links followed from the home page or a sitemap.
MOST_QUERIES = 2000  # On one path, apart from those in a sitemap.
_MOST_INCLUDES = 1000  # Sitemaps, and as many stylesheets.
_MOST_FEEDS = 20
_BATCH = 100  # Pages fetched between one look at the limits and the next.
_LOG_EVERY_S = 15

# Paths as many links from the start, and whether a sitemap or a page with new words leads to each.
_Level = dict[str, bool]

logger = logging.getLogger("quoth")


@dataclass
class Crawled:
    """Pages, PDFs and their reasons go by the file that each would be in a folder."""

    bounds: Bounds
    mirror_file: Path
    entries: list[Entry] = field(default_factory=list)
    pages: dict[str, str] = field(default_factory=dict)  # Each entry's key in the mirror.
    moved: dict[str, str] = field(default_factory=dict)  # The file that a redirect leads to.
    skipped: dict[str, str] = field(default_factory=dict)
    copies: dict[str, Copy] = field(default_factory=dict)  # All that was reached, by path.
    kept: dict[str, str] = field(default_factory=dict)  # Why a last copy stands in, by path.
    missed: dict[str, str] = field(default_factory=dict)  # Why a fumbled path has no copy at all.
    refused: dict[str, str] = field(default_factory=dict)  # Why a page is closed, by path.
    home_failure: str = ""
    limit: str = ""  # The one that was reached.
    is_unfinished: bool = False  # The next crawl will go on from where this one stopped.
    better_address: str = ""  # If the site seems to be there, and the given one only a part.

    @property
    def source(self) -> MirrorSource:
        origin = self.bounds.origin
        pages = {file: origin + path for file, path in self.pages.items()}
        pages |= {old: pages[new] for old, new in self.moved.items() if new in pages}
        others = {
            unquote(path.removesuffix(FEED.mark)).rstrip("/"): origin + path
            for path, copy in self.copies.items()
            if copy.digest and not copy.leads.wording
        }
        return MirrorSource(self.mirror_file, self.bounds.base_path, pages, others)

    def forget_the_rest(self, *, has_changed: bool) -> None:
        """Leave no trace of what has gone or changed, once that is believed."""
        origin = self.bounds.origin
        with_mirror(self.mirror_file, origin, lambda m: m.keep_only(self.copies, has_changed))


def crawl(address: str, state_dir: Path, settings: Settings) -> Crawled:
    """Bring the mirror in this folder up to date. What the host fumbles keeps its last copy.

    One crawl at a time may use a folder. Raises QuothError if the disk fails, or if the host
    does and there is no copy at all.
    """
    bounds = Bounds.of(address)
    per_second = settings.crawl_per_second
    if not (per_second or is_loopback(urlsplit(bounds.origin).hostname or "")):
        per_second = PER_SECOND

    async def run(mirror: Mirror) -> Crawled:
        async with Client(1 / per_second if per_second else 0, is_patient=True) as client:
            look = Look(bounds, mirror, client, settings.ask_path)
            return await _Crawl(Crawled(bounds, state_dir / MIRROR_FILE), look, settings).run()

    return with_mirror(state_dir / MIRROR_FILE, bounds.origin, lambda m: asyncio.run(run(m)))


class _Crawl:
    def __init__(self, found: Crawled, look: Look, settings: Settings) -> None:
        self._found, self._bounds, self._look, self._settings = found, found.bounds, look, settings
        self._asked: set[str] = set()
        self._files: set[str] = set()  # Those that some spelling has led to.
        self._downloads: dict[str, str] = {}  # The file of each path that proved to give a PDF.
        self._queries: Counter[str] = Counter()
        self._repeats = Repeats()
        self._next_log = time.monotonic() + _LOG_EVERY_S

    async def run(self) -> Crawled:
        look, base = self._look, self._bounds.base_path
        await look.begin()
        await self._read_home()
        usual = (f"{base}sitemap.xml", "/sitemap.xml")
        lists = await self._with_includes([*look.sitemaps, *usual], SITEMAP)
        lists += await self._with_includes([f"{base}versions.json"], VERSIONS)
        listed = [link for copy in lists for link in copy.leads.links]
        await self._read_pages([base, self._bounds.given_path, *listed])
        self._drop_lone_notice(listed)
        self._drop_idle_queries()
        await self._read_files()
        look.end()
        self._sum_up()
        return self._found

    async def _read_home(self) -> None:
        """An inner page stands in for its folder, which may have no page of its own."""
        for start in (self._bounds.base_path, self._bounds.given_path):
            path, copy = await self._follow(start, PAGE)
            setback = self._look.setbacks.get(path)
            self._found.home_failure = (setback.why or "not asked for") if setback else ""
            if copy or not setback or setback.verdict is Verdict.FUMBLED:
                break

    async def _read_pages(self, starts: list[str]) -> None:
        level: _Level = dict.fromkeys(starts, True)
        for step in range(MOST_STEPS):
            level = await self._read_level(level, is_listed=step == 0)
        if self._unread(level):
            self._found.limit = f"{MOST_STEPS} links in a row from the home page or a sitemap"

    async def _read_level(self, level: _Level, *, is_listed: bool) -> _Level:
        unread = self._unread(level)
        if not unread:
            return {}
        onward: _Level = {}
        batches = [unread[at : at + _BATCH] for at in range(0, len(unread), _BATCH)]
        for batch in progress(batches, f"Fetching pages, {len(self._asked) + len(unread):,} found"):
            wanted = [paths for paths in batch if self._admit(paths, level, is_listed)]
            for asked, path, copy in await asyncio.gather(*map(self._first_found, wanted)):
                if copy:
                    self._note(asked, path, copy)
                    is_new = not (copy.leads.links and self._repeats.note(path, copy.leads.wording))
                    for link in copy.leads.links:
                        onward[link] = is_new or onward.get(link, False)
            self._log_progress()
        return onward

    def _unread(self, level: _Level) -> list[list[str]]:
        """Each page's spellings, such as `a/` and `a/index.html`."""
        spellings: dict[str, list[str]] = {}
        for path in level:
            if path not in self._asked and self._look.may_fetch(path, PAGE):
                spellings.setdefault(self._bounds.file(path), []).append(path)
        return [paths for file, paths in spellings.items() if file not in self._files]

    def _admit(self, paths: list[str], level: _Level, is_listed: bool) -> bool:
        path, bare = paths[0], without_query(paths[0])
        if path != bare and not self._is_wanted(self._bounds.file(bare)):
            return False
        if len(self._asked) >= MOST_PAGES:
            self._found.limit = f"{MOST_PAGES:,} pages"
        elif self._repeats.is_endless(path) and not any(level[each] for each in paths):
            self._found.limit = f"{MOST_REPEATS} pages that differ only in numbers, at {path}"
        elif path != bare and not is_listed and self._queries[bare] >= MOST_QUERIES:
            self._found.limit = f"{MOST_QUERIES:,} queries on {bare}"
        else:
            self._asked.add(path)
            self._queries[bare] += 1
            return True
        return False

    async def _first_found(self, spellings: list[str]) -> tuple[str, str, Copy | None]:
        """A host may know only one spelling, and a dead link must not hide the page."""
        for asked in spellings:
            self._asked.add(asked)
            path, copy = await self._follow(asked, PAGE)
            if copy:
                self._files.add(self._bounds.file(asked))
                break
        return asked, path, copy

    def _log_progress(self) -> None:
        """A container's or a service's log has no bar, and a long silence looks like a hang."""
        if not sys.stderr.isatty() and time.monotonic() > self._next_log:
            self._next_log = time.monotonic() + _LOG_EVERY_S
            logger.info("Fetched %s so far.", counted(len(self._found.pages), "page"))

    def _note(self, asked: str, path: str, copy: Copy) -> None:
        found, file = self._found, self._bounds.file(path)
        onward = self._bounds.on_origin(copy.location) if copy.location else None
        if copy.is_pdf:
            self._downloads[asked] = f"{file.removesuffix('.html')}.pdf"
        elif onward and is_pdf(without_query(onward)) and self._look.may_fetch(onward, PDF):
            self._downloads[asked] = self._bounds.file(without_query(onward))
        elif copy.location or copy.skipped or copy.noindex:
            found.skipped[file] = copy.skipped or ("noindex" if copy.noindex else REDIRECT)
        else:
            found.pages.setdefault(file, path)
            if self._bounds.file(asked) != file:
                found.moved[self._bounds.file(asked)] = file

    def _drop_lone_notice(self, listed: list[str]) -> None:
        """With no earlier look to go by, only its sitemap shows that a site has more to say."""
        setbacks, found = self._look.setbacks, self._found
        alike = [path for path in set(listed) if path in setbacks and setbacks[path].why == MISSING]
        wordings = [found.copies[path].leads.wording for path in found.pages.values()]
        if wordings == [self._look.missing] and len(alike) >= MANY:
            found.home_failure = (
                "the host sends the same page for every address, as in an outage, behind a login, "
                "or for a site that is drawn by script and needs pre-rendering"
            )
            found.pages.clear()

    def _drop_idle_queries(self) -> None:
        """A static host sends the same page whatever the query, so the plainest address stays."""
        found = self._found
        firsts: dict[tuple[str, str], str] = {}
        for file, path in sorted(found.pages.items(), key=lambda page: (len(page[1]), page[1])):
            bare = self._bounds.file(without_query(path))
            first = firsts.setdefault((bare, found.copies[path].digest), file)
            if first != file:
                del found.pages[file]
            elif bare != file and not self._is_wanted(bare):
                del found.pages[file]  # A redirect led to it.

    async def _read_files(self) -> None:
        """What the pages name. Only a page that may be indexed vouches for a PDF."""
        found = self._found
        leads = {file: found.copies[path].leads for file, path in found.pages.items()}
        sheets = [sheet for each in leads.values() for sheet in each.includes]
        await self._with_includes(sheets, STYLESHEET)
        feeds = Counter(each.feed for each in leads.values() if each.feed)
        await self._with_includes([feed for feed, _ in feeds.most_common(_MOST_FEEDS)], FEED)
        wanted = [each for f, each in leads.items() if self._is_wanted(f) and not each.is_noindex]
        links = (link for each in wanted for link in each.links if link in self._downloads)
        pdfs = {self._downloads[path]: (path, DOWNLOAD) for path in links}
        linked = (path for each in wanted for path in each.pdfs if self._look.may_fetch(path, PDF))
        pdfs |= {self._bounds.file(path): (path, PDF) for path in linked}
        await asyncio.gather(*(self._read_pdf(f, *pdfs[f]) for f in list(pdfs)[:MOST_PAGES]))

    async def _read_pdf(self, file: str, path: str, kind: Kind) -> None:
        self._asked.add(path)
        if not self._is_wanted(file):
            self._found.pages[file] = path  # The reader will say why, without asking for it.
        elif (copy := (await self._follow(path, kind))[1]) and copy.noindex:
            self._found.skipped[file] = "noindex"
        elif copy:
            self._found.pages[file] = path + kind.mark
        self._log_progress()

    def _is_wanted(self, file: str) -> bool:
        return not why_unread(self._entry(file, ""), self._settings)

    def _entry(self, file: str, url: str) -> Entry:
        return Entry(file, url, vouched=matches(file, self._settings.include))

    async def _with_includes(self, paths: Iterable[str], kind: Kind) -> list[Copy]:
        copies: list[Copy] = []
        seen: set[str] = set()
        while fresh := [path for path in dict.fromkeys(paths) if path not in seen]:
            fresh = [path for path in fresh if self._look.may_fetch(path, kind)]
            fresh = fresh[: _MOST_INCLUDES - len(seen)]
            seen.update(fresh)
            ends = await asyncio.gather(*(self._follow(path, kind) for path in fresh))
            level = [copy for _, copy in ends if copy]
            copies += level
            paths = [path for copy in level for path in copy.leads.includes]
        return copies

    async def _follow(self, path: str, kind: Kind) -> tuple[str, Copy | None]:
        """The end of a path's redirects, or the last of them that may be fetched."""
        for _ in range(MOST_REDIRECTS + 1):
            if copy := await self._look.fetch(path, kind):
                self._found.copies[path + kind.mark] = copy
            onward = self._bounds.on_origin(copy.location) if copy and copy.location else None
            if not (onward and self._look.may_fetch(onward, kind)):
                return path, copy
            path = onward
        return path, None

    def _sum_up(self) -> None:
        found, look, bounds = self._found, self._look, self._bounds
        found.limit, found.is_unfinished = look.limit or found.limit, bool(look.limit)
        found.entries = [
            self._entry(file, bounds.url(path.removesuffix(DOWNLOAD.mark)))
            for file, path in sorted(found.pages.items())
        ]
        for path, setback in look.setbacks.items():
            why, is_fumbled = setback.why, setback.verdict is Verdict.FUMBLED
            is_page = path in self._asked or bool(look.last.get(path, Copy()).leads.wording)
            if look.copies[path]:
                found.kept |= {path: why} if why else {}
                continue
            if why and (is_fumbled or (is_page and setback.verdict is Verdict.REFUSED)):
                (found.missed if is_fumbled else found.refused)[path] = why
            if is_page and why != "HTTP 404":
                word = "unreadable" if is_fumbled else setback.verdict.name.lower()
                found.skipped[bounds.file(path)] = f"{word}: {why or 'not asked for'}"
        found.better_address = self._better_address()
        found.copies = dict.fromkeys(look.keys_to_keep(), Copy()) | found.copies

    def _better_address(self) -> str:
        """Where the home page forwards to, or a folder above that most links lead to."""
        bounds, copies = self._bounds, self._found.copies
        onward = copies.get(bounds.base_path, Copy()).leads.onward
        if onward and not bounds.holds(bounds.on_origin(onward) or ""):
            return onward
        links = {
            link for copy in copies.values() if copy.leads.wording for link in copy.leads.links
        }
        outside = [without_query(link) for link in links if not bounds.holds(link)]
        if len(outside) <= 2 * len(self._found.pages):
            return ""
        folder = bounds.base_path.rstrip("/")
        while 2 * sum(link.startswith(f"{folder}/") for link in outside) <= len(outside):
            folder = posixpath.dirname(folder).rstrip("/")
        return f"{bounds.origin}{folder}/"
