"""Reading many pages on all cores.

Workers ask this process for each file, since a source may be a database that only it can use.
Each has one pipe and ends when that closes, so none outlives this process, however it dies.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from quoth.pages.model import Skipped, collector_paused
from quoth.reading.reader import Entry
from quoth.reading.records import Recorder
from quoth.reading.stylesheets import Source

# Each worker parses the stylesheets again and warms its own memos, which fewer would not repay.
PAGES_PER_WORKER = 100
_MOST_WORKERS = 8

Recorded = Iterator[tuple[Entry, bytes]]


@contextmanager
def recording(
    source: Source, entries: list[Entry], site_url: str, selector: str
) -> Iterator[Recorded]:
    """Each entry with its record, in no fixed order."""
    count = min(_cores(), _MOST_WORKERS, len(entries) // PAGES_PER_WORKER)
    workers: dict[Connection, BaseProcess] = {}
    try:
        for _ in range(count if count > 1 else 0):
            _start(workers, site_url, selector)
        yield _records(source, entries, list(workers), Recorder(source, site_url, selector))
    finally:
        for pipe, process in workers.items():
            pipe.close()
            process.kill()
            process.join()


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(workers: dict[Connection, BaseProcess], site_url: str, selector: str) -> None:
    # A fork needs no imports, but would inherit any lock that another thread holds.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = get_context("fork") if can_fork else get_context("spawn")
    ours, theirs = context.Pipe()
    inherited = [*workers, ours] if can_fork else []
    process = context.Process(
        target=_work, args=(theirs, inherited, site_url, selector), daemon=True
    )
    with theirs, suppress(OSError):  # At the limit of processes, fewer will do.
        process.start()
        workers[ours] = process


def _records(
    source: Source, entries: list[Entry], idle: list[Connection], recorder: Recorder
) -> Recorded:
    waiting, left_over = entries[::-1], []
    busy: dict[Connection, Entry] = {}

    def assign(pipe: Connection) -> None:
        if waiting:
            busy[pipe] = entry = waiting.pop()
            _tell(pipe, (entry, _fetch(source, entry.path)))

    for pipe in idle:
        assign(pipe)
    while busy:
        ready = wait(list(busy))
        for pipe in [pipe for pipe in busy if pipe in ready]:
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                left_over.append(busy.pop(pipe))
                continue
            if isinstance(message, str):
                _tell(pipe, _fetch(source, message))
            else:
                entry = busy.pop(pipe)
                assign(pipe)
                yield entry, message
    # If it was the page that stopped a worker, its error is raised here.
    for entry in left_over + waiting[::-1]:
        yield entry, recorder.record(entry)


def _fetch(source: Source, path: str) -> bytes | Skipped:
    try:
        return source(path)
    except Skipped as reason:
        return reason


def _tell(pipe: Connection, message: object) -> None:
    with suppress(OSError):  # A worker's death is noticed when its answer is due.
        pipe.send(message)


def _work(pipe: Connection, inherited: list[Connection], site_url: str, selector: str) -> None:
    for other in inherited:
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    at_hand: dict[str, bytes | Skipped] = {}

    def source(path: str) -> bytes:
        if path not in at_hand:
            pipe.send(path)
            at_hand[path] = pipe.recv()
        content = at_hand.pop(path)
        if isinstance(content, Skipped):
            raise content
        return content

    recorder = Recorder(source, site_url, selector)
    with collector_paused(), suppress(Exception):  # The parent reads whatever is left.
        while True:
            entry, html = pipe.recv()
            at_hand[entry.path] = html
            pipe.send(recorder.record(entry))
