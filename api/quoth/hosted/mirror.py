"""The last good copy of everything that was fetched from a hosted site.

Each change is committed as it is made, so a read that is stopped loses nothing.
"""

import logging
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import msgspec

from quoth.errors import QuothError
from quoth.pages.model import Skipped
from quoth.storage import Damaged, Database

MIRROR_FILE = "hosted.sqlite"
_FORMATS = [
    ["CREATE TABLE copies (address TEXT PRIMARY KEY, json BLOB NOT NULL, body BLOB)"],
    [
        # Bodies that have yet to be believed, and what an unfinished read has asked for.
        "CREATE TABLE held (address TEXT PRIMARY KEY, body BLOB NOT NULL)",
        "CREATE TABLE asked (address TEXT PRIMARY KEY, at REAL NOT NULL)",
    ],
]
_RESUMED_WITHIN_S = 24 * 3600

T = TypeVar("T")

logger = logging.getLogger("quoth")


class Leads(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a crawl needs of a body. All but `onward` are paths on the host."""

    wording: str = ""  # Only pages have one.
    has_password: bool = False
    is_noindex: bool = False
    onward: str = ""  # The address that it sends a visitor on to.
    links: list[str] = []  # To pages.
    includes: list[str] = []  # Stylesheets, or further sitemaps.
    queries: dict[str, str] = {}  # Those that its stylesheets are linked with.
    feed: str = ""
    pdfs: list[str] = []


class Copy(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of one address, apart from its bytes."""

    location: str = ""  # Where it redirects to.
    is_temporary: bool = False
    skipped: str = ""  # Why it is no page.
    is_pdf: bool = False  # It was asked for as a page.
    digest: str = ""
    conditions: dict[str, str] = {}  # Headers that ask if it has changed.
    noindex: bool = False  # By a header.
    is_doubted: bool = False  # It was refused at the last look.
    leads: Leads = Leads()
    # Format 1 has these in place of `leads`.
    wording: str = ""
    links: list[str] | None = None


class Mirror:
    """It holds one origin's copies, by path."""

    def __init__(self, db: sqlite3.Connection, origin: str) -> None:
        self._db, self._origin = db, origin

    def copies(self) -> dict[str, Copy]:
        """One that is damaged is left out, and so fetched again."""
        copies = {}
        for address, json, body in self._db.execute("SELECT address, json, body FROM copies"):
            with suppress(msgspec.DecodeError, zlib.error, TypeError, ValueError):
                zlib.decompress(body)
                if address.startswith(f"{self._origin}/"):
                    copies[address[len(self._origin) :]] = msgspec.json.decode(json, type=Copy)
        return copies

    def body(self, path: str) -> bytes:
        return _body(self._db, self._origin + path)

    def hold(self, path: str, body: bytes) -> None:
        """Set a body aside for `put`, and leave the last good one as it is."""
        values = (self._origin + path, zlib.compress(body, 1))
        self._db.execute("REPLACE INTO held VALUES (?, ?)", values)

    def put(self, path: str, copy: Copy) -> None:
        """With the body that is held."""
        values = (self._origin + path, msgspec.json.encode(copy))
        with self._db:
            self._db.execute("BEGIN")
            self._db.execute(
                "REPLACE INTO copies SELECT address, ?2, body FROM held WHERE address = ?1", values
            )
            self._db.execute("DELETE FROM held WHERE address = ?", values[:1])

    def amend(self, path: str, copy: Copy) -> None:
        """With the body that it had."""
        values = (msgspec.json.encode(copy), self._origin + path)
        self._db.execute("UPDATE copies SET json = ? WHERE address = ?", values)

    def asked(self) -> set[str]:
        """What a read that was not finished has lately fetched."""
        since = time.time() - _RESUMED_WITHIN_S
        rows = self._db.execute("SELECT address FROM asked WHERE at > ?", (since,))
        return {address.removeprefix(self._origin) for (address,) in rows}

    def note_asked(self, paths: Iterable[str]) -> None:
        rows = [(self._origin + path, time.time()) for path in paths]
        self._db.executemany("REPLACE INTO asked VALUES (?, ?)", rows)

    def end_look(self, *, is_finished: bool) -> None:
        self._db.execute("DELETE FROM held")
        if is_finished:
            self._db.execute("DELETE FROM asked")

    def keep_only(self, paths: Iterable[str], has_changed: bool) -> None:
        kept = {self._origin + path for path in paths}
        rows = self._db.execute("SELECT address FROM copies").fetchall()
        gone = [row for row in rows if row[0] not in kept]
        self._db.executemany("DELETE FROM copies WHERE address = ?", gone)
        # Even with secure_delete, a row that SQLite once moved may have left a copy.
        if gone or has_changed:
            self._db.execute("VACUUM")


@dataclass(frozen=True)
class MirrorSource:
    """A Source that a worker can use. The mirror must not change while it is in use."""

    file: Path
    base_path: str
    pages: dict[str, str]  # Each one's address, by the file that it would be.
    others: dict[str, str]  # By decoded path on the host, as a stylesheet may lie outside the site.

    def __call__(self, file: str) -> bytes:
        inside, outside = unquote(self.base_path) + file, f"/{file}"
        address = self.pages.get(file) or self.others.get(inside) or self.others.get(outside)
        if not address:
            raise Skipped("not fetched from the host")
        uri = f"{self.file.resolve().as_uri()}?immutable=1&mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as db:
            return _body(db, address)


def _body(db: sqlite3.Connection, address: str) -> bytes:
    row = db.execute("SELECT body FROM copies WHERE address = ?", (address,)).fetchone()
    return zlib.decompress(row[0]) if row else b""


def with_mirror(file: Path, origin: str, work: Callable[[Mirror], T]) -> T:
    """After damage the work starts again, with no copies. Raises QuothError."""

    def attempt() -> T:
        with database.use() as db:
            result = work(Mirror(db, origin))
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # A MirrorSource reads no log.
            return result

    try:
        with closing(Database(file, _FORMATS)) as database:
            with suppress(Damaged):
                return attempt()
            logger.warning("%s was damaged, so every page is fetched again.", file)
            database.discard()
            return attempt()
    except sqlite3.Error as error:
        raise QuothError(f"Cannot use {file}: {error}. Check the disk, or delete it.") from None
