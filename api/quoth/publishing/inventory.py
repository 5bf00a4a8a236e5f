"""Which releases a destination holds, and the order in which they were live."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from quoth.errors import QuothError
from quoth.home import CURRENT, RELEASE_ID, RELEASE_RECORD, RELEASES, is_stamped
from quoth.publishing.destinations import TURN, Destination
from quoth.settings import SETTINGS_FILE, read_toml

_FORMAT = 1

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Record:
    previous: str
    files: list[str]
    format: int = _FORMAT
    # Who may ask follows from these, so a rollback brings them along from the release last
    # published. A record from before they were kept has None.
    site_origin: str | None = None
    has_api_url: bool = False

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode("ascii")

    def paths(self, release_id: str) -> list[str]:
        """What the publish wrote, from the destination's root. The record itself is last."""
        inside = (path for path in (*self.files, RELEASE_RECORD) if ".." not in Path(path).parts)
        return [f"{RELEASES}/{release_id}/{path}" for path in inside]


@dataclass
class Inventory:
    name: str  # The destination, as the owner wrote it.
    live: str = ""
    is_stamped: bool = False  # Of the live release's settings.
    records: dict[str, Record] = field(default_factory=dict)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    turn: str = ""  # The token of the publish or rollback that began last.
    past_turns: list[str] = field(default_factory=list)  # The paths that others left behind.

    def earlier(self) -> list[str]:
        """The releases that rollbacks would reach, nearest first."""
        chain = [self.live]
        while (previous := self._before(chain[-1])) and previous not in chain:
            chain.append(previous)
        return [release_id for release_id in chain[1:] if release_id in self.records]

    def _before(self, release_id: str) -> str:
        if release_id in self.records:
            return self.records[release_id].previous
        # A damaged or deleted release no longer says what it followed, but ids sort by time.
        return max((other for other in self.records if other < release_id), default="")

    def shown(self, release_id: str, file: str) -> str:
        return f"{RELEASES}/{release_id}/{file} in {self.name}"

    def warn_of_damage(self) -> None:
        for release_id in self.damaged:
            logger.warning(
                "%s is damaged, so Quoth will neither return to that release nor remove it. "
                "Delete its folder%s.",
                self.shown(release_id, RELEASE_RECORD),
                " once another is live" if release_id == self.live else "",
            )


def read_inventory(destination: Destination) -> Inventory:
    """Raises QuothError if the destination is not this Quoth's to change."""
    with destination.records() as folder:
        found = Inventory(destination.name, _live(folder / CURRENT))
        with suppress(OSError):
            found.turn = (folder / TURN).readlink().name.rpartition("-")[2]
            found.past_turns = [
                path.relative_to(folder).as_posix()
                for turn in folder.glob(f"{TURN}-*")
                if not turn.name.endswith(found.turn)
                for path in turn.rglob("*")
            ]
        for file in sorted(folder.glob(f"{RELEASES}/*/{RELEASE_RECORD}")):
            release_id, settings = file.parent.name, file.with_name(SETTINGS_FILE)
            if not RELEASE_ID.fullmatch(release_id):
                continue
            if record := _read_record(file):
                found.records[release_id] = record
            else:
                found.damaged.append(release_id)
            with suppress(QuothError, OSError):
                if settings.exists():
                    found.settings[release_id] = read_toml(settings)
                if release_id == found.live:
                    found.is_stamped = is_stamped(settings)
    return found


def _live(link: Path) -> str:
    if link.is_symlink() and RELEASE_ID.fullmatch(link.readlink().name):
        return link.readlink().name
    if link.is_symlink() or link.exists():
        raise QuothError(f"The destination has a `{CURRENT}` of its own. Choose another folder.")
    return ""


def _read_record(file: Path) -> Record | None:
    # Only the standard library's JSON can hold a file name that is not UTF-8.
    with suppress(OSError, ValueError):
        match stored := json.loads(file.read_bytes()):
            case {"format": int(version)} if version > _FORMAT:
                raise QuothError("The destination was written by a newer Quoth. Upgrade this one.")
        return msgspec.convert(stored, Record)
    return None
