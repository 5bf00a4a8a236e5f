import asyncio
import sqlite3
import threading

import pytest

from quoth.errors import QuothError, StoreDown
from quoth.storage import Database, Guarded, Outage
from quoth.terminal import Warnings
from tests.support.servers import ThreadServer, until
from tests.support.sites import run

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


def test_a_transaction_keeps_other_writers_out_before_it_has_written(tmp_path, keep):
    with keep(Database(tmp_path / "db", [FIRST])).transaction():
        other = keep(sqlite3.connect(tmp_path / "db", timeout=0))
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("UPDATE t SET a = 2")


@pytest.mark.parametrize(
    ("name", "sound_bytes"),
    [("ledger.sqlite", 0), ("ledger.sqlite", 4096), ("questions.sqlite", 4096)],
)
def test_a_damaged_file_is_named_with_a_remedy_that_works(prepare, keep, caplog, name, sound_bytes):
    folder = prepare()
    first = ThreadServer(folder)
    first.ask()
    first.close()
    file = folder / ".quoth" / name
    file.write_bytes(file.read_bytes()[:sound_bytes].ljust(file.stat().st_size, b"x"))

    second = keep(ThreadServer(folder))
    assert second.ask().end["grounded"]
    until(lambda: "unavailable" in caplog.text)
    second.close()
    for message in (caplog.text, run(folder, "report", ok=False).stderr):
        assert f"{file} is damaged" in message and "move the file away" in message
        assert "can be written" not in message

    file.unlink()
    assert keep(ThreadServer(folder)).ask().end["mode"] == "claude"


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
