"""Building again whenever a source is saved."""

import logging
import multiprocessing
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import watchfiles

from quoth.errors import QuothError
from quoth.home import PELICAN_CONFIG, WATCHING_VARIABLE, Home
from quoth.indexing.store import Store
from quoth.publishing.extras import has_ask_page
from quoth.publishing.pelican.build import read_config
from quoth.publishing.pelican.converted import CONVERTED
from quoth.settings import SETTINGS_FILE

CommandLine = Callable[[list[str]], None]

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class _Plan:
    command: list[str]
    sources: list[Path]
    written: list[Path]
    quiet_ms: int  # How long after the last change the build starts.


@contextmanager
def rebuilding(home: Home, command_line: CommandLine) -> Iterator[None]:
    """Build now, and on each save while the block runs. A failed build changes nothing.

    The block starts only once there is a site to serve.
    """
    plan, stop = _plan(home), threading.Event()
    saves = _saves(home, plan, stop)
    # Pelican and its plugins keep state, and may crash, so each build has a process of its own.
    # It is forked from one that has done the imports.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([command_line.__module__, __name__])

    def rebuild() -> None:
        build = processes.Process(target=_build, args=(command_line, plan.command))
        build.start()
        build.join()
        if not _has_index(home):
            logger.warning("There is no site to serve yet. Save again to build it.")
        elif build.exitcode:
            logger.warning("The site stays as it was. Save again to rebuild it.")

    def follow() -> None:
        for _ in filter(None, saves):
            rebuild()

    try:
        next(saves)  # From here on no save is missed.
    except OSError as error:
        remedy = "Set WATCHFILES_FORCE_POLLING=1 to poll them."
        raise QuothError(f"Cannot watch the files: {error}. {remedy}") from None
    # A server that was killed has left its own behind.
    shutil.rmtree(home.state_dir / CONVERTED, ignore_errors=True)
    thread = threading.Thread(target=follow)
    try:
        rebuild()
        while not _has_index(home):
            if next(saves):
                rebuild()
        thread.start()
        yield
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()
        shutil.rmtree(home.state_dir / CONVERTED, ignore_errors=True)


def _plan(home: Home) -> _Plan:
    if (home.folder / PELICAN_CONFIG).exists():
        settings = read_config(home.folder / PELICAN_CONFIG)
        sources = [settings["PATH"], settings["THEME"], *settings["PLUGIN_PATHS"]]
        written = [Path(settings["OUTPUT_PATH"]), home.folder / settings["CACHE_PATH"]]
        return _Plan(["build"], list(map(Path, sources)), written, quiet_ms=50)
    site = Store(home.current_index()).site_folder
    # Another generator writes for a while, and takes the buttons away as it does.
    options = ["--add-button"] if has_ask_page(site, home.settings.ask_path) else []
    return _Plan(["index", str(site), *options], [site], [], quiet_ms=700)


def _saves(home: Home, plan: _Plan, stop: threading.Event) -> Iterator[object]:
    """The changes that call for a build, or now and then an empty set."""
    written = [*plan.written, home.state_dir, home.folder / home.settings.publish_to]
    ordinary = watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        is_config = path.parent == home.folder and (
            path.suffix == ".py" or path.name == SETTINGS_FILE
        )
        is_source = any(map(path.is_relative_to, plan.sources)) and not path.name.startswith(".")
        is_output = any(map(path.is_relative_to, written))
        return (is_config or is_source) and ordinary(change, name) and not is_output

    outside = [p for p in plan.sources if p.exists() and not p.is_relative_to(home.folder)]
    return watchfiles.watch(
        home.folder,
        *outside,
        watch_filter=matters,
        stop_event=stop,
        step=plan.quiet_ms,
        debounce=60_000,
        rust_timeout=200,
        yield_on_timeout=True,
    )


def _build(command_line: CommandLine, command: list[str]) -> None:
    os.environ[WATCHING_VARIABLE] = "1"
    command_line(command)


def _has_index(home: Home) -> bool:
    try:
        home.current_index()
    except QuothError:
        return False
    return True
