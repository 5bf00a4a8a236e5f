import multiprocessing
import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth.pages.model import Skipped
from quoth.reading import workers
from quoth.reading.reader import Entry
from quoth.reading.records import Recorder
from tests.support.sites import page

HEAD = '<link rel="stylesheet" href="a.css"><link rel="stylesheet" href="missing.css">'
FILES = {
    f"{n}.html": page(f"Page {n}", f'<p>Cup {n} is full.</p><p class="x">Not.</p>', head=HEAD)
    for n in range(9)
} | {"a.css": ".x { display: none }"}
ENTRIES = [Entry(f"{n}.html", f"{n}.html") for n in range(10)]

STALLED = """
import time
from quoth.reading import workers
from quoth.reading.reader import Entry
workers._cores = lambda: 2
entries = [Entry(f"{n}.html", "") for n in range(2 * workers.PAGES_PER_WORKER)]
with workers.recording(lambda path: b"<p>Tea.</p>", entries, "", "") as recorded:
    next(recorded)
    print("reading", flush=True)
    time.sleep(60)
"""


def source(path):
    if path not in FILES:
        raise Skipped("not a file")
    return FILES[path].encode()


def alone():
    recorder = Recorder(source, "", "")
    return {entry.path: recorder.record(entry) for entry in ENTRIES}


def together(kill=0):
    before = set(multiprocessing.active_children())
    with workers.recording(source, ENTRIES, "", "") as recorded:
        started = list(set(multiprocessing.active_children()) - before)
        assert len(started) == 2
        for process in started[:kill]:
            process.kill()
        found = {entry.path: record for entry, record in recorded}
    assert not any(process.is_alive() for process in started)
    return found


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(workers, "PAGES_PER_WORKER", 1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)


@pytest.mark.parametrize("kill", [0, 1, 2])
def test_workers_read_as_one_process_does_even_if_they_die(two_workers, kill):
    assert together(kill) == alone()


def test_workers_can_be_started_beside_threads(two_workers):
    with ThreadPoolExecutor() as threads:
        assert threads.submit(together).result() == alone()


def test_a_small_site_starts_no_process():
    before = multiprocessing.active_children()
    with workers.recording(source, ENTRIES, "", ""):
        assert multiprocessing.active_children() == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_parent(how):
    with subprocess.Popen([sys.executable, "-c", STALLED], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"reading\n"
        parent.send_signal(how)
        # The workers hold this pipe too, so it ends only when the last of them has.
        assert select.select([parent.stdout], [], [], 30)[0]
        assert os.read(parent.stdout.fileno(), 1) == b""
