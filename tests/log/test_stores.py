import sqlite3
from contextlib import closing
from dataclasses import replace

import orjson
from redis import Redis

from quoth.home import Home
from quoth.log.record import Record
from quoth.log.stores import LOG_FILE, REDIS_PREFIX, open_log
from tests.support.sites import configure

CAPS = {"limit": "daily_answers", "daily_budget_usd": 2.0, "daily_answers": 9}
RECORD = Record("a", 5, "Which port?", "", "grounded", "quotes", "budget", [], 0, 1, 2, **CAPS)


def opened(folder, store):
    configure(folder, **store)
    return closing(open_log(Home.open(folder)))


def test_a_row_stays_in_the_format_that_an_older_server_reads(tmp_path, store, keep):
    with opened(tmp_path, store) as log:
        log.put(RECORD, 60)
        assert log.get("a") == RECORD
    if store:
        row = keep(Redis.from_url(store["redis_url"])).get(f"{REDIS_PREFIX}a")
    else:
        db = keep(sqlite3.connect(tmp_path / ".quoth" / LOG_FILE))
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        (row,) = db.execute("SELECT json FROM questions").fetchone()
    assert " ".join(orjson.loads(row)) == (
        "id at question page outcome mode reason cited cost_microusd first_text_ms total_ms "
        "helpful note stands_alone"
    )


def test_rows_of_one_moment_are_each_read_once_while_a_server_sweeps(tmp_path, store):
    records = [replace(RECORD, id=f"{n:04}", at=n // 1100) for n in range(2300)]
    with opened(tmp_path, store) as log:
        for record in records:
            log.put(record, 60)
        assert list(log.since(0)) == records
        assert list(log.since(1)) == records[1100:]
        if store:
            reading = log.since(0)
            next(reading)
            log.forget_before(1)
            assert list(reading) == records[1:250] + records[1100:]
