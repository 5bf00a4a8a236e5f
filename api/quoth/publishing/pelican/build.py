"""Running Pelican into a fresh folder, and checking the result before anyone sees it."""

import logging
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from pelican.log import console
from pelican.settings import read_settings

from quoth.errors import QuothError
from quoth.home import PELICAN_CONFIG, Home
from quoth.indexing.writer import next_index
from quoth.publishing.draft_files import keep_back
from quoth.publishing.finish import Built, finish_pelican, store_index
from quoth.publishing.pelican import plugin
from quoth.publishing.pelican.drafts import drafts_files
from quoth.publishing.pelican.front_matter import why_dropped
from quoth.publishing.pelican.output import update_output
from quoth.publishing.pelican.run import PelicanRun
from quoth.terminal import one_line, working

PRODUCTION_CONFIG = "publishconf.py"


def build(home: Home) -> tuple[Built, str]:
    """Build into OUTPUT_PATH and index. On any failure the last good site and index stay."""
    settings = read_config(home.folder / PELICAN_CONFIG)
    output = Path(settings["OUTPUT_PATH"])
    home.state_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(home.state_dir / "build.lock"), TemporaryDirectory() as staging:
        run = run_pelican(settings, Path(staging))
        built = finish_pelican(run)
        with next_index(home) as index_folder:
            summary = store_index(home, built, index_folder, output)
            update_output(run, output)
    shown = output.relative_to(home.folder) if output.is_relative_to(home.folder) else output
    return built, f"Built {shown}/ and {summary}"


def build_for_release(home: Home, folder: Path) -> Built:
    config = home.folder / PRODUCTION_CONFIG
    settings = read_config(config if config.exists() else home.folder / PELICAN_CONFIG)
    run = run_pelican(settings | {plugin.PRODUCTION: True}, folder)
    keep_back(folder, drafts_files(run))
    return finish_pelican(run)


def read_config(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise QuothError(
            f"There is no {path.name} here. Run this in a Pelican site's folder, start one with "
            "`quoth init DIR`, or use `quoth index HTML_DIR` for another generator."
        )
    # One configuration file may import another beside it.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    try:
        return dict(read_settings(str(path)))
    except Exception as error:
        raise QuothError(f"{path.name} cannot be used: {type(error).__name__}: {error}") from None


def run_pelican(settings: dict[str, Any], folder: Path) -> PelicanRun:
    """Raises QuothError if Pelican fails, drops a post, or publishes a draft."""
    settings = settings | {
        "OUTPUT_PATH": str(folder),
        "DELETE_OUTPUT_DIRECTORY": False,
        # A link to the source would dangle on another machine, and share its changes on this one.
        "STATIC_CREATE_LINKS": False,
        plugin.MANAGED: True,
    }
    # Any list, even an empty one, turns Pelican's discovery of plugins off.
    if settings["PLUGINS"] is not None:
        settings["PLUGINS"] = [*settings["PLUGINS"], plugin]
    runner = settings["PELICAN_CLASS"]
    with _logged_errors() as errors, working("Running Pelican"), console.capture():
        try:
            pelican_class = pkgutil.resolve_name(runner) if isinstance(runner, str) else runner
            pelican = pelican_class(settings)
            pelican.run()
        except QuothError:
            raise
        except Exception as error:
            place = getattr(error, "filename", None)
            where = f" ({place}, line {getattr(error, 'lineno', '?')})" if place else ""
            raise QuothError(f"Pelican stopped: {type(error).__name__}: {error}{where}") from None
    run: PelicanRun = pelican.quoth_run
    if faults := _faults(run, errors):
        raise QuothError("\n".join(["Nothing was changed, because:", *faults]))
    for message in errors:
        logging.getLogger("quoth").warning("Pelican reported: %s", message)
    return run


def _faults(run: PelicanRun, errors: list[str]) -> list[str]:
    def named(source: str | Path) -> str:
        path, folder = Path(source), run.home.folder
        return one_line(str(path.relative_to(folder) if path.is_relative_to(folder) else path))

    faults = []
    for source in run.dropped():
        name = str(source.relative_to(run.settings["PATH"]))
        reason = why_dropped(source, [message for message in errors if name in message])
        faults.append(f"  {named(source)} would be dropped: {reason}")
    faults += [
        f"  {named(source)} has a title that gives no file name. Add a `Slug:` line."
        for source in run.nameless()
    ]
    return faults + [
        f"  {named(source)} is marked as a draft or as hidden in a way that Pelican does not read, "
        "and would go live. Put a line like `Status: draft` right under its title, or remove it."
        for source in run.unheard_drafts()
    ]


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    """Pelican logs a bad post, with a traceback, and goes on. Collect those as one line each."""
    errors: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno < logging.ERROR:
            return True
        cause = sys.exception()
        errors.append(one_line(record.getMessage() + (f": {cause}" if cause else "")))
        return False

    handlers = logging.getLogger().handlers
    for handler in handlers:
        handler.addFilter(collect)
    try:
        yield errors
    finally:
        for handler in handlers:
            handler.removeFilter(collect)
