"""Publishing a site and its index together, and going back to the release before."""

import gzip
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import brotli
import tomli_w

from quoth import files
from quoth.errors import QuothError
from quoth.home import CURRENT, PRIVATE_PATH, RELEASE_RECORD, SETTINGS_STAMP, Home, rolled_back
from quoth.indexing.writer import new_id
from quoth.pages.urls import HTML_SUFFIXES
from quoth.publishing.copying import copy_aliases, copy_site
from quoth.publishing.destinations import Destination, Local, open_destination
from quoth.publishing.finish import Built, finish_folder, store_index, warn_of_no_home_page
from quoth.publishing.inventory import Inventory, Record, read_inventory
from quoth.publishing.turns import make_live, take_turn
from quoth.reading.survey import survey_folder
from quoth.settings import PRIVATE, SETTINGS_FILE, origin_of, read_toml
from quoth.terminal import progress, working

KEPT_RELEASES = 5
_COMPRESSIBLE = (*HTML_SUFFIXES, ".css", ".js", ".mjs", ".json", ".xml", ".svg", ".txt")
# Whatever else a build copies, these hold keys or drafts.
_NEVER_PUBLISHED = re.compile(rf"{PRIVATE_PATH.pattern}|(^|/)(\.env[^/]*$|\.quoth/)")

logger = logging.getLogger("quoth")


def publish(home: Home, to: str, source: Path | None) -> tuple[Built, str]:
    """Raises QuothError. The live release is untouched until the last step, which is atomic."""
    destination = open_destination(to, home.folder)
    local = destination.folder if isinstance(destination, Local) else None
    if local and local in (home.folder, source and source.resolve()):
        raise QuothError("The site cannot be published into itself. Choose another --to.")
    settings = _carried_settings(home)
    # The turn comes before the build, or a slow build of old pages would count as the newer.
    with take_turn(destination) as before, TemporaryDirectory() as staging:
        release = Path(staging, new_id())
        site = release / "site"
        site.mkdir(parents=True)
        if source:
            copy_site(home, source.resolve(), site, local)
            survey = survey_folder(site, home, for_release=True)
            built = finish_folder(home, site, survey, add_button=True)
            copy_aliases(source.resolve(), site)
        else:
            from quoth.publishing.pelican.build import build_for_release

            built = build_for_release(home, site)
        files.remove(site, list(filter(_NEVER_PUBLISHED.search, files.walk(site))))
        warn_of_no_home_page(site)
        summary = store_index(home, built, release / "index", site)
        _precompress(site)
        record = Record(
            before.live,
            [*files.walk(release), SETTINGS_FILE],
            site_origin=built.site.origin,
            has_api_url=bool(home.settings.api_url),
        )
        with working("Uploading"):
            before.warn_of_damage()
            _deliver(destination, before, release, record, settings)
    return built, f"Published release {release.name} to {to} and {summary}"


def rollback(home: Home, to: str) -> str:
    """Bring back the content before, under the settings last published. Raises QuothError."""
    destination = open_destination(to, home.folder)
    if isinstance(destination, Local) and not (destination.folder / CURRENT).exists():
        raise QuothError(f"Nothing is published in {to}. Name the destination with --to.")
    with take_turn(destination) as found:
        found.warn_of_damage()
        if not (target := _release_before(found)):
            raise QuothError(f"{to} has no earlier release to return to. Publish a fixed one.")
        if found.live not in found.settings:
            raise QuothError(
                f"{found.shown(found.live, SETTINGS_FILE)} is damaged, so the caps last published "
                "are not known. Publish again."
            )
        last = found.settings[found.live]
        settings = tomli_w.dumps(rolled_back(found.settings.get(target, last), last))
        # Unstamped settings may not be the last published, and the server must go on looking.
        stamp = SETTINGS_STAMP if found.is_stamped else ""
        record = _asked_as_live(found, found.records[target])
        written = {SETTINGS_FILE: (stamp + settings).encode(), RELEASE_RECORD: record.encode()}
        make_live(destination, found.turn, target, written)
    return f"Rolled {to} back from release {found.live} to {target}"


def _asked_as_live(found: Inventory, record: Record) -> Record:
    """An earlier release's record, with the live one's say on who may ask."""
    live, settings = found.records.get(found.live), found.settings[found.live]
    if live and live.site_origin is not None:
        return replace(record, site_origin=live.site_origin, has_api_url=live.has_api_url)
    origin = origin_of(settings.get("site_url", ""))
    return replace(record, site_origin=origin or None, has_api_url="api_url" in settings)


def _release_before(found: Inventory) -> str:
    # Past a damaged record the order is a guess, which may fall on an unfinished upload.
    whole = {record.previous for record in found.records.values()} | found.settings.keys()
    return next((release_id for release_id in found.earlier() if release_id in whole), "")


def _deliver(
    destination: Destination, before: Inventory, release: Path, record: Record, settings: bytes
) -> None:
    """The settings go last, so a release that has none is one whose upload never finished."""
    reachable = [before.live, *before.earlier()]
    # What a killed or overtaken publish left may take up the room that this one needs.
    _prune(destination, before, kept={*reachable, *before.settings})
    try:
        destination.upload(release, record.encode())
        make_live(destination, before.turn, release.name, {SETTINGS_FILE: settings})
    except BaseException:
        with suppress(QuothError, OSError):
            # A switch may have worked even though its connection broke.
            now = read_inventory(destination)
            if release.name not in (now.live, *now.earlier()):
                destination.remove(record.paths(release.name))
        raise
    _prune(destination, before, kept=set(reachable[: KEPT_RELEASES - 1]))


def _prune(destination: Destination, found: Inventory, kept: set[str]) -> None:
    doomed = sorted(found.records.keys() - kept)
    try:
        if doomed:
            destination.remove([path for old in doomed for path in found.records[old].paths(old)])
    except (QuothError, OSError) as error:
        logger.warning("Old releases could not be removed, which stops nothing: %s", error)


def _precompress(site: Path) -> None:
    def compress(path: str) -> None:
        file = site / path
        content = file.read_bytes()
        # A generator's own compressed copy is of the page before it had the button.
        if len(content) > 200 or Path(f"{file}.gz").exists() or Path(f"{file}.br").exists():
            Path(f"{file}.gz").write_bytes(gzip.compress(content, 6, mtime=0))
            Path(f"{file}.br").write_bytes(brotli.compress(content, quality=7))

    paths = [path for path in files.walk(site) if path.lower().endswith(_COMPRESSIBLE)]
    with ThreadPoolExecutor() as threads:
        for task in progress([threads.submit(compress, path) for path in paths], "Compressing"):
            task.result()


def _carried_settings(home: Home) -> bytes:
    """So that the caps an owner set while trying Quoth also hold where it is served."""
    written = read_toml(home.folder / SETTINGS_FILE)
    public = {name: value for name, value in written.items() if name not in PRIVATE}
    if left := sorted(written.keys() & {"redis_url", "secret"}):
        logger.warning(
            "A release carries no secrets. Set %s in the destination's own .env or %s.",
            " and ".join(left),
            SETTINGS_FILE,
        )
    return (SETTINGS_STAMP + tomli_w.dumps(public)).encode()
