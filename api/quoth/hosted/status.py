"""How the last look at a hosted site went. A refresh writes it, and every worker reads it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import DecodeError, json

from quoth import files

STATUS_FILE = "hosted.json"

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Status:
    index: str = ""  # The index that was last written, and the digest of all that went into it.
    digest: str = ""
    trouble: str = ""  # Why the index may be out of date.
    symptom: str = ""  # How the site last seemed broken, and at how many refreshes in a row.
    troubled_refreshes: int = 0
    format: int = 1

    def seeming(self, symptom: str) -> "Status":
        """Each is counted afresh, or a site that came back by halves would be believed."""
        earlier = self.troubled_refreshes if symptom == self.symptom else 0
        return replace(self, symptom=symptom, troubled_refreshes=earlier + 1 if symptom else 0)


def read_status(state_dir: Path) -> Status:
    """A status that is missing or damaged only costs one more index."""
    try:
        return json.decode((state_dir / STATUS_FILE).read_bytes(), type=Status)
    except (OSError, DecodeError, UnicodeError):
        return Status()


def write_status(state_dir: Path, status: Status) -> None:
    file, content = state_dir / STATUS_FILE, json.encode(status)
    try:
        files.replace(file, content)
    except OSError:  # A full disk has no room for a new file, but the old one's block is ours.
        with file.open("r+b") as old:
            old.write(content)
            old.truncate()


def note_trouble(state_dir: Path, trouble: str) -> None:
    """Tell health, and the log if it is news."""
    status = read_status(state_dir)
    if trouble != status.trouble:
        logger.warning("Answering from the last good index. %s", trouble)
    write_status(state_dir, replace(status, trouble=trouble))
