"""The question log. It holds nothing that says who asked."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol

import orjson

from quoth.errors import StoreDown
from quoth.home import Home
from quoth.log.allowance import Allowance
from quoth.log.masking import mask
from quoth.storage import REDIS_OUTAGE, Database, Guarded, Outage, connect_redis
from quoth.terminal import Warnings

LOG_FILE = "questions.sqlite"
REDIS_PREFIX = "quoth:log:1:"  # The number is the format's version.
_FORMATS = [
    [
        "CREATE TABLE questions (id TEXT PRIMARY KEY, at REAL NOT NULL, json TEXT NOT NULL)",
        "CREATE INDEX questions_by_time ON questions (at)",
    ]
]

Outcome = Literal["grounded", "ungrounded", "error", "stopped"]


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    at: float
    question: str
    page: str  # Pages are paths from the host, and only ever those of the index.
    outcome: Outcome
    mode: str
    reason: str | None
    cited: list[str]
    cost_microusd: int
    first_text_ms: int | None
    total_ms: int
    helpful: bool | None = None
    note: str = ""
    stands_alone: bool = True  # It needs no page, selection or earlier turn to make sense.


class LogStore(Protocol):
    def put(self, record: Record, keep_s: float) -> None: ...

    def get(self, answer_id: str) -> Record | None: ...

    def since(self, start: float) -> list[Record]:
        """Oldest first."""

    def forget_before(self, start: float) -> None: ...

    def close(self) -> None: ...


class SqliteLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = Database(path, _FORMATS)

    def put(self, record: Record, keep_s: float) -> None:
        row = (record.id, record.at, orjson.dumps(record).decode())
        with self._database.use() as db:
            db.execute("REPLACE INTO questions VALUES (?, ?, ?)", row)

    def get(self, answer_id: str) -> Record | None:
        return next(iter(self._select("id = ?", answer_id)), None)

    def since(self, start: float) -> list[Record]:
        return self._select("at >= ? ORDER BY at", start)

    def forget_before(self, start: float) -> None:
        if self._path.exists():
            with self._database.use() as db:
                if db.execute("DELETE FROM questions WHERE at < ?", (start,)).rowcount:
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()

    def _select(self, condition: str, value: str | float) -> list[Record]:
        if not self._path.exists():
            return []
        query = f"SELECT json FROM questions WHERE {condition}"
        with self._database.use() as db:
            rows = db.execute(query, (value,))
            return [Record(**orjson.loads(row)) for (row,) in rows]


class RedisLog:
    """A key for each record, which expires even if no server is left to sweep, and an index."""

    _INDEX = f"{REDIS_PREFIX}by-time"
    _BATCH = 2000

    def __init__(self, url: str) -> None:
        self._redis: Any = connect_redis(url)

    def put(self, record: Record, keep_s: float) -> None:
        pipeline = self._redis.pipeline()
        pipeline.set(REDIS_PREFIX + record.id, orjson.dumps(record), ex=max(1, int(keep_s)))
        pipeline.zadd(self._INDEX, {REDIS_PREFIX + record.id: record.at})
        pipeline.execute()

    def get(self, answer_id: str) -> Record | None:
        found = self._redis.get(REDIS_PREFIX + answer_id)
        return Record(**orjson.loads(found)) if found else None

    def since(self, start: float) -> list[Record]:
        keys = self._redis.zrange(self._INDEX, start, "+inf", byscore=True)
        batches = (keys[at : at + self._BATCH] for at in range(0, len(keys), self._BATCH))
        return [Record(**orjson.loads(row)) for b in batches for row in self._redis.mget(b) if row]

    def forget_before(self, start: float) -> None:
        oldest = {"byscore": True, "offset": 0, "num": self._BATCH}
        while keys := self._redis.zrange(self._INDEX, "-inf", f"({start}", **oldest):
            self._redis.pipeline().delete(*keys).zrem(self._INDEX, *keys).execute()

    def close(self) -> None:
        self._redis.close()


def open_log(home: Home) -> LogStore:
    url = home.settings.redis_url
    return RedisLog(url.get_secret_value()) if url else SqliteLog(home.state_dir / LOG_FILE)


class QuestionLog:
    """The log as a server uses it: masked, off the event loop, and never in an answer's way."""

    def __init__(self, home: Home, warnings: Warnings, clock: Callable[[], float]) -> None:
        remedy = f"Answers go on, unlogged. Check that {home.state_dir} can be written."
        outage = REDIS_OUTAGE if home.settings.redis_url else Outage("The question log", remedy)
        self._store = Guarded(open_log(home), outage, warnings)
        self._clock = clock
        self._allowance = Allowance(clock)

    def row(self, visitor: str, days: int) -> Callable[[Record], None]:
        """A function that writes one question's row, and rewrites it when called again."""
        kept = cache(lambda question: self._kept(question, visitor))

        def write(record: Record) -> None:
            self._store.submit(
                lambda log: log.put(replace(record, question=kept(record.question)), days * 86400)
            )

        return write

    async def vote(self, answer_id: str, helpful: bool, note: str, days: int, visitor: str) -> bool:
        """Replace any earlier vote. False if the answer is unknown. Raises StoreDown."""

        def update(store: LogStore) -> bool:
            record = store.get(answer_id)
            # Only a finished answer gives out its id, so this row is about to be rewritten.
            if record is None or record.outcome == "stopped":
                return False
            left_s = record.at + days * 86400 - self._clock()
            store.put(replace(record, helpful=helpful, note=self._kept(note, visitor)), left_s)
            return True

        if await self._store.run(update):
            return True
        # Another worker may still be writing the answer.
        await asyncio.sleep(0.2)
        return await self._store.run(update)

    async def sweep(self, days: int) -> None:
        start = self._clock() - days * 86400
        with suppress(StoreDown):
            await self._store.run(lambda store: store.forget_before(start))

    def close(self) -> None:
        self._store.close()

    def _kept(self, text: str, visitor: str) -> str:
        # Masking comes first, since half an address or key would no longer be recognised.
        return self._allowance.fit(mask(text), visitor)
