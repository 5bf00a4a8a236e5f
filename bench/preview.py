"""How long an owner waits for a saved page under `quoth serve --watch`."""

import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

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
            waits = [_seconds_after_save(server, f"Saved {n} times.") for n in range(ROUNDS)]
    yield f"{median_and_range(waits, 1)} s from a save until the new page and its index are served"


def _site(archive: Path, home: Path) -> Path:
    run([sys.executable, "-m", "quoth", "init", home], check=True, capture_output=True)
    with tarfile.open(archive) as packed:
        packed.extractall(home, filter="data")
    return home


def _seconds_after_save(server: ProcessServer, sentence: str) -> float:
    home = Home.open(server.folder)
    before, started = home.current_index(), time.perf_counter()
    with (server.folder / _POST).open("a") as post:
        post.write(f"\n\n{sentence}\n")
    until(lambda: home.current_index() != before, _LONGEST_BUILD_S)
    assert sentence in server.http.get(_POST_URL).text
    return time.perf_counter() - started
