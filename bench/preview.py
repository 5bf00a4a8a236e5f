"""How long an owner waits for a saved page under `quoth serve --watch`."""

import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import psutil

from bench.rounds import ROUNDS, median_and_range
from bench.sites import Sites
from quoth.home import Home
from tests.support.servers import ProcessServer, until

_ARCHIVE = "sites/fullstackpython/content.tar.gz"
_POST = "content/posts/160508-full-stack-python-blog.markdown"
_POST_URL = "/articles/full-stack-python-blog/"
_LONGEST_BUILD_S = 600


def preview(sites: Sites) -> Iterator[str]:
    """On Full Stack Python's Markdown, in a site that `quoth init` made."""
    folders = [sites.data, sites.data.parent] if sites.data else []
    archive = next((folder / _ARCHIVE for folder in folders if (folder / _ARCHIVE).exists()), None)
    if archive is None:
        yield f"skipped, as there is no {_ARCHIVE} in DATA or beside it"
        return
    with TemporaryDirectory() as temporary:
        home = _site(archive, Path(temporary, "site"))
        with closing(ProcessServer(home, "--watch")) as server:
            saves = [_save(server, f"Saved {n} times.") for n in range(ROUNDS)]
    wait_s, cpu_s = (median_and_range(each, 1) for each in zip(*saves, strict=True))
    yield f"{wait_s} s from a save to the new page and its index, and {cpu_s} s of CPU"


def _site(archive: Path, home: Path) -> Path:
    run([sys.executable, "-m", "quoth", "init", home], check=True, capture_output=True)
    with tarfile.open(archive) as packed:
        packed.extractall(home, filter="data")
    return home


def _save(server: ProcessServer, sentence: str) -> tuple[float, float]:
    """The seconds until the sentence is served, and its build's CPU."""
    process, home = psutil.Process(server.process.pid), Home.open(server.folder)

    def builds_cpu_s() -> float:
        ended = (each.cpu_times() for each in process.children())
        return float(sum(times.children_user + times.children_system for times in ended))

    index, cpu_s, started = home.current_index(), builds_cpu_s(), time.perf_counter()
    with (server.folder / _POST).open("a") as post:
        post.write(f"\n\n{sentence}\n")
    until(lambda: home.current_index() != index, _LONGEST_BUILD_S)
    assert sentence in server.http.get(_POST_URL).text
    wait_s = time.perf_counter() - started
    # A process's time counts as its parent's only once it has ended.
    until(lambda: builds_cpu_s() > cpu_s)
    return wait_s, builds_cpu_s() - cpu_s
