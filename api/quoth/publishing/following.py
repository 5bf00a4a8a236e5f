"""Keeping a server's index in step with a hosted site.

Each refresh is a process of its own, so that it takes neither the answers' interpreter nor, once
it is over, any memory.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quoth.errors import QuothError
from quoth.home import Home
from quoth.indexing.store import live_hosted_index
from quoth.reading.hosted.bounds import Bounds
from quoth.terminal import start_logging

_PYTHON = (sys.executable, "-P", "-m")
_NICENESS = 10
_POLL_S = 0.2

logger = logging.getLogger("quoth")


@contextmanager
def following(home: Home, address: str) -> Iterator[None]:
    """There is an index of the site from the start of this block. Raises QuothError."""
    is_stored = live_hosted_index(home, Bounds.of(address).site_url) is not None
    first = [*_PYTHON, "quoth", "index", address]
    if not is_stored and subprocess.run(first, cwd=home.folder, check=False).returncode:
        raise QuothError("There is nothing to answer from.")
    stopping = threading.Event()
    thread = threading.Thread(
        target=_follow, args=(home, address, stopping, is_stored), daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _follow(home: Home, address: str, stopping: threading.Event, is_due: bool) -> None:
    while is_due or not stopping.wait(60 * home.settings.refresh_minutes):
        is_due = False
        with subprocess.Popen([*_PYTHON, __name__, address], cwd=home.folder) as process:
            while process.poll() is None:
                if stopping.wait(_POLL_S):
                    process.terminate()
                    return


def _refresh_once(address: str) -> None:
    from quoth.publishing.hosted import refresh

    start_logging()
    os.nice(_NICENESS)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        refresh(Home.open(Path.cwd()), address)
    except (QuothError, OSError) as error:
        logger.error("The hosted site was not read again. %s", error)


if __name__ == "__main__":
    _refresh_once(sys.argv[1])
