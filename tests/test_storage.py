import asyncio
import threading

import pytest

from quoth.errors import QuothError, StoreDown
from quoth.storage import Database, Guarded, Outage
from quoth.terminal import Warnings

FIRST = ["CREATE TABLE t (a)", "INSERT INTO t VALUES (1)"]
SECOND = ["ALTER TABLE t ADD b DEFAULT 2"]


def test_a_private_file_is_migrated_and_a_newer_one_refused(tmp_path, keep):
    path = tmp_path / "state" / "db"
    assert keep(Database(path, [FIRST])).connection.execute("SELECT * FROM t").fetchall() == [(1,)]
    rows = keep(Database(path, [FIRST, SECOND])).connection.execute("SELECT * FROM t").fetchall()
    assert rows == [(1, 2)]
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(QuothError, match="newer Quoth"):
        Database(path, [FIRST]).connection  # noqa: B018


def test_a_store_that_hangs_past_its_own_timeouts_is_given_up_on(keep, caplog):
    release = threading.Event()
    guarded = keep(Guarded(Database(None, []), Outage("The disk", "Look.", 0.05), Warnings()))

    async def calls():
        waiting = [guarded.run(lambda _: release.wait()) for _ in range(5)]
        return await asyncio.gather(*waiting, return_exceptions=True)

    results = asyncio.run(calls())
    release.set()
    assert [type(result) for result in results] == [StoreDown] * 5
    assert caplog.text.count("The disk is unavailable") == 1
