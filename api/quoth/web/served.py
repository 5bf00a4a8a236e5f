"""The release being served, and following it when a build or a publish replaces it."""

import asyncio
import json
import logging
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from quoth.answering.assistant import Assistant
from quoth.answering.services import Services
from quoth.ask_frame import notice, stylesheet
from quoth.collector import reclaim
from quoth.errors import QuothError
from quoth.home import RELEASE_RECORD, Home
from quoth.hosted.status import read_status
from quoth.indexing.search import Index
from quoth.origins import Origins
from quoth.settings import origin_of
from quoth.terminal import counted
from quoth.web.colours import owners_colours
from quoth.web.hosts import Hosts
from quoth.web.page_texts import PageTexts

_RECLAIM_AFTER_S = 10  # By then most answers from it have ended.

logger = logging.getLogger("quoth")


class Served:
    """A site, its index and its settings. A request keeps the one that it began with."""

    def __init__(self, home: Home, services: Services) -> None:
        self.home = home
        self.settings = home.settings
        self.services = services
        self.index = Index(home)
        self.site = self.index.site
        self.site_folder = self.index.site_folder
        self.assistant = Assistant(self.index, home.settings, services)
        self.ask_root = self.site.base_path + self.site.ask_path
        origin, had_api_url = _last_published(self.index)
        own = (
            [origin]
            if origin and (self.settings.api_url or had_api_url or self.site.is_hosted)
            else []
        )
        self.origins = Origins([*own, *self.settings.origins])
        self.hosts = Hosts(self.settings, origin)
        # Unlike a release, it may hold drafts.
        is_release = (self.index.folder.parent / RELEASE_RECORD).exists()
        self.is_local_build = not (is_release or self.site.is_hosted)
        self.page_texts = PageTexts(self.index)

    def link_origin(self, asked_from: str | None) -> str:
        """What goes before a page's path: nothing, unless the site is on another origin."""
        if asked_from and asked_from in self.origins:
            return asked_from
        if self.site.is_hosted:
            return self.site.origin
        api_url = self.settings.api_url
        return next((o for o in self.origins.named if api_url and o != origin_of(api_url)), "")

    @property
    def trouble(self) -> str:
        """Why what was read from a host may be out of date, if it may."""
        own = read_status(self.home.state_dir).trouble if self.site.is_hosted else ""
        return own or self.site.trouble

    @property
    def release(self) -> str:
        folder = self.index.folder
        return folder.parent.name if folder.name == "index" else folder.name

    @property
    def contact(self) -> str:
        """`contact_url`. A path starts at the site's root, unless it already has the base path."""
        url, base = self.settings.contact_url, self.site.base_path
        if not url.startswith("/") or url.startswith("//"):
            return url
        has_base = f"{urlsplit(url).path}/".startswith(base)
        return url if has_base else base + url.removeprefix("/")

    @cached_property
    def stylesheet(self) -> bytes:
        """The no-script page's. A theme's own frame already has the owner's colours."""
        colours = "" if self.site.frame else owners_colours(self.site_folder, self.site.base_path)
        return stylesheet() + colours.encode()

    def notice(self, labels: dict[str, str], *, was_quotes: bool) -> str:
        """A model that has just not answered may yet get the next question."""
        if not self.assistant.model:
            return notice(labels, self.settings, "never")
        return notice(labels, self.settings, "maybe" if was_quotes else "always")

    def describe(self) -> str:
        settings = self.settings
        mode = "claude" if self.assistant.model else "quotes (set ANTHROPIC_API_KEY for Claude)"
        return (
            f"mode {mode}, model {settings.model}, daily caps ${settings.daily_budget_usd:.2f} and "
            f"{counted(settings.daily_answers, 'answer')}, "
            f"release {self.release} ({counted(len(self.index.pages), 'page')})"
        )


def _last_published(index: Index) -> tuple[str, bool]:
    """The site's origin, and whether it had an `api_url`. After a rollback the index's is old."""
    with suppress(OSError, ValueError):
        match json.loads((index.folder.parent / RELEASE_RECORD).read_bytes()):
            case {"site_origin": str(origin), "has_api_url": bool(has_api_url)}:
                return origin, has_api_url
    return index.site.origin, False


class Follower:
    def __init__(self, served: Served) -> None:
        self.served = served
        self._seen = served.index.folder
        self._lock = asyncio.Lock()

    async def current(self) -> Served:
        """Looks on every request, so that all workers switch at the same moment."""
        if self._latest() != self._seen:
            async with self._lock:
                if (latest := self._latest()) != self._seen:
                    await self._load()
                    self._seen = latest
        return self.served

    def _latest(self) -> Path:
        try:
            return self.served.home.current_index()
        except (QuothError, OSError):
            return self._seen

    async def _load(self) -> None:
        folder, services = self.served.home.folder, self.served.services
        try:
            self.served = await asyncio.to_thread(lambda: Served(Home.open(folder), services))
            logger.info("Now serving: %s", self.served.describe())
            # The index before keeps its memory, and its deleted files, until it is collected.
            asyncio.get_running_loop().call_later(_RECLAIM_AFTER_S, reclaim)
        except Exception as error:
            logger.error("Keeping the release before, as the new one did not open. %s", error)
