"""Opening SQLite and Redis, and using them so that their failures stay contained."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from filelock import FileLock

from quoth.errors import QuothError, StoreDown
from quoth.terminal import Warnings

if TYPE_CHECKING:
    from redis import Redis

SQLITE_WAIT_S = 2.0
REDIS_WAIT_S = 0.6
RETRY_AFTER_S = 2.0
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Damaged(QuothError):
    """A file cannot be read as it was written."""


class Database:
    """A private SQLite file, opened on first use. With no path it lives in memory.

    `migrations[n]` takes the file from format n to n + 1, and is never edited once released.
    """

    def __init__(self, path: Path | None, migrations: Sequence[Sequence[str]]) -> None:
        self._path = path
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None

    @property
    def connection(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._open()
        return self._connection

    @contextmanager
    def use(self) -> Iterator[sqlite3.Connection]:
        """The connection. Raises QuothError if the file proves damaged, as any statement may."""
        try:
            yield self.connection
        except sqlite3.DatabaseError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                raise
            self.close()
            raise Damaged(
                f"{self._path} is damaged ({error}). Stop Quoth, and move the file away with any "
                "-wal and -shm files beside it. Restore a backup, or let Quoth start an empty one."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock from the first read, so that check and update are one step."""
        with self.use() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def discard(self) -> None:
        """For a cache. Its next use starts an empty file."""
        self.close()
        for suffix in ("", "-wal", "-shm") if self._path else ():
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        if self._path is None:
            return self._connect(":memory:")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # Switching to WAL ignores the busy timeout, so workers that start together take turns.
        with FileLock(f"{self._path}.lock", timeout=SQLITE_WAIT_S):
            if not self._path.exists():
                self._path.touch(0o600)
            return self._connect(str(self._path))

    def _connect(self, name: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            name, timeout=SQLITE_WAIT_S, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(self._migrations):
                raise QuothError(f"{name} was written by a newer Quoth. Upgrade this one")
            for number, statements in enumerate(self._migrations[version:], version + 1):
                with connection:
                    for statement in ("BEGIN", *statements, f"PRAGMA user_version = {number}"):
                        connection.execute(statement)
        except BaseException:
            connection.close()
            raise
        return connection


def connect_redis(url: str, wait_s: float = REDIS_WAIT_S) -> "Redis":
    """A client that never repeats a command: a repeated refund would be free money."""
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        return Redis.from_url(
            url,
            socket_timeout=wait_s,
            socket_connect_timeout=wait_s,
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
        )
    except ValueError as error:
        raise QuothError(f"Invalid setting redis_url: {error}.") from None


class Closable(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=Closable)
R = TypeVar("R")


@dataclass(frozen=True)
class Outage:
    """How to treat a store's failure, and what to tell the owner."""

    name: str
    remedy: str
    wait_s: float = SQLITE_WAIT_S


REDIS_OUTAGE = Outage(
    "Redis",
    "Visitors get quotes, and questions go unlogged, until it is back. "
    "Check the server and redis_url.",
    REDIS_WAIT_S,
)


class Guarded(Generic[S]):
    """A blocking store on a thread of its own.

    After a failure, calls fail at once for a short while, so that a queue of requests does not
    wait out one timeout each. The next call after that tries the store again.
    """

    def __init__(self, store: S, outage: Outage, warnings: Warnings) -> None:
        self._store = store
        self._outage = outage
        self._warnings = warnings
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="quoth-store")
        self._down_until = 0.0
        self._busy_since: float | None = None

    def submit(self, operation: Callable[[S], R]) -> Future[R]:
        """Start an operation without waiting for it."""
        return self._thread.submit(self._perform, operation)

    async def run(self, operation: Callable[[S], R]) -> R:
        """Raises StoreDown if the store fails or hangs."""
        if time.monotonic() < self._down_until:
            raise StoreDown(self._outage.name)
        result = asyncio.wrap_future(self.submit(operation))
        try:
            # The stores' own timeouts miss a hung disk or name lookup. Time in the queue is no
            # sign of either, so only the running operation's age counts.
            while not (await asyncio.wait([result], timeout=0.1))[0]:
                started = self._busy_since
                if started and time.monotonic() - started > self._outage.wait_s + 0.2:
                    raise self._fail("it does not answer", self._outage.remedy)
            return result.result()
        finally:
            result.cancel()

    def close(self) -> None:
        """Finish what was submitted, then close the store."""
        self._thread.shutdown()
        self._store.close()

    def _perform(self, operation: Callable[[S], R]) -> R:
        if time.monotonic() < self._down_until:
            raise StoreDown(self._outage.name)
        self._busy_since = time.monotonic()
        try:
            result = operation(self._store)
        except QuothError as error:
            # It knows its own remedy, and the usual one would mislead.
            raise self._fail(str(error), remedy="") from error
        except Exception as error:
            raise self._fail(str(error), self._outage.remedy) from error
        finally:
            self._busy_since = None
        if self._down_until:
            self._down_until = 0.0
            self._warnings.clear(self._outage.name, f"{self._outage.name} works again.")
        return result

    def _fail(self, cause: str, remedy: str) -> StoreDown:
        self._down_until = time.monotonic() + RETRY_AFTER_S
        name = self._outage.name
        self._warnings.warn(name, f"{name} is unavailable: {cause.rstrip('.')}. {remedy}")
        return StoreDown(name)
