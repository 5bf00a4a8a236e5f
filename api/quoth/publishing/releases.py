"""Publishing a site and its index together, and going back to the release before."""

import gzip
import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import brotli
import tomli_w

from quoth import files
from quoth.errors import QuothError
from quoth.home import CURRENT, PRIVATE_PATH, RELEASE_ID, RELEASE_RECORD, RELEASES, Home
from quoth.indexing.survey import survey_folder
from quoth.indexing.writer import new_id
from quoth.publishing.copying import copy_aliases, copy_site
from quoth.publishing.destinations import Destination, Local, open_destination
from quoth.publishing.finish import Built, finish_folder, store_index
from quoth.settings import PRIVATE, SETTINGS_FILE, read_toml
from quoth.terminal import progress, working

KEPT_RELEASES = 5
_FORMAT = 1
_COMPRESSIBLE = (".html", ".htm", ".css", ".js", ".mjs", ".json", ".xml", ".svg", ".txt")
# Whatever else a build copies, these hold keys or drafts.
_NEVER_PUBLISHED = re.compile(rf"{PRIVATE_PATH.pattern}|(^|/)(\.env[^/]*$|\.quoth/)")

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Record:
    previous: str
    files: list[str]
    format: int = _FORMAT


def publish(home: Home, to: str, source: Path | None) -> tuple[Built, str]:
    """Raises QuothError. The live release is untouched until the last step, which is atomic."""
    destination = open_destination(to, home.folder)
    local = destination.folder if isinstance(destination, Local) else None
    if local and local in (home.folder, source and source.resolve()):
        raise QuothError("The site cannot be published into itself. Choose another --to.")
    with TemporaryDirectory() as staging:
        release = Path(staging, RELEASES, new_id())
        site = release / "site"
        site.mkdir(parents=True)
        if source:
            copy_site(home, source.resolve(), site, local)
            built = finish_folder(home, site, survey_folder(site, home), add_button=True)
            copy_aliases(source.resolve(), site)
        else:
            from quoth.publishing.build import build_for_release

            built = build_for_release(home, site)
        files.remove(site, list(filter(_NEVER_PUBLISHED.search, files.walk(site))))
        summary = store_index(home, built, release / "index", site)
        _precompress(site)
        _carry_settings(home, release)
        with destination.locked(), working("Uploading"):
            previous, records = _read(destination)
            record = Record(previous, list(files.walk(release)))
            (release / RELEASE_RECORD).write_text(json.dumps(asdict(record)), "ascii")
            # The index must be readable by the server's user, whoever publishes.
            for path in record.files:
                (release / path).chmod(0o644)
            destination.upload(release)
            destination.switch(release.name)
            _prune(destination, previous, records)
    return built, f"Published release {release.name} to {to} and {summary}"


def rollback(home: Home, to: str) -> str:
    destination = open_destination(to, home.folder)
    if isinstance(destination, Local) and not (destination.folder / CURRENT).exists():
        raise QuothError(f"Nothing is published in {to}. Name the destination with --to.")
    with destination.locked():
        current, records = _read(destination)
        previous = records[current].previous if current in records else ""
        if previous not in records:
            raise QuothError(f"{to} has no earlier release to return to. Publish a fixed one.")
        destination.switch(previous)
    return f"Rolled {to} back from release {current} to {previous}"


def _read(destination: Destination) -> tuple[str, dict[str, Record]]:
    """The live release's id, or "", and every release's record."""
    records = {}
    with destination.records() as folder:
        link = folder / CURRENT
        target = link.readlink() if link.is_symlink() else None
        if not RELEASE_ID.fullmatch(target.name) if target else link.exists():
            raise QuothError(
                f"The destination has a `{CURRENT}` of its own. Choose another folder."
            )
        for file in folder.glob(f"{RELEASES}/*/{RELEASE_RECORD}"):
            if RELEASE_ID.fullmatch(file.parent.name):
                stored = json.loads(file.read_bytes())
                if stored["format"] != _FORMAT:
                    raise QuothError(
                        "The destination was written by a newer Quoth. Upgrade this one."
                    )
                records[file.parent.name] = Record(**stored)
    return target.name if target else "", records


def _prune(destination: Destination, previous: str, records: dict[str, Record]) -> None:
    """Keep what a rollback can reach. A later id may be another machine's upload under way."""
    kept = [previous]
    while len(kept) < KEPT_RELEASES - 1 and kept[-1] in records:
        kept.append(records[kept[-1]].previous)
    doomed = [
        f"{RELEASES}/{release_id}/{path}"
        for release_id, record in records.items()
        if release_id not in kept and release_id < previous
        for path in (*record.files, RELEASE_RECORD)
        if ".." not in Path(path).parts
    ]
    try:
        if doomed:
            destination.remove(doomed)
    except (QuothError, OSError) as error:
        logger.warning("The new release is live, but old ones could not be removed: %s", error)


def _precompress(site: Path) -> None:
    def compress(path: str) -> None:
        file = site / path
        content = file.read_bytes()
        # A generator's own compressed copy is of the page before it had the button.
        if len(content) > 200 or Path(f"{file}.gz").exists() or Path(f"{file}.br").exists():
            Path(f"{file}.gz").write_bytes(gzip.compress(content, mtime=0))
            Path(f"{file}.br").write_bytes(brotli.compress(content, quality=7))

    paths = [path for path in files.walk(site) if path.lower().endswith(_COMPRESSIBLE)]
    with ThreadPoolExecutor() as threads:
        for task in progress([threads.submit(compress, path) for path in paths], "Compressing"):
            task.result()


def _carry_settings(home: Home, release: Path) -> None:
    """So that the caps an owner set while trying Quoth also hold where it is served."""
    written = read_toml(home.folder / SETTINGS_FILE)
    public = {name: value for name, value in written.items() if name not in PRIVATE}
    (release / SETTINGS_FILE).write_text(tomli_w.dumps(public), "utf-8")
    if left := sorted(written.keys() & {"redis_url", "secret"}):
        logger.warning(
            "A release carries no secrets. Set %s in the destination's own .env or %s.",
            " and ".join(left),
            SETTINGS_FILE,
        )
