"""An index's pages and passages on disk, and what it knows of the site as a whole."""

import sqlite3
import weakref
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import convert, json

from quoth.errors import QuothError
from quoth.home import Home
from quoth.indexing import old_formats
from quoth.pages.model import Facts, Passage
from quoth.pages.page_map import PageMap
from quoth.pages.statements import Topic, state
from quoth.pages.urls import is_elsewhere
from quoth.settings import origin_of

# A site's and a page's fields are stored by name, so a new one with a default needs no new format.
FORMAT = 3
STORE_FILE = "site.sqlite"
_REMEDY = "Run `quoth build`, `quoth index` or `quoth publish` again."
SCHEMA = f"""
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE site (json BLOB NOT NULL);
    CREATE TABLE pages (id INTEGER PRIMARY KEY, json BLOB NOT NULL);
    CREATE TABLE passages (id INTEGER PRIMARY KEY, size INTEGER NOT NULL, json BLOB NOT NULL);
    CREATE TABLE skipped (json BLOB NOT NULL);
    CREATE TABLE vocabulary (length INTEGER PRIMARY KEY, words TEXT NOT NULL);
"""


@dataclass(frozen=True)
class Site:
    name: str
    url: str  # With no slash at the end. It may be just a path, or empty.
    lang: str
    ask_path: str
    folder: str = ""  # The built files, relative to the index.
    frame: str = ""  # The theme's page around the no-script form.
    description: str = ""
    is_hosted: bool = False  # Its pages are served by another host, and there is no folder.
    trouble: str = ""  # Why the pages of `other_sites` may be out of date.

    @property
    def base_path(self) -> str:
        return "/" + f"{urlsplit(self.url).path.strip('/')}/".lstrip("/")

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    def address(self, page: Facts, origin: str = "") -> str:
        """Where a page is. The site's own start at `origin`, or else at the host's root."""
        return page.url if is_elsewhere(page.url) else origin + self.base_path + page.url


@dataclass(slots=True, kw_only=True)
class Page(Facts):
    """A page in the index."""

    latin: str  # The language of its words in Latin script.
    first: int  # Its passages have consecutive ids.
    end: int
    prior: float


_decode_passage = json.Decoder(Passage).decode


def _front(site: Site, end: int) -> Page:
    """The site's root, which can be cited for its description though a listing is not indexed."""
    facts = Facts("", "", site.name, site.lang, site.description).facts()
    return Page(**facts, latin="english", first=end, end=end, prior=0)


def unreadable(folder: Path, cause: Exception) -> QuothError:
    return QuothError(f"Cannot read the index in {folder}: {cause}. {_REMEDY}")


class Store:
    """Reads what the writer stored. Raises QuothError if it cannot."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            address = f"{(folder / STORE_FILE).resolve().as_uri()}?immutable=1&mode=ro"
            self._db = sqlite3.connect(address, uri=True, check_same_thread=False)
            weakref.finalize(self, self._db.close)
            (self._format,) = self._db.execute("PRAGMA user_version").fetchone()
            self.site, self.pages = self._records()
            rows = self._db.execute("SELECT size FROM passages ORDER BY id")
            self.sizes: list[int] = [size for (size,) in rows]  # Bytes of text, by passage.
        except (sqlite3.Error, ValueError) as error:
            raise unreadable(folder, error) from None
        self._firsts = [page.first for page in self.pages]
        self._page_with = PageMap(self.pages).get
        self.front = _front(self.site, len(self.sizes))
        self.vocabulary = lru_cache(maxsize=None)(self._vocabulary)

    def _records(self) -> tuple[Site, list[Page]]:
        if not 1 <= self._format <= FORMAT:
            raise QuothError(f"The index in {self.folder} is from another Quoth version. {_REMEDY}")
        site = json.decode(self._db.execute("SELECT json FROM site").fetchone()[0])
        rows = self._db.execute("SELECT json FROM pages ORDER BY id")
        pages = [json.decode(row) for (row,) in rows]
        if self._format == 1:
            old_formats.upgrade_format_1(site, pages)
        # This fills in the fields that a record lacks, and ignores those that it does not know.
        return convert(site, Site), convert(pages, list[Page])

    @property
    def site_folder(self) -> Path:
        return (self.folder / self.site.folder).resolve()

    def page_number(self, passage_id: int) -> int:
        return bisect_right(self._firsts, passage_id) - 1

    def page_of(self, passage_id: int) -> Page:
        if self.is_statement(passage_id):
            number = (passage_id - len(self.sizes)) // len(Topic)
            return self.pages[number] if number < len(self.pages) else self.front
        return self.pages[self.page_number(passage_id)]

    def statement_id(self, topic: Topic, page: Page) -> int:
        """The id of a passage that states a page's facts. These follow the ids of all its text."""
        number = len(self.pages) if page is self.front else self.page_number(page.first)
        return len(self.sizes) + number * len(Topic) + topic

    def is_statement(self, passage_id: int) -> bool:
        return passage_id >= len(self.sizes)

    def page_at(self, address: str) -> Page | None:
        """The page at a whole address, or a path from the host's root or the site's.

        It may be spelt in any way.
        """
        site = self.site
        if address.startswith(f"{site.origin}/"):
            address = address.removeprefix(site.origin)
        if not address.startswith("/"):
            return self._page_with(address)
        is_inside = f"{address}/".startswith(site.base_path)
        own = self._page_with(address[len(site.base_path) :]) if is_inside else None
        # One of the other sites may be on the same host.
        return own or (self._page_with(site.origin + address) if site.origin else None)

    def passage(self, passage_id: int) -> Passage:
        if self.is_statement(passage_id):
            topic = Topic((passage_id - len(self.sizes)) % len(Topic))
            return state(topic, self.page_of(passage_id), self.site.name)
        return self.passages(passage_id, passage_id + 1)[0]

    def passages(self, first: int, end: int) -> list[Passage]:
        rows = self._db.execute("SELECT json FROM passages WHERE id >= ? AND id < ?", (first, end))
        decode = _decode_passage if self._format == FORMAT else old_formats.decode_passage
        return [decode(row) for (row,) in rows]

    def skipped(self) -> dict[str, str]:
        """Why each of the site's other files is not in the index, by path."""
        if self._format < FORMAT:
            return {}
        return json.decode(
            self._db.execute("SELECT json FROM skipped").fetchone()[0], type=dict[str, str]
        )

    def _vocabulary(self, length: int) -> list[str]:
        rows = self._db.execute("SELECT words FROM vocabulary WHERE length = ?", (length,))
        return [word for (words,) in rows for word in words.split()]


def live_hosted_index(home: Home, site_url: str = "") -> Store | None:
    """The live index, if it is of a hosted site: this one, if one is named."""
    try:
        store = Store(home.current_index())
    except QuothError:
        return None
    return store if store.site.is_hosted and site_url in ("", store.site.url) else None
