"""One look at a host: asking for each address once, and deciding which copy of it holds."""

import asyncio
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from msgspec import structs
from protego import Protego

from quoth.errors import QuothError
from quoth.hosted.bounds import Bounds, without_query
from quoth.hosted.client import AGENT, IN_FLIGHT, Client
from quoth.hosted.kinds import (
    PAGE,
    PDF,
    ROBOTS,
    STYLESHEET,
    Kind,
    NotOfKind,
    on_any_host,
    robots_text,
)
from quoth.hosted.mirror import Copy, Leads, Mirror
from quoth.hosted.replies import MOST_REDIRECTS, Reply, Verdict, ask, is_login
from quoth.pages.urls import is_pdf, page_key

MOST_MINUTES = 45
MOST_GB = 5
NO_SUCH_PAGE = "quoth-asks-for-no-such-page"
MISSING = "like the host's reply for a page that does not exist"
FORBIDDEN = "robots.txt forbids reading it"
MANY = 3  # Pages that turn alike.
_LINKS_TRIED = 10
_LONGEST_DELAY_S = 10
_MOST_SHEETS = 200  # Of one page.
_WAITS = (
    "it waits for its stylesheet {sheet} ({why}), which may hide some text. "
    "To do without that file, forbid it in robots.txt"
)
_UNASKED = Reply(Verdict.FUMBLED)


