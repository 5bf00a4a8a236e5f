"""Moving a checked build into the output folder, which may also hold the owner's own files."""

import json
import os
from pathlib import Path
from typing import Any

from quoth import files
from quoth.errors import QuothError
from quoth.publishing.extras import is_owners_llms_file

_RECORD = "written.json"
_FORMAT = 1


def update_output(built: Path, output: Path, state_dir: Path) -> None:
    """Copy what changed, and delete only what an earlier build wrote and this one did not."""
    record = state_dir / _RECORD
    stored: dict[str, Any] = {"format": _FORMAT}
    stored |= json.loads(record.read_bytes()) if record.exists() else {}
    if stored["format"] != _FORMAT:
        raise QuothError(f"{record} was written by a newer Quoth. Upgrade this one.")
    outputs = stored.setdefault("outputs", {})
    key = os.path.relpath(output.resolve(), state_dir)
    before = set(outputs.get(key, []))
    now = set(files.walk(built))
    # The owner may keep an llms.txt right in the output folder.
    now -= {
        path
        for path in now - before
        if is_owners_llms_file(output / path) and not is_owners_llms_file(built / path)
    }

    def remember(paths: set[str]) -> None:
        outputs[key] = sorted(paths)
        files.replace(record, json.dumps(stored).encode())

    # If this is killed half way, the next build must still know every file as Quoth's.
    remember(before | now)
    files.remove(output, sorted(before - now))
    for path in sorted(now):
        files.replace(output / path, (built / path).read_bytes())
    remember(now)
