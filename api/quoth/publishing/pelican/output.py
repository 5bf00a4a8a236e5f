"""Keeping the output folder up to date, though it may also hold the owner's own files."""

import hashlib
import json
import logging
import os
import re
from pathlib import Path

import msgspec

from quoth import files
from quoth.errors import QuothError
from quoth.pages.urls import is_html
from quoth.publishing.extras import is_owners_llms_file
from quoth.publishing.pelican.drafts import former_pages
from quoth.publishing.pelican.run import PelicanRun
from quoth.terminal import one_line

_RECORD = "written.json"
_FORMAT = 1
# In the state folder. The prefix makes it one of STATE_NAMES, so that it is never served.
_SET_ASIDE = ".quoth-withdrawn"
# The settings that decide which pages a run makes of a content folder.
_SELECTING = re.compile(
    r"(ARTICLE|PAGE)_(PATHS|EXCLUDES)|\w+_SAVE_AS|\w*FEED_\w*(ATOM|RSS)|IGNORE_FILES|DEFAULT_LANG"
    r"|(DIRECT|PAGINATED)_TEMPLATES|TEMPLATE_PAGES|DEFAULT_PAGINATION|PAGINATION_PATTERNS"
)

logger = logging.getLogger("quoth")


class _Record(msgspec.Struct):
    format: int = _FORMAT
    outputs: dict[str, list[str]] = {}  # By output folder, every file that `quoth build` wrote.
    # Pelican's pages and feeds with their digests, by output folder, content folder and selection.
    rendered: dict[str, dict[str, str]] = {}


def update_output(run: PelicanRun, output: Path) -> None:
    """Copy what changed, and delete only what an earlier build wrote and this one did not.

    Raises QuothError.
    """
    built, folder = run.output, _Folder(run, output)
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
    folder.sweep(now)
    for path in sorted(now):
        files.replace(output / path, (built / path).read_bytes())
    folder.note_rendered()
    folder.remember(now)


def sweep_output(run: PelicanRun) -> None:
    """After Pelican ran alone, delete the pages that it no longer makes. Raises QuothError."""
    folder = _Folder(run, run.output)
    stale = folder.sweep(run.rendered | run.static_files().keys())
    folder.note_rendered()
    folder.remember(set(folder.record.outputs.get(folder.key, [])) - stale)


class _Folder:
    """An output folder, and the record of what was written there."""

    def __init__(self, run: PelicanRun, output: Path) -> None:
        self._run = run
        self._output = output
        self._state_dir = run.home.state_dir
        self._file = self._state_dir / _RECORD
        self.key = os.path.relpath(output.resolve(), self._state_dir)
        self.record = _read(self._file, output)
        # Several configurations may share an output folder, and each knows only its own pages.
        content = os.path.relpath(Path(run.settings["PATH"]).resolve(), self._state_dir)
        self._content_key = f"{self.key}\n{content}\n"
        self._run_key = self._content_key + _selection(run)
        # A post that Pelican could not read has no page in this run, and yet is not withdrawn.
        self._is_partial = bool(run.dropped())

    def sweep(self, current: set[str]) -> set[str]:
        """Clear away pages that this configuration made and no longer makes, and return them."""
        own, same_posts, foreign = set[str](), set[str](), set[str]()
        for key, digests in self.record.rendered.items():
            if key == self._run_key and not self._is_partial:
                own |= self._untouched(digests, current)
            elif key.startswith(self._content_key):
                same_posts |= self._untouched(digests, current)
            elif key.startswith(f"{self.key}\n"):
                foreign |= self._untouched(digests, current)
        own -= foreign
        files.remove(self._output, sorted(own))
        unknown = set(files.walk(self._output)) - current - foreign
        feeds = {path for path in same_posts & unknown if not is_html(path)}
        guessed = former_pages(self._run, self._output, unknown, feeds)
        for path in sorted(guessed):
            self._set_aside(path)
        return own | guessed

    def _untouched(self, digests: dict[str, str], current: set[str]) -> set[str]:
        """A page that has changed since it was made may be the owner's by now."""
        left = digests.keys() - current
        return {path for path in left if _digest(self._output / path) == digests[path]}

    def _set_aside(self, path: str) -> None:
        """No record says that Pelican made this file, so it may be the owner's only copy."""
        file = self._output / path
        # Named by its content, so that a later file from the same place never replaces it.
        kept = self._state_dir / _SET_ASIDE / _digest(file)[:12] / path
        files.replace(kept, file.read_bytes())
        files.remove(self._output, [path])
        logger.warning(
            "Moved %s to %s, as it seems to show a post that is not published. If the file is "
            "your own, put it back under another name.",
            one_line(str(file)),
            one_line(str(kept)),
        )

    def note_rendered(self) -> None:
        digests = {path: _digest(self._output / path) for path in sorted(self._run.rendered)}
        if self._is_partial:
            digests = self.record.rendered.get(self._run_key, {}) | digests
        noted = {path: found for path, found in digests.items() if found}
        self.record.rendered[self._run_key] = noted

    def remember(self, paths: set[str]) -> None:
        self.record.outputs[self.key] = sorted(paths)
        files.replace(self._file, json.dumps(msgspec.structs.asdict(self.record)).encode())


def _selection(run: PelicanRun) -> str:
    """Equal for two runs that would make the same pages of the same posts."""
    chosen = {name: value for name, value in run.settings.items() if _SELECTING.fullmatch(name)}
    # `quoth build` adds Quoth's plugin under a name of its own.
    chosen["plugins"] = sorted(name for name in run.settings["PLUGINS"] if "quoth" not in name)
    chosen["readers"] = sorted(run.generators[0].readers.extensions)
    return hashlib.sha256(repr(sorted(chosen.items())).encode()).hexdigest()[:12]


def _read(file: Path, output: Path) -> _Record:
    if not file.exists():
        return _Record()
    try:
        # Only the standard library's JSON can hold a file name that is not UTF-8.
        match stored := json.loads(file.read_bytes()):
            case {"format": int(version)} if version > _FORMAT:
                raise QuothError(f"{file} was written by a newer Quoth. Upgrade this one.")
        return msgspec.convert(stored, _Record)
    except ValueError:
        raise QuothError(
            f"{file} is empty or damaged. Delete it and build again. It listed what earlier builds "
            f"wrote, so then remove from {output} any page that the site no longer has."
        ) from None


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
