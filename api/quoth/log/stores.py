"""Where the question log is kept: SQLite, or Redis.

A reader of format 1 fails on a field that it does not know, and it may share the log during an
upgrade. So a row keeps that format, and its caps are stored beside it in a format of their own.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import orjson

from quoth.home import Home
from quoth.log.record import Record
from quoth.storage import Database, connect_redis

LOG_FILE = "questions.sqlite"
# The number in each of these names is a format's version.
REDIS_PREFIX = "quoth:log:1:"
REDIS_INDEX = f"{REDIS_PREFIX}by-time"
_REDIS_CAPS = "quoth:caps:1:"
# In order of time, as rows are read and swept.
_CAPS_TABLE = """
    CREATE TABLE IF NOT EXISTS caps_1 (at REAL, id TEXT, json TEXT, PRIMARY KEY (at, id))
    WITHOUT ROWID"""
_CAPS = ("limit", "daily_budget_usd", "daily_answers")
_FORMATS = [
    [
        "CREATE TABLE questions (id TEXT PRIMARY KEY, at REAL NOT NULL, json TEXT NOT NULL)",
        "CREATE INDEX questions_by_time ON questions (at)",
    ]
]
_DEFAULTS = {each.name: each.default for each in fields(Record) if each.default is not MISSING}
_IN_ORDER = itemgetter(*(each.name for each in fields(Record)))
_BATCH = 250
# One reply holds a batch, since the client spends more on parsing a reply than on its JSON.
# Rows are swept oldest first: if the last one read is gone, so are all before it.
_NEXT_BATCH = f"""
local rank = redis.call('ZRANK', KEYS[1], ARGV[2])
local first = rank and rank + 1 or redis.call('ZCOUNT', KEYS[1], '-inf', '(' .. ARGV[1])
local keys = redis.call('ZRANGE', KEYS[1], first, first + {_BATCH - 1})
if #keys == 0 then return nil end
local beside, found = {{}}, {{}}
for at, key in ipairs(keys) do beside[at] = '{_REDIS_CAPS}' .. key:sub({len(REDIS_PREFIX) + 1}) end
local rows, caps = redis.call('MGET', unpack(keys)), redis.call('MGET', unpack(beside))
for at, row in ipairs(rows) do
  if row then found[#found + 1] = '[' .. row .. ',' .. (caps[at] or '{{}}') .. ']' end
end
return {{keys[#keys], '[' .. table.concat(found, ',') .. ']'}}
"""


class LogStore(Protocol):
    def put(self, record: Record, keep_s: float) -> None: ...

    def get(self, answer_id: str) -> Record | None: ...

    def since(self, start: float) -> Iterator[Record]:
        """Oldest first, with only a few in memory at a time."""

    def forget_before(self, start: float) -> None: ...

    def close(self) -> None: ...


class SqliteLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = Database(path, _FORMATS)

    def put(self, record: Record, keep_s: float) -> None:
        row, caps = stored(record)
        with self._use() as db, self._database.transaction():
            db.execute("REPLACE INTO questions VALUES (?, ?, ?)", (record.id, record.at, row))
            db.execute("REPLACE INTO caps_1 VALUES (?, ?, ?)", (record.at, record.id, caps))

    def get(self, answer_id: str) -> Record | None:
        found = list(self._select("id = ?", answer_id))
        return found[0] if found else None

    def since(self, start: float) -> Iterator[Record]:
        return self._select("at >= ? ORDER BY at", start)

    def forget_before(self, start: float) -> None:
        if self._path.exists():
            with self._use() as db:
                db.execute("DELETE FROM caps_1 WHERE at < ?", (start,))
                if db.execute("DELETE FROM questions WHERE at < ?", (start,)).rowcount:
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _use(self) -> Iterator[sqlite3.Connection]:
        with self._database.use() as db:
            # Not a migration, since format 1's reader refuses a file with a higher number.
            db.execute(_CAPS_TABLE)
            yield db

    def _select(self, condition: str, value: str | float) -> Iterator[Record]:
        if not self._path.exists():
            return
        query = "SELECT questions.json, caps_1.json FROM questions LEFT JOIN caps_1 USING (at, id)"
        caps_in = cache(lambda caps: orjson.loads(caps or "{}"))  # Few of them differ.
        with self._use() as db:
            for row, caps in db.execute(f"{query} WHERE {condition}", (value,)):
                yield _record(orjson.loads(row), caps_in(caps))


class RedisLog:
    """A key for each record, which expires even if no server is left to sweep, and an index."""

    def __init__(self, url: str) -> None:
        self._redis: Any = connect_redis(url)

    def put(self, record: Record, keep_s: float) -> None:
        pipeline = self._redis.pipeline()
        for key, value in zip(redis_keys(record.id), stored(record), strict=True):
            pipeline.set(key, value, ex=max(1, int(keep_s)))
        pipeline.zadd(REDIS_INDEX, {REDIS_PREFIX + record.id: record.at})
        pipeline.execute()

    def get(self, answer_id: str) -> Record | None:
        row, caps = self._redis.mget(redis_keys(answer_id))
        return _record(orjson.loads(row), orjson.loads(caps or "{}")) if row else None

    def since(self, start: float) -> Iterator[Record]:
        last = ""
        while batch := self._redis.eval(_NEXT_BATCH, 1, REDIS_INDEX, start, last):
            last, rows = batch
            for row, caps in orjson.loads(rows):
                yield _record(row, caps)

    def forget_before(self, start: float) -> None:
        oldest = {"byscore": True, "offset": 0, "num": _BATCH}
        while rows := self._redis.zrange(REDIS_INDEX, "-inf", f"({start}", **oldest):
            keys = [key for row in rows for key in redis_keys(row.removeprefix(REDIS_PREFIX))]
            self._redis.pipeline().delete(*keys).zrem(REDIS_INDEX, *rows).execute()

    def close(self) -> None:
        self._redis.close()


def open_log(home: Home) -> LogStore:
    url = home.settings.redis_url
    return RedisLog(url.get_secret_value()) if url else SqliteLog(home.state_dir / LOG_FILE)


def redis_keys(answer_id: str) -> list[str]:
    return [REDIS_PREFIX + answer_id, _REDIS_CAPS + answer_id]


def stored(record: Record) -> tuple[str, str]:
    """The JSON of the row, and of its caps."""
    row = orjson.loads(orjson.dumps(record))
    caps = {name: row.pop(name) for name in _CAPS}
    return orjson.dumps(row).decode(), orjson.dumps(caps).decode()


def _record(row: dict[str, Any], caps: dict[str, Any]) -> Record:
    # Passing the fields by name takes three times as long.
    return Record(*_IN_ORDER({**_DEFAULTS, **row, **caps}))
