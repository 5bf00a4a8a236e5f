"""What was made of each page last time, kept under a hash of all that went into it.

Nothing here is needed for a right result, so a file that gives any trouble is thrown away. So is
one that another program wrote: a hash of the program stands for the version of its format.
"""

import hashlib
import sqlite3
import sys
import zlib
from collections.abc import Callable, Container
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import json

import quoth
from quoth.home import Home
from quoth.pages.model import Document
from quoth.pages.urls import is_elsewhere

CACHE_FILE = "pages.sqlite"
_LONGEST_WAIT_S = 300  # For another build of the same site.
_SETUP = (
    "PRAGMA page_size = 16384",
    "PRAGMA synchronous = OFF",
    "PRAGMA secure_delete = ON",
    "BEGIN IMMEDIATE",
)
_ONE = "WHERE shelf = ? AND form = ? AND path = ? AND key = ?"
_TABLE = """
    CREATE TABLE forms (
        shelf TEXT NOT NULL, form TEXT NOT NULL, path TEXT NOT NULL,
        checksum INTEGER NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (shelf, form, path)
    )
"""


class Form(StrEnum):
    READ = "read"
    ANALYSED = "analysed"
    MARKDOWN = "markdown"


@dataclass(frozen=True)
class Shelf:
    """A preview's pages differ from a release's, so each has its own part of the cache."""

    file: Path
    name: str

    @classmethod
    def of(cls, home: Home, *, for_release: bool = False) -> "Shelf":
        return cls(home.state_dir / CACHE_FILE, "release" if for_release else "preview")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def text_key(document: Document) -> bytes:
    """A hash of all that a page's passages and terms depend on, once the site has had its say."""
    whole = json.encode([document.url, document.title, document.lang, document.blocks])
    return hashlib.sha256(whole).digest()


class Cache:
    """One form of a site's pages. A page has one value at a time, so an edit erases the old one."""

    def __init__(self, shelf: Shelf, form: Form) -> None:
        self._file, self._own = shelf.file, (shelf.name, form)
        self._db: sqlite3.Connection | None = None
        self._has_erased = False
        self._open()
        if not self._db:  # That has removed a file that was of no use.
            self._open()

    def _open(self) -> None:
        with suppress(sqlite3.Error):
            self._db = sqlite3.connect(self._file, _LONGEST_WAIT_S, isolation_level=None)
        for statement in _SETUP:
            self._run(statement)
        stamp = zlib.crc32(_program()) >> 1
        if self._run("SELECT count(*) FROM sqlite_master") == [(0,)]:
            self._run(_TABLE)
            self._run(f"PRAGMA user_version = {stamp}")
        self._run("SELECT shelf, form, path, checksum, key, value FROM forms LIMIT 1")
        if self._run("PRAGMA user_version") != [(stamp,)]:
            self._discard()

    def has(self, path: str, inputs: bytes) -> bool:
        return bool(self._run(f"SELECT 1 FROM forms {_ONE}", *self._own, path, digest(inputs)))

    def get(self, path: str, inputs: bytes) -> bytes | None:
        """The value that was made from these inputs, if it is whole."""
        key = digest(inputs)
        rows = self._run(f"SELECT checksum, value FROM forms {_ONE}", *self._own, path, key)
        for checksum, value in rows:
            if isinstance(value, bytes) and checksum == _checksum(key, value):
                return value
        return None

    def put(self, path: str, inputs: bytes, value: bytes) -> None:
        key = digest(inputs)
        row = (*self._own, path, _checksum(key, value), key, value)
        self._run("REPLACE INTO forms VALUES (?, ?, ?, ?, ?, ?)", *row)

    def keep_only(self, paths: Container[str]) -> None:
        """Erase this form of every other page."""
        self._erase("=", lambda path: path in paths)

    def erase_elsewhere(self, *, but: Container[str]) -> None:
        """Erase every other form of every other page, on either shelf. Other sites' are spared."""
        self._erase("!=", lambda path: path in but or is_elsewhere(path))

    def _erase(self, to_own: Literal["=", "!="], is_spared: Callable[[str], bool]) -> None:
        query = f"SELECT rowid, path FROM forms WHERE (shelf, form) {to_own} (?, ?)"
        for rowid, path in self._run(query, *self._own):
            if not is_spared(str(path)):
                self._run("DELETE FROM forms WHERE rowid = ?", rowid)
                self._has_erased = True

    def close(self) -> None:
        """Saves what was done, even by a build that was stopped."""
        self._run("COMMIT")
        if self._has_erased:
            # Even with secure_delete, a row that SQLite once moved may have left a copy.
            self._run("VACUUM")
        if self._db:
            self._db.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        """The rows. After any trouble there are none, and nothing more is kept."""
        try:
            return self._db.execute(statement, values).fetchall() if self._db else []
        # SQLite's message may quote damaged bytes, which Python then fails to decode.
        except (sqlite3.Error, UnicodeDecodeError):
            self._discard()
            return []

    def _discard(self) -> None:
        if self._db:
            self._db.close()
        self._db = None
        with suppress(OSError):
            self._file.unlink()


def open_cache(shelf: Shelf, form: Form) -> closing[Cache]:
    return closing(Cache(shelf, form))


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


@cache
def _program() -> bytes:
    """A hash of Quoth's code, and of the versions of Python and of all that is installed."""
    installed = {record.name for folder in sys.path for record in Path(folder).glob("*.dist-info")}
    program = hashlib.sha256(f"{sys.version} {sorted(installed)}".encode())
    for file in sorted(Path(quoth.__file__).parent.rglob("*.py")):
        program.update(file.read_bytes())
    return program.digest()
