"""Where the question log is kept: SQLite, or Redis. Both keep rows, and their lists by day."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import json

from quoth.home import Home
from quoth.log.lists import EVERY_ROW, lists_of
from quoth.log.migrations import (
    REDIS_INDEX,
    REDIS_LISTS,
    REDIS_PREFIX,
    REDIS_UNLISTED,
    SQLITE_MIGRATIONS,
    migrate_redis,
)
from quoth.log.record import Record
from quoth.storage import Database, connect_redis

LOG_FILE = "questions.sqlite"
DAY_S = 86400
_BATCH = 250
_decode_row = json.Decoder(Record).decode
_decode_rows = json.Decoder(list[Record]).decode
# From one time towards another, with the time that it reached. Rows of one moment stay together.
# One reply holds them all, since the client spends more on parsing a reply than on its JSON.
_BATCH_OF_ROWS = f"""
local first, last = ARGV[1], ARGV[2]
local edge = redis.call(
  'ZRANGE', KEYS[1], first, last, 'WITHSCORES', 'LIMIT', {_BATCH - 1}, 1, unpack(ARGV, 3))[2]
local found = {{}}
for _, key in ipairs(redis.call('ZRANGE', KEYS[1], first, edge or last, unpack(ARGV, 3))) do
  found[#found + 1] = redis.call('GET', key) or nil
end
return {{'[' .. table.concat(found, ',') .. ']', edge or false}}
"""
_COUNT_BY_DAY = f"""
local counts = {{}}
for day = tonumber(ARGV[4]), tonumber(ARGV[5]) do
  local count = redis.call('ZCOUNT', '{REDIS_LISTS}' .. day .. ':' .. ARGV[1], ARGV[2], ARGV[3])
  if count > 0 then counts[#counts + 1] = {{day, count}} end
end
return counts
"""
# Times go as strings, which Lua would round.
_RELIST = """
for _, entry in ipairs(cjson.decode(ARGV[1])) do
  local list, row, at, keep_s = unpack(entry)
  if at then
    redis.call('ZADD', list, at, row)
    redis.call('EXPIRE', list, keep_s)
  else
    redis.call('ZREM', list, row)
  end
end
"""


class Entry(NamedTuple):
    """A row's place in one list."""

    day: int  # Since 1970.
    name: str
    at: float
    id: str


class LogStore(ABC):
    """A span of time includes both its ends."""

    def put(self, record: Record, keep_s: float) -> None:
        before, after = entries_of(filter(None, [self.get(record.id)])), entries_of([record])
        self.write(record.at - keep_s, [record], added=after - before, removed=before - after)

    def delete(self, records: list[Record]) -> None:
        self.write(0, deleted=[record.id for record in records], removed=entries_of(records))

    def list_earlier_rows(self, start: float) -> bool:
        """List a few of the rows that were written before there were lists. False if none are left.

        It is safe to repeat, so workers may do it together, and be killed half way.
        """
        if not (until := self.unlisted_until()):
            return False
        with closing(self.newest(EVERY_ROW, start, until)) as rows:
            batch = whole_moments(rows, _BATCH)
        self.write(start, added=entries_of(batch))
        self._set_unlisted_until(math.nextafter(batch[-1].at, 0) if batch else 0)
        return bool(batch)

    @abstractmethod
    def write(
        self,
        start: float,
        records: Sequence[Record] = (),
        deleted: Sequence[str] = (),
        added: Iterable[Entry] = (),
        removed: Iterable[Entry] = (),
    ) -> None:
        """In one step. What is written may expire once it is as old as `start` is now."""

    @abstractmethod
    def get(self, answer_id: str) -> Record | None: ...

    @abstractmethod
    def since(self, start: float) -> Iterator[Record]:
        """Oldest first, with only a few in memory at a time."""

    @abstractmethod
    def newest(self, name: str, start: float, end: float) -> Generator[Record]:
        """A list's rows, newest first, read as they are needed."""

    @abstractmethod
    def counts(self, name: str, start: float, end: float) -> dict[int, int]:
        """A list's length, by days since 1970."""

    @abstractmethod
    def unlisted_until(self) -> float:
        """Rows up to this time may be in no list yet. 0 once all are listed."""

    @abstractmethod
    def _set_unlisted_until(self, at: float) -> None: ...

    @abstractmethod
    def forget_before(self, start: float) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class SqliteLog(LogStore):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = Database(path, SQLITE_MIGRATIONS)

    def write(
        self,
        start: float,
        records: Sequence[Record] = (),
        deleted: Sequence[str] = (),
        added: Iterable[Entry] = (),
        removed: Iterable[Entry] = (),
    ) -> None:
        rows = [(record.id, record.at, json.encode(record).decode()) for record in records]
        with self._database.transaction() as db:
            db.executemany("REPLACE INTO questions VALUES (?, ?, ?)", rows)
            db.executemany("DELETE FROM questions WHERE id = ?", [(each,) for each in deleted])
            db.executemany("REPLACE INTO lists VALUES (?, ?, ?, ?)", sorted(added))
            db.executemany("DELETE FROM lists WHERE (day, name, at, id) = (?, ?, ?, ?)", removed)
        if deleted:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def get(self, answer_id: str) -> Record | None:
        found = list(self._records("questions WHERE id = ?", answer_id))
        return found[0] if found else None

    def since(self, start: float) -> Iterator[Record]:
        # One long read would hold up every checkpoint, for as long as a download takes.
        query = f"""SELECT at, rowid, json FROM questions WHERE at >= ?1 AND (at > ?1 OR rowid > ?2)
            ORDER BY at, rowid LIMIT {_BATCH}"""
        last = 0
        while rows := list(self._select(query, start, last)):
            start, last, _ = rows[-1]
            yield from (_decode_row(row) for _, _, row in rows)

    def newest(self, name: str, start: float, end: float) -> Generator[Record]:
        if name == EVERY_ROW:
            return self._records("questions WHERE at BETWEEN ? AND ? ORDER BY at DESC", start, end)
        rows = f"""lists CROSS JOIN questions USING (id) WHERE {_in_list(start, end)}
            ORDER BY day DESC, lists.at DESC"""
        return self._records(rows, name, start, end)

    def counts(self, name: str, start: float, end: float) -> dict[int, int]:
        query = f"SELECT day, count(*) FROM lists WHERE {_in_list(start, end)} GROUP BY day"
        return dict(self._select(query, name, start, end))

    def unlisted_until(self) -> float:
        return sum(at for (at,) in self._select("SELECT until FROM unlisted"))

    def _set_unlisted_until(self, at: float) -> None:
        with self._database.use() as db:
            db.execute("UPDATE unlisted SET until = min(until, ?)", (at,))

    def forget_before(self, start: float) -> None:
        if self._path.exists():
            with self._database.use() as db:
                if db.execute("DELETE FROM questions WHERE at < ?", (start,)).rowcount:
                    db.execute("DELETE FROM lists WHERE day <= ? AND at < ?", (_day(start), start))
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()

    def _records(self, rows: str, *values: str | float) -> Generator[Record]:
        for (row,) in self._select(f"SELECT json FROM {rows}", *values):
            yield _decode_row(row)

    def _select(self, query: str, *values: str | float) -> Iterator[Any]:
        if self._path.exists():
            with self._database.use() as db:
                yield from db.execute(query, values)


class RedisLog(LogStore):
    """A key for each row and each day of a list. They expire even if no server is left to sweep."""

    def __init__(self, url: str) -> None:
        self._client: Any = connect_redis(url)

    @cached_property
    def _redis(self) -> Any:
        """Migrated on first use, since Redis may be down at the start."""
        migrate_redis(self._client)
        return self._client

    def write(
        self,
        start: float,
        records: Sequence[Record] = (),
        deleted: Sequence[str] = (),
        added: Iterable[Entry] = (),
        removed: Iterable[Entry] = (),
    ) -> None:
        pipeline = self._redis.pipeline()
        for record in records:
            key = REDIS_PREFIX + record.id
            pipeline.set(key, json.encode(record), ex=max(1, round(record.at - start)))
            pipeline.zadd(REDIS_INDEX, {key: record.at})
        for key in (REDIS_PREFIX + each for each in deleted):
            pipeline.delete(key).zrem(REDIS_INDEX, key)
        changes = [[_list_key(each.day, each.name), REDIS_PREFIX + each.id] for each in removed]
        for day, name, at, row_id in added:
            keep_s = max(1, round((day + 1) * DAY_S - start))
            changes.append([_list_key(day, name), REDIS_PREFIX + row_id, repr(at), str(keep_s)])
        pipeline.eval(_RELIST, 0, json.encode(changes)).execute()

    def get(self, answer_id: str) -> Record | None:
        row = self._redis.get(REDIS_PREFIX + answer_id)
        return _decode_row(row) if row else None

    def since(self, start: float) -> Iterator[Record]:
        return self._rows(REDIS_INDEX, start, "+inf")

    def newest(self, name: str, start: float, end: float) -> Generator[Record]:
        if name == EVERY_ROW:
            keys = [REDIS_INDEX]
        else:
            keys = [_list_key(day, name) for day in reversed(self.counts(name, start, end))]
        for key in keys:
            yield from self._rows(key, end, start, "REV")

    def counts(self, name: str, start: float, end: float) -> dict[int, int]:
        return dict(self._redis.eval(_COUNT_BY_DAY, 0, name, start, end, _day(start), _day(end)))

    def unlisted_until(self) -> float:
        return float(self._redis.get(REDIS_UNLISTED) or 0)

    def _set_unlisted_until(self, at: float) -> None:
        self._redis.set(REDIS_UNLISTED, at)

    def forget_before(self, start: float) -> None:
        oldest = {"byscore": True, "offset": 0, "num": _BATCH}
        while keys := self._redis.zrange(REDIS_INDEX, "-inf", f"({start}", **oldest):
            # Rows are still there if log_days has been lowered, and their lists would outlast them.
            self.delete([_decode_row(row) for row in self._redis.mget(keys) if row])
            self._redis.zrem(REDIS_INDEX, *keys)

    def close(self) -> None:
        self._client.close()

    def _rows(self, key: str, first: float | str, last: float | str, *way: str) -> Iterator[Record]:
        while True:
            rows, edge = self._redis.eval(_BATCH_OF_ROWS, 1, key, first, last, "BYSCORE", *way)
            yield from _decode_rows(rows)
            if not edge:
                return
            first = f"({edge}"


def open_log(home: Home) -> LogStore:
    url = home.settings.redis_url
    return RedisLog(url.get_secret_value()) if url else SqliteLog(home.state_dir / LOG_FILE)


def place_of(home: Home) -> str:
    """Redis is not named by its address, which may hold a password."""
    return "Redis (redis_url)" if home.settings.redis_url else str(home.state_dir / LOG_FILE)


def whole_moments(records: Iterable[Record], least: int) -> list[Record]:
    """The first rows. Those of one moment stay together, so that a time says where to go on."""
    taken: list[Record] = []
    for _, moment in groupby(records, lambda record: record.at):
        taken += moment
        if len(taken) >= least:
            break
    return taken


def entries_of(records: Iterable[Record]) -> set[Entry]:
    return {Entry(_day(r.at), name, r.at, r.id) for r in records for name in lists_of(r)}


def _day(at: float) -> int:
    return int(at // DAY_S)


def _in_list(start: float, end: float) -> str:
    """Naming each day lets SQLite go straight to that day's part of the list."""
    days = ", ".join(map(str, range(_day(start), _day(end) + 1)))
    return f"day IN ({days}) AND name = ? AND lists.at BETWEEN ? AND ?"


def _list_key(day: int, name: str) -> str:
    return f"{REDIS_LISTS}{day}:{name}"
