"""Work on many pages, spread over the cores, where no one page can hold up the rest.

A parser or a selector in C is deaf to Python's signals, so the kernel ends a worker whose time is
up. That time is the worker's own CPU, which does not depend on how busy the machine is.
"""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from quoth.collector import collect_seldom
from quoth.errors import QuothError

T = TypeVar("T")

# Each worker warms its own memos, which fewer jobs would not repay.
JOBS_PER_WORKER = 50
_MOST_WORKERS = 8
_LONGEST_JOB_S = 600


@dataclass(frozen=True)
class Ended:
    """Stands for the result of a job that ended its worker."""

    status: int | None

    @property
    def is_late(self) -> bool:
        return self.status == -signal.SIGPROF

    def error(self, job: str) -> QuothError:
        return QuothError(
            f"A worker ended with status {self.status} on {job}. Check the machine's free memory, "
            'and that a script with threads does its work under `if __name__ == "__main__":`.'
        )


def allow(cpu_s: float) -> None:
    """Let the job go on for this long from now. Only a worker may call this."""
    signal.setitimer(signal.ITIMER_PROF, cpu_s)


def extend(cpu_s: float) -> None:
    allow(signal.getitimer(signal.ITIMER_PROF)[0] + cpu_s)


def count_for(jobs: Sized) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, _MOST_WORKERS, len(jobs) // JOBS_PER_WORKER))


@contextmanager
def results(work: Callable[[T], bytes], jobs: Sequence[T]) -> Iterator[Iterator[bytes | Ended]]:
    """Each job's result, in order. The work and its jobs must be picklable, and it may raise.

    Enter this before starting a thread, such as a progress bar's: workers then start much sooner.
    """
    crew, count = _Crew(work, jobs), count_for(jobs)
    try:
        for first in range(count):
            crew.start(deque(range(first, len(jobs), count)))
        yield map(crew.result, range(len(jobs)))
    finally:
        for pipe in list(crew.workers):
            crew.stop(pipe)


class _Crew:
    def __init__(self, work: Callable[[T], bytes], jobs: Sequence[T]) -> None:
        self._work, self._jobs = work, jobs
        self._done: dict[int, bytes | Ended] = {}
        # Each with the numbers of the jobs that it has yet to answer.
        self.workers: dict[Connection, tuple[BaseProcess, deque[int]]] = {}

    def start(self, numbers: deque[int]) -> None:
        if not numbers:
            return
        # A fork needs no imports, but would inherit any lock that another thread holds.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context = get_context("fork") if can_fork else get_context("forkserver")
        context.set_forkserver_preload([type(self._work).__module__])
        ours, theirs = context.Pipe(duplex=False)
        inherited = [*self.workers, ours] if can_fork else []
        arguments = (self._work, [self._jobs[number] for number in numbers], theirs, inherited)
        with theirs:
            process = context.Process(target=_work, args=arguments, daemon=True)
            process.start()
        self.workers[ours] = process, numbers

    def stop(self, pipe: Connection) -> None:
        process, _ = self.workers.pop(pipe)
        process.kill()
        process.join()
        pipe.close()

    def result(self, number: int) -> bytes | Ended:
        while number not in self._done:
            for pipe in self.workers.keys() & wait(list(self.workers)):
                self._receive(pipe)
        return self._done.pop(number)

    def _receive(self, pipe: Connection) -> None:
        process, numbers = self.workers[pipe]
        try:
            result = pipe.recv()
        except (EOFError, OSError):
            process.join()
            result = Ended(process.exitcode)
        if isinstance(result, Exception):
            raise result
        self._done[numbers.popleft()] = result
        if isinstance(result, Ended) or not numbers:
            self.stop(pipe)
            self.start(numbers)


def _work(
    work: Callable[[Any], bytes], jobs: list[Any], pipe: Connection, inherited: list[Connection]
) -> None:
    for other in inherited:  # Then a send fails once the parent is gone, however it died.
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # A tree is freed only by the collector, which then need not visit what the parent made.
    gc.freeze()
    collect_seldom()
    with suppress(BrokenPipeError):
        for job in jobs:
            allow(_LONGEST_JOB_S)
            try:
                result: bytes | Exception = work(job)
            except Exception as error:
                result = error
            pipe.send(result)
