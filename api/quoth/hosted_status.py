"""How the last look at a hosted site went. A refresh writes it, and every worker reads it."""

from dataclasses import asdict, dataclass
from pathlib import Path

import orjson

from quoth import files

STATUS_FILE = "hosted.json"


@dataclass(frozen=True)
class Status:
    index: str = ""  # The index that was last written, and the digest of all that went into it.
    digest: str = ""
    trouble: str = ""  # Why the index may be out of date.
    troubled_refreshes: int = 0
    format: int = 1


def read_status(state_dir: Path) -> Status:
    """A status that is missing or damaged only costs one more index."""
    try:
        return Status(**orjson.loads((state_dir / STATUS_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Status()


def write_status(state_dir: Path, status: Status) -> None:
    files.replace(state_dir / STATUS_FILE, orjson.dumps(asdict(status)))
