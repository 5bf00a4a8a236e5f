"""Keeping the output folder up to date, though it may also hold the owner's own files."""

import hashlib
import json
import os
from pathlib import Path

from pydantic import BaseModel

from quoth import files
from quoth.errors import QuothError
from quoth.publishing.extras import is_owners_llms_file
from quoth.publishing.pelican.drafts import former_pages
from quoth.publishing.pelican.run import PelicanRun

_RECORD = "written.json"
_FORMAT = 1


class _Stamp(BaseModel):
    format: int = _FORMAT


class _Record(_Stamp):
    """Both are by output folder."""

    outputs: dict[str, list[str]] = {}  # Every file that `quoth build` put there.
    rendered: dict[str, dict[str, str]] = {}  # Pelican's pages and feeds, with their digests.


def update_output(run: PelicanRun, output: Path) -> None:
    """Copy what changed, and delete only what an earlier build wrote and this one did not.

    Raises QuothError.
    """
    built, folder = run.output, _Folder(output, run.home.state_dir)
    before = set(folder.record.outputs.get(folder.key, []))
    now = set(files.walk(built))
    # The owner may keep an llms.txt right in the output folder.
    now -= {
        path
        for path in now - before
        if is_owners_llms_file(output / path) and not is_owners_llms_file(built / path)
    }
    # If this is killed half way, the next build must still know every file as Quoth's.
    folder.remember(before | now)
    files.remove(output, sorted(before - now))
    files.remove(output, sorted(folder.stale(run, now)))
    for path in sorted(now):
        files.replace(output / path, (built / path).read_bytes())
    folder.note_rendered(run)
    folder.remember(now)


def sweep_output(run: PelicanRun) -> None:
    """After Pelican ran alone, delete the pages that it no longer makes. Raises QuothError."""
    folder = _Folder(run.output, run.home.state_dir)
    static = run.generators[0].context["static_content"].values()
    stale = folder.stale(run, run.rendered | {Path(file.save_as).as_posix() for file in static})
    files.remove(run.output, sorted(stale))
    folder.note_rendered(run)
    folder.remember(set(folder.record.outputs.get(folder.key, [])) - stale)


class _Folder:
    """An output folder, and the record of what was written there."""

    def __init__(self, output: Path, state_dir: Path) -> None:
        self._output = output
        self._file = state_dir / _RECORD
        self.key = os.path.relpath(output.resolve(), state_dir)
        self.record = _read(self._file, output)

    def stale(self, run: PelicanRun, current: set[str]) -> set[str]:
        """Pages of earlier runs. One that has changed since may be the owner's by now."""
        rendered = self.record.rendered.get(self.key, {})
        untouched = {
            path
            for path, digest in rendered.items()
            if path not in current and _digest(self._output / path) == digest
        }
        unknown = set(files.walk(self._output)) - current - untouched
        return untouched | former_pages(run, self._output, unknown)

    def note_rendered(self, run: PelicanRun) -> None:
        digests = {path: _digest(self._output / path) for path in sorted(run.rendered)}
        self.record.rendered[self.key] = {path: found for path, found in digests.items() if found}

    def remember(self, paths: set[str]) -> None:
        self.record.outputs[self.key] = sorted(paths)
        files.replace(self._file, json.dumps(self.record.model_dump()).encode())


def _read(file: Path, output: Path) -> _Record:
    if not file.exists():
        return _Record()
    try:
        stored = json.loads(file.read_bytes())
        if _Stamp.model_validate(stored).format != _FORMAT:
            raise QuothError(f"{file} was written by a newer Quoth. Upgrade this one.")
        return _Record.model_validate(stored)
    except ValueError:
        raise QuothError(
            f"{file} is empty or damaged. Delete it and build again. It listed what earlier builds "
            f"wrote, so then remove from {output} any page that the site no longer has."
        ) from None


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