class Look:
    """Call `begin`, then `fetch`, then `end`. Everything goes by its path on the host."""

    def __init__(self, bounds: Bounds, mirror: Mirror, client: Client, ask_path: str) -> None:
        self.copies: dict[str, Copy | None] = {}  # Those that hold.
        self.setbacks: dict[str, Reply] = {}  # Each reply that was no page.
        self.limit = ""  # The one that was reached.
        self.sitemaps: list[str] = []
        self.missing = ""  # The wording of a page that does not exist, if the host has one.
        self.last = mirror.copies()
        self._bounds, self._mirror, self._client = bounds, mirror, client
        self._ask_root = f"{bounds.base_path}{ask_path}/"
        self._probe = bounds.base_path + NO_SUCH_PAGE
        self._robots = Protego.parse("")
        self._slots = asyncio.Semaphore(IN_FLIGHT)
        self._replies: dict[str, asyncio.Task[Reply]] = {}
        self._resumed = mirror.asked() - {"/robots.txt", bounds.base_path, self._probe}
        self._queries: dict[str, str] = {}  # A host may need one to make a stylesheet.
        self._fetched: list[str] = []
        self._deadline = time.monotonic() + 60 * MOST_MINUTES
        self._room_bytes = MOST_GB * 10**9
        self._is_down = self._is_forbidden = self._is_away = self._lacks_rules = False
        self._stock: dict[str, Reply] = {}  # What a page with this wording really says.
        self._real: set[str] = set()  # Pages that a host may also send for a missing one.

    def keys_to_keep(self) -> set[str]:
        """Those that no link leads to, but that the next look needs."""
        refused = (path for path, why in self.setbacks.items() if why.verdict is Verdict.REFUSED)
        return {"/robots.txt", self._probe, *refused}

    async def begin(self) -> None:
        """Learn the host's rules and its stock replies. Raises QuothError."""
        for path, copy in self.last.items():
            if copy.wording:
                self._upgrade(path, PAGE)
        known = [path for path, copy in self.last.items() if copy.digest and copy.leads.wording]
        known = [path for path in known if path != self._probe and self._bounds.holds(path)]
        await self._read_robots(has_pages=bool(known))
        home = self._bounds.base_path
        end, reply = await self._end(home)
        robots = await self._ask("/robots.txt", ROBOTS)
        self._is_down = reply.verdict is robots.verdict is Verdict.FUMBLED and bool(known)
        self._is_away = bool(reply.copy.location)
        self._real = {home, end, self._bounds.on_origin(reply.copy.leads.onward) or home}
        known = [path for path in known if self.may_fetch(path, PAGE)]
        await self._find_stock_replies(known)
        for path in known:  # Once the pages that lead to one are closed, nothing else would ask.
            if (await self._believed(path, PAGE)).verdict is Verdict.REFUSED:
                await self.fetch(path, PAGE)

    def end(self) -> None:
        if self.limit:
            self._mirror.note_asked(self._fetched)
        self._mirror.end_look(is_finished=not self.limit)

    def may_fetch(self, path: str | None, kind: Kind) -> bool:
        if not path:
            return False
        bare = without_query(path)
        if kind in (PAGE, PDF) and not self._bounds.holds(path):
            return False
        if kind is PAGE and (is_pdf(bare) or f"{bare}/".startswith(self._ask_root)):
            return False
        is_known = path + kind.mark in self.last
        if self._lacks_rules:
            return is_known
        # A whole site is not given up at the first look that finds it forbidden.
        return self._allows(path) or (self._is_forbidden and is_known)

    async def fetch(self, path: str, kind: Kind) -> Copy | None:
        """The copy that holds, which is the last one unless the host has a better."""
        key = path + kind.mark
        if key not in self.copies:
            reply = await self._believed(path, kind)
            if kind is PAGE and reply.verdict is Verdict.PAGE:
                reply = await self._setback_of_sheets(reply.copy) or reply
            if key not in self.copies:
                self.copies[key] = self._settle(key, kind, reply)
        return self.copies[key]

    async def _setback_of_sheets(self, page: Copy) -> Reply | None:
        """A page has not come until its stylesheets have, since only they show what it hides."""
        # One script may give both pages and styles, and a path is asked for only once.
        sheets = [path for path in page.leads.includes if path not in page.leads.links]
        for path, query in page.leads.queries.items():
            self._queries.setdefault(path, query)
        for path in islice(sheets, _MOST_SHEETS):
            if not self.may_fetch(path, STYLESHEET):
                if self._lacks_rules:
                    return _UNASKED
            elif copy := await self.fetch(path, STYLESHEET):
                sheets += [each for each in copy.leads.includes if each not in sheets]
            elif (setback := self.setbacks[path]).may_pass:
                why = setback.why and _WAITS.format(sheet=path, why=setback.why)
                return Reply(Verdict.FUMBLED, why)
        return None

    def _allows(self, path: str) -> bool:
        return path == "/robots.txt" or self._robots.can_fetch(self._bounds.origin + path, AGENT)

    async def _read_robots(self, *, has_pages: bool) -> None:
        path, origin = "/robots.txt", self._bounds.origin
        if not has_pages:  # Then an owner who deletes it to let Quoth in is heard at once.
            self.last.pop(path, None)
        copy, setback = await self.fetch(path, ROBOTS), self.setbacks.get(path)
        # The standard allows everything after a 4xx, and nothing after another failure.
        if not copy and setback and setback.may_pass:
            if not has_pages:
                raise QuothError(
                    f"Cannot read {origin}{path}: {setback.why}. "
                    "Check the address, and that the site is up."
                )
            self._lacks_rules = True
        self._robots = Protego.parse(robots_text(self._mirror.body(path)) if copy else "")
        self._is_forbidden = not self._allows(self._bounds.base_path)
        self.sitemaps = on_any_host(self._robots.sitemaps)
        delay_s = min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_DELAY_S)
        self._client.least_gap_s = max(self._client.least_gap_s, delay_s)

    async def _find_stock_replies(self, known: list[str]) -> None:
        """Those for a page that does not exist, for an outage and for a closed site."""
        before = self.last.get(self._probe, Copy()).leads.wording
        end, probe = await self._end(self._probe)
        self._real.add(end)
        missing = probe.copy.leads.wording if probe.copy.digest else ""
        missing = before if probe.verdict is Verdict.FUMBLED else missing
        for copy in self.last.values():
            if copy.is_doubted and copy.skipped and copy.leads.wording:
                self._stock[copy.leads.wording] = Reply(Verdict.REFUSED, copy.skipped, copy)
        for wording, (count, copy) in (await self._turned_alike(known, missing)).items():
            if copy.leads.has_password:
                self._stock[wording] = Reply(Verdict.REFUSED, "it asks for a password", copy)
            elif wording != missing or not (missing == before or await self._leads_on(copy)):
                why = f"{count:,} pages have turned alike, as in an outage"
                self._stock[wording] = Reply(Verdict.FUMBLED, why)
        if missing in self._stock:
            missing = before
        else:
            self._mirror.hold(self._probe, b"")
            self._mirror.put(self._probe, Copy(leads=Leads(wording=missing)))
        self.missing = missing
        if missing:
            self._stock.setdefault(missing, Reply(Verdict.GONE, MISSING))

    async def _turned_alike(self, known: list[str], missing: str) -> dict[str, tuple[int, Copy]]:
        """By wording: how many different pages have turned to it, and one of them."""
        ends = dict(zip(known, await asyncio.gather(*map(self._end, known)), strict=True))
        former = {self.last[path].leads.wording for path in known}
        groups = defaultdict(list)
        for path, (end, reply) in ends.items():
            now = reply.copy.leads
            if now.wording not in ("", self.last[path].leads.wording) and (
                now.has_password or end == path or end not in ends
            ):
                groups[now.wording].append(path)
        home_end = (await self._end(self._bounds.base_path))[1].copy
        turned = {}
        for wording, paths in groups.items():
            copy = ends[paths[0]][1].copy
            # The versions of one page may well come to agree.
            names = {page_key(self._bounds.file(path)).rpartition("/")[2] for path in paths}
            count = min(len(names), len({self.last[path].leads.wording for path in paths}))
            is_suspect = wording in (home_end.leads.wording, missing) or copy.leads.has_password
            firsts = [(await self._ask(path, PAGE)).copy for path in paths]
            is_meant = wording in former or all(map(_has_moved, firsts))
            if count >= max(2, min(MANY, len(former))) and (is_suspect or not is_meant):
                turned[wording] = (len(paths), copy)
        return turned

    async def _leads_on(self, copy: Copy) -> bool:
        """Whether most of a page's links work, as do those of a home page or a "not found" page."""
        links = [link for link in dict.fromkeys(copy.leads.links) if link not in self._real]
        links = [link for link in links if self.may_fetch(link, PAGE)][:_LINKS_TRIED]
        ends = [reply.copy for _, reply in await asyncio.gather(*map(self._end, links))]
        working = [end for end in ends if end.digest and end.leads.wording != copy.leads.wording]
        return 2 * len(working) >= max(1, len(links))

    async def _believed(self, path: str, kind: Kind) -> Reply:
        """A reply, or what it stands for."""
        end, last_reply = await self._end(path) if kind is PAGE else (path, None)
        reply = await self._ask(path, kind)
        last_reply = last_reply or reply
        now, last = last_reply.copy.leads, self.last.get(path + kind.mark, Copy())
        if end != path and now.has_password and is_login(reply.copy.location, path):
            return Reply(Verdict.REFUSED, "it redirects to a login")
        if last_reply.verdict in (Verdict.FUMBLED, Verdict.REFUSED) and reply.copy.location:
            return last_reply
        if self._is_away and (location := last_reply.copy.location):
            why = f"it redirects to {location}, which is outside it or forbidden by robots.txt"
            return Reply(Verdict.FUMBLED, f"{why}. If that is the site, give that address")
        if not (stock := self._stock.get(now.wording)):
            return reply
        if stock.verdict is Verdict.GONE:
            is_real = kind is PAGE and path in self._real
            return reply if is_real else stock
        return reply if last.digest and last.leads.wording == now.wording else stock

    async def _end(self, path: str) -> tuple[str, Reply]:
        """The end of a page's redirects, or the last of them that may be fetched."""
        visits: Counter[str] = Counter()
        for _ in range(MOST_REDIRECTS + 1):
            visits[path] += 1
            if visits[path] == 2:  # A host may set a cookie, and send its visitor round again.
                self._replies.pop(path, None)
            location = (reply := await self._ask(path, PAGE)).copy.location
            onward = self._bounds.on_origin(location) if location else None
            if not (onward and self.may_fetch(onward, PAGE)):
                return path, reply
            path = onward
        return path, Reply(Verdict.FUMBLED, f"more than {MOST_REDIRECTS} redirects")

    async def _ask(self, path: str, kind: Kind) -> Reply:
        key = path + kind.mark
        if key not in self._replies:
            self._replies[key] = asyncio.create_task(self._ask_once(path, kind))
        return await self._replies[key]

    async def _ask_once(self, path: str, kind: Kind) -> Reply:
        key = path + kind.mark
        if key in self.last and self.last[key].links is not None:
            self._upgrade(key, kind)
        last = self.last.get(key) if path != self._probe else None
        if not self._allows(path):
            return Reply(Verdict.REFUSED, FORBIDDEN)
        if last and key in self._resumed and not last.is_doubted:
            return Reply(Verdict.PAGE, copy=last)
        async with self._slots:
            if self._is_down or self._is_spent():
                return _UNASKED
            whole = last if last and last.digest else None
            query = self._queries.get(path, "") if kind is STYLESHEET else ""
            reply = await ask(self._client, self._bounds, path + query, kind, whole, self._allows)
        if reply.body is None:
            return reply
        self._room_bytes -= len(reply.body)
        self._mirror.hold(key, reply.body)
        return replace(reply, body=b"")

    def _settle(self, key: str, kind: Kind, reply: Reply) -> Copy | None:
        last = self.last.get(key)
        if reply.verdict is Verdict.PAGE:
            copy = structs.replace(reply.copy, is_doubted=False)
            if reply.body is not None:
                self._mirror.put(key, copy)
            elif copy != last:
                self._mirror.amend(key, copy)
            if not last:
                self._mirror.note_asked([key])
            if key not in self._resumed:
                self._fetched.append(key)
            return copy
        self.setbacks[key] = reply
        whole = last if last and (last.digest or last.location or last.is_pdf) else None
        verdict = _for_kind(reply.verdict, kind)
        if verdict is not Verdict.REFUSED:
            return whole if verdict is Verdict.FUMBLED else None
        if whole and not whole.is_doubted:
            self._mirror.amend(key, structs.replace(whole, is_doubted=True))
            return whole
        # The login page's wording stays, for there are no pages left to turn to it again.
        leads = Leads(wording=reply.copy.leads.wording if kind is PAGE else "")
        if whole or leads.wording:
            self._mirror.hold(key, b"")
            self._mirror.put(key, Copy(skipped=reply.why, is_doubted=True, leads=leads))
        return None

    def _upgrade(self, path: str, kind: Kind) -> None:
        """Format 1 noted less of a body, and kept a file under the end of its redirects."""
        copy, source = self.last[path], path
        if kind is not PAGE and copy.location:
            source = self._bounds.on_origin(copy.location) or path
            copy = self.last.get(source, Copy())
        body, leads = self._mirror.body(source), Leads()
        with suppress(NotOfKind):
            leads = kind.leads(body, self._bounds, source) if copy.digest else leads
        self.last[path] = structs.replace(copy, wording="", links=None, leads=leads)
        self._mirror.hold(path, body)
        self._mirror.put(path, self.last[path])

    def _is_spent(self) -> bool:
        if time.monotonic() > self._deadline:
            self.limit = f"{MOST_MINUTES} minutes"
        elif self._room_bytes < 0:
            self.limit = f"{MOST_GB} GB"
        return bool(self.limit)


def _has_moved(copy: Copy) -> bool:
    return bool(copy.leads.onward or (copy.location and not copy.is_temporary))


def _for_kind(verdict: Verdict, kind: Kind) -> Verdict:
    """Text stays out of the index only by these two files, so they are not lightly given up."""
    if kind is ROBOTS:
        return Verdict.REFUSED if verdict is Verdict.GONE else Verdict.FUMBLED
    return Verdict.FUMBLED if kind is STYLESHEET else verdict
