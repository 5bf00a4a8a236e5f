import json
import random
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace

import pytest
from redis import Redis

from quoth.errors import QuothError
from quoth.home import Home
from quoth.log.lists import EVERY_ROW, lists_of
from quoth.log.migrations import REDIS_FORMAT, REDIS_INDEX, REDIS_PREFIX, SQLITE_MIGRATIONS
from quoth.log.record import Record
from quoth.log.stores import DAY_S, LOG_FILE, open_log
from quoth.storage import Database
from tests.support.sites import configure

CAPS = {"limit": "daily_answers", "daily_budget_usd": 2.0, "daily_answers": 9}
RECORD = Record("a", 5, "Which port?", "", "grounded", "quotes", "budget", [], 0, 1, 2, **CAPS)


def opened(folder, store):
    configure(folder, **store)
    return closing(open_log(Home.open(folder)))


def write_format_1(folder, store, keep, records):
    """Odd rows have their caps beside them, and even ones are from before caps were kept."""
    rows = {record.id: asdict(record) for record in records}
    caps = {id: json.dumps({name: row.pop(name) for name in CAPS}) for id, row in rows.items()}
    caps = {id: caps[id] for id in list(caps)[1::2]}
    if store:
        pipeline = keep(Redis.from_url(store["redis_url"])).pipeline()
        for id, row in rows.items():
            pipeline.set(REDIS_PREFIX + id, json.dumps(row), ex=600)
            pipeline.zadd(REDIS_INDEX, {REDIS_PREFIX + id: row["at"]})
        for id, each in caps.items():
            pipeline.set(f"quoth:caps:1:{id}", each, ex=600)
        pipeline.zadd(REDIS_INDEX, {f"{REDIS_PREFIX}expired": 0}).execute()
        return
    with keep(Database(folder / ".quoth" / LOG_FILE, SQLITE_MIGRATIONS[:1])).transaction() as db:
        db.execute("CREATE TABLE caps_1 (at REAL, id TEXT, json TEXT, PRIMARY KEY (at, id))")
        for id, row in rows.items():
            db.execute("INSERT INTO questions VALUES (?, ?, ?)", (id, row["at"], json.dumps(row)))
        for id, each in caps.items():
            db.execute("INSERT INTO caps_1 VALUES (?, ?, ?)", (rows[id]["at"], id, each))


def test_workers_that_start_together_migrate_every_row_and_leave_one_format(tmp_path, store, keep):
    uncapped = replace(RECORD, limit="", daily_budget_usd=None, daily_answers=None)
    records = [
        replace(RECORD if n % 2 else uncapped, id=f"{n:04}", at=n + 0.1, note='"é\0😀')
        for n in range(700)
    ]
    write_format_1(tmp_path, store, keep, records)
    configure(tmp_path, **store)
    logs = [keep(open_log(Home.open(tmp_path))) for _ in range(3)]
    with ThreadPoolExecutor() as workers:
        assert list(workers.map(lambda log: list(log.since(0)), logs)) == [records] * 3
    if store:
        redis = keep(Redis.from_url(store["redis_url"]))
        assert redis.keys("quoth:caps:*") == [] and 0 < redis.ttl(f"{REDIS_PREFIX}0001") <= 600
        assert int(redis.get(REDIS_FORMAT)) == len(SQLITE_MIGRATIONS)
    else:
        db = keep(sqlite3.connect(tmp_path / ".quoth" / LOG_FILE))
        tables = db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'caps%'")
        assert tables.fetchall() == []


def test_a_log_in_a_later_format_is_refused(tmp_path, store, keep):
    with opened(tmp_path, store) as log:
        log.put(RECORD, 60)
        assert log.get("a") == RECORD
    if store:
        keep(Redis.from_url(store["redis_url"])).set(REDIS_FORMAT, 99)
    else:
        keep(sqlite3.connect(tmp_path / ".quoth" / LOG_FILE)).execute("PRAGMA user_version = 99")
    with opened(tmp_path, store) as log, pytest.raises(QuothError, match="newer Quoth"):
        log.put(RECORD, 60)


def test_rows_of_one_moment_are_each_read_once_while_a_server_sweeps(tmp_path, store):
    records = [replace(RECORD, id=f"{n:04}", at=min(n // 100, 5)) for n in range(900)]
    with opened(tmp_path, store) as log:
        for record in records:
            log.put(record, 60)
        assert list(log.since(0)) == records
        assert list(log.since(5)) == records[500:]
        if store:
            reading = log.since(0)
            next(reading)
            log.forget_before(5)
            assert list(reading) == records[1:300] + records[500:]


def test_rows_from_before_there_were_lists_are_listed_a_few_at_a_time(tmp_path, store, keep):
    records = [replace(RECORD, id=f"{n:04}", at=1 + n // 7, helpful=n % 3 > 0) for n in range(700)]
    write_format_1(tmp_path, store, keep, records)
    with opened(tmp_path, store) as log:
        assert log.counts("asked", 0, 200) == {} and log.list_earlier_rows(0)
        assert 0 < log.counts("asked", 0, 200)[0] < 700
        while log.list_earlier_rows(0):
            pass
        assert log.counts("asked", 0, 200) == {0: 700} and not log.unlisted_until()
        down = [record.id for record in log.newest("voted_down", 0, 200)]
        assert down == [record.id for record in reversed(records) if not record.helpful]


def test_lists_agree_with_the_rows_through_votes_deletions_and_sweeps(tmp_path, store):
    chance, rows, end = random.Random(0), {}, 5 * DAY_S
    with opened(tmp_path, store) as log:
        for _ in range(600):
            number = chance.randrange(200)
            row = replace(RECORD, id=str(number), at=number * end / 200 + 0.123456789)
            if chance.random() < 0.1 and row.id in rows:
                log.delete([rows.pop(row.id)])
            else:
                rows[row.id] = replace(row, helpful=chance.choice([None, True, False]))
                log.put(rows[row.id], end)
        log.forget_before(1.5 * DAY_S)
        kept = sorted((r for r in rows.values() if r.at > 1.5 * DAY_S), key=lambda r: -r.at)
        assert list(log.newest(EVERY_ROW, 0, end)) == kept
        for name in ("asked", "voted_up", "voted_down"):
            listed = [row for row in kept if name in lists_of(row)]
            assert list(log.newest(name, 0, end)) == listed
            assert list(log.newest(name, listed[5].at, listed[2].at)) == listed[2:6]
            assert log.counts(name, 0, end) == Counter(row.at // DAY_S for row in listed)
    if store:
        with Redis.from_url(store["redis_url"]) as redis:
            assert all(0 < redis.ttl(key) <= end + DAY_S for key in redis.keys("quoth:log:list:*"))
