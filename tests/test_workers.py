import multiprocessing
import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth import workers

JOBS = [str(number) for number in range(3 * workers.JOBS_PER_WORKER)]
STALLED = """
import time
from quoth import workers
with workers.results(bytes, [10**6] * 200) as results:
    next(results)
    print("working", flush=True)
    time.sleep(60)
"""
SOME_ENDLESS = """
from quoth import workers
def work(job):
    workers.allow(0.05)
    while job % 40 == 7:
        pass
    return b"done"
with workers.results(work, range(120)) as results:
    print([job for job, each in enumerate(results) if each != b"done" and each.is_late])
"""


def run(work=str.encode, jobs=JOBS):
    with workers.results(work, jobs) as results:
        return list(results)


def test_results_come_in_order_with_or_without_threads():
    before = multiprocessing.active_children()
    with ThreadPoolExecutor() as threads:
        assert threads.submit(run).result() == run() == [job.encode() for job in JOBS]
    assert multiprocessing.active_children() == before


def test_only_a_job_that_runs_out_of_time_is_lost():
    assert subprocess.check_output([sys.executable, "-c", SOME_ENDLESS]) == b"[7, 47, 87]\n"


def test_what_the_work_raises_is_raised():
    with pytest.raises(ValueError, match="non-hexadecimal"):
        run(bytes.fromhex, ["00", "no"])


def test_a_worker_that_dies_is_not_taken_for_a_slow_page():
    ended = run(os._exit, [3, 4])
    assert [(each.status, each.is_late) for each in ended] == [(3, False), (4, False)]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_parent(how):
    with subprocess.Popen([sys.executable, "-c", STALLED], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"working\n"
        parent.send_signal(how)
        # The workers hold this pipe too, so it ends only when the last of them has.
        assert select.select([parent.stdout], [], [], 30)[0]
        assert os.read(parent.stdout.fileno(), 1) == b""
