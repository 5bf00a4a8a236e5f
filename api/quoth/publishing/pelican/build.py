"""Running Pelican into a fresh folder, and checking the result before anyone sees it."""

import logging
import os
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
from quoth.publishing.finish import Built, finish_pelican, store_index, warn_of_no_home_page
from quoth.publishing.pelican import plugin
from quoth.publishing.pelican.converted import reusing_markdown
from quoth.publishing.pelican.defaults import content_folder, for_preview, for_production
from quoth.publishing.pelican.drafts import drafts_files
from quoth.publishing.pelican.faults import faults_of, plugin_faults, why_not_started, why_stopped
from quoth.publishing.pelican.output import update_output
from quoth.publishing.pelican.run import PelicanRun
from quoth.terminal import one_line, working

PRODUCTION_CONFIG = "publishconf.py"
# How Pelican reports a file that it could not read as a post.
_UNREAD = ("Skipping", "Could not process")


def build(home: Home) -> tuple[Built, str]:
    """Build into OUTPUT_PATH and index. On any failure the last good site and index stay."""
    settings = for_preview(read_config(home.folder / PELICAN_CONFIG), home)
    output = Path(settings["OUTPUT_PATH"])
    with FileLock(home.state_dir / "build.lock"), TemporaryDirectory() as staging:
        with reusing_markdown(home.state_dir):
            run = run_pelican(settings, Path(staging))
        built = finish_pelican(run)
        with next_index(home) as index_folder:
            summary = store_index(home, built, index_folder, output)
            update_output(run, output)
    warn_of_no_home_page(output)
    shown = output.relative_to(home.folder) if output.is_relative_to(home.folder) else output
    return built, f"Built {shown}/ and {summary}"


def build_for_release(home: Home, folder: Path) -> Built:
    config = home.folder / PRODUCTION_CONFIG
    settings = read_config(config if config.exists() else home.folder / PELICAN_CONFIG)
    run = run_pelican(for_production(settings, home) | {plugin.PRODUCTION: True}, folder)
    keep_back(folder, drafts_files(run))
    return finish_pelican(run, for_release=True)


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
        settings = dict(read_settings(str(path)))
    except Exception as error:
        raise QuothError(f"{path.name} cannot be used: {type(error).__name__}: {error}") from None
    # Pelican makes a stated PATH absolute, so this one is its default.
    if settings["PATH"] == os.curdir:
        settings["PATH"] = str(content_folder(path.parent, settings))
    return settings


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
        except Exception as error:
            raise _refusal([why_not_started(error)]) from None
        # All that Pelican has done so far is to load its plugins.
        plugin_errors, run = errors.copy(), plugin.current_run()
        try:
            pelican.run()
        except QuothError:
            raise
        except Exception as error:
            raise _refusal([*plugin_faults(plugin_errors), why_stopped(run, error)]) from None
    if faults := faults_of(run, errors, plugin_errors):
        raise _refusal(faults)
    harmless = run.non_posts()
    for message in errors:
        if not (message.startswith(_UNREAD) and any(name in message for name in harmless)):
            logging.getLogger("quoth").warning("Pelican reported: %s", message)
    return run


def _refusal(faults: list[str]) -> QuothError:
    return QuothError("\n  ".join(["Nothing was changed, because:", *faults]))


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
