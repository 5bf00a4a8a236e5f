"""The places from which a file could reach the public: all that a build reads or writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from quoth.errors import QuothError
from quoth.home import CURRENT, PELICAN_CONFIG, RELEASE_ID, RELEASES, Home
from quoth.indexing.store import Store
from quoth.publishing.destinations import Local, open_destination
from quoth.publishing.pelican.build import PRODUCTION_CONFIG, read_config


def check_exports(exports: list[Path], homes: list[Home]) -> None:
    """Raises QuothError for a file that one of these sites could publish, or would lose."""
    places = [(home, place) for home in homes for place in _places(home)]
    for export in exports:
        file = _real(export)
        if any(home.keeps(file) for home in homes):
            raise QuothError(f"{export} is one of Quoth's own files. Name another.")
        around = [folder for folder in file.parents if _is_release(folder)]
        around += [
            place
            for home, place in places
            if file.is_relative_to(place) and not _is_sheltered(file, place, home)
        ]
        if around:
            raise QuothError(
                f"{export} is in {around[0]}, which a build reads or writes, so anyone could "
                "read it. Name a file outside that folder."
            )


def _is_release(folder: Path) -> bool:
    return folder.parent.name == RELEASES and bool(RELEASE_ID.fullmatch(folder.name))


def _is_sheltered(file: Path, place: Path, home: Home) -> bool:
    """A site may take up its whole folder, but `.quoth/` there is never served or released."""
    shelter = home.folder / ".quoth"
    return shelter in file.parents and place in shelter.parents


def _places(home: Home) -> set[Path]:
    read: list[Path] = []
    written = [home.folder / RELEASES] if (home.folder / CURRENT).is_symlink() else []
    destination = open_destination(home.settings.publish_to, home.folder)
    if isinstance(destination, Local):
        written += [destination.folder / RELEASES, destination.folder / CURRENT]
    with suppress(QuothError):  # A site that is only ever published has no index of its own.
        written.append(Store(home.current_index()).site_folder)
    for config in (home.folder / PELICAN_CONFIG, home.folder / PRODUCTION_CONFIG):
        if not config.exists():
            continue
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be the report's JSON.
                settings = read_config(config)
        except QuothError:
            written.append(home.folder)  # There is no telling which part of it a build uses.
        else:
            read += [home.folder / path for path in _pelican_sources(settings)]
            written += [home.folder / settings[name] for name in ("OUTPUT_PATH", "CACHE_PATH")]
    return _with_linked(read) | set(map(_real, written))


def _pelican_sources(settings: dict[str, Any]) -> Iterator[Path]:
    content, theme = Path(settings["PATH"]), Path(settings["THEME"])
    yield from (content, theme)
    # Any of these may lead out of its folder, as "../extra" does.
    for name in ("ARTICLE_PATHS", "PAGE_PATHS", "STATIC_PATHS", "TEMPLATE_PAGES"):
        yield from (content / path for path in settings[name])
    yield from (theme / path for path in settings["THEME_STATIC_PATHS"])
    yield from map(Path, (*settings["THEME_TEMPLATES_OVERRIDES"], *settings["PLUGIN_PATHS"]))


def _with_linked(sources: list[Path]) -> set[Path]:
    """These places and all that their links lead to, as Pelican follows links."""
    found: set[Path] = set()
    waiting = list(sources)
    while waiting:
        place = _real(waiting.pop())
        if any(map(place.is_relative_to, found)):
            continue
        found.add(place)
        for parent, folders, names in os.walk(place):
            waiting += filter(Path.is_symlink, (Path(parent, name) for name in folders + names))
    return found


def _real(path: Path) -> Path:
    """Unlike Path.resolve, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))
