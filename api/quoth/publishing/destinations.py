"""Where releases go: a folder on this machine, or one that rsync can reach.

DEST/current -> releases/ID
DEST/releases/ID/{release.json, quoth.toml, site/, index/}
"""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from filelock import FileLock

from quoth import files
from quoth.errors import QuothError
from quoth.home import CURRENT, RELEASE_RECORD, RELEASES

_REMOTE = re.compile(r"(?:[^/@\s]+@)?(?:[\w.-]{2,}|\[[\da-fA-F:]+\]):")


class Destination(Protocol):
    def locked(self) -> AbstractContextManager[object]: ...

    def records(self) -> AbstractContextManager[Path]:
        """A folder with the destination's `current` link and each release's record."""

    def upload(self, release: Path) -> None:
        """The record goes first, so that what a killed upload leaves can be found and removed."""

    def switch(self, release_id: str) -> None:
        """Atomic."""

    def remove(self, paths: list[str]) -> None: ...


def open_destination(name: str, folder: Path) -> Destination:
    if _REMOTE.match(name):
        return Remote(name)
    try:
        return Local((folder / Path(name).expanduser()).resolve())
    except RuntimeError as error:
        raise QuothError(
            f"Cannot publish to {name}: {error} Give the folder's full path."
        ) from None


class Local:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def locked(self) -> AbstractContextManager[object]:
        (self.folder / RELEASES).mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / RELEASES / ".lock")

    def records(self) -> AbstractContextManager[Path]:
        return nullcontext(self.folder)

    def upload(self, release: Path) -> None:
        target = self.folder / RELEASES / release.name
        files.replace(target / RELEASE_RECORD, (release / RELEASE_RECORD).read_bytes())
        shutil.copytree(release, target, dirs_exist_ok=True, ignore=_record_of(release))

    def switch(self, release_id: str) -> None:
        link = self.folder / RELEASES / ".next"
        link.unlink(missing_ok=True)
        link.symlink_to(f"{RELEASES}/{release_id}")
        link.replace(self.folder / CURRENT)

    def remove(self, paths: list[str]) -> None:
        files.remove(self.folder, paths)


class Remote:
    """Uses rsync alone, so it works for an account that may run nothing else."""

    def __init__(self, address: str) -> None:
        self._address = address if address.endswith((":", "/")) else f"{address}/"

    def locked(self) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def records(self) -> Iterator[Path]:
        wanted = (CURRENT, f"{RELEASES}/", f"{RELEASES}/*/", f"{RELEASES}/*/{RELEASE_RECORD}")
        filters = [f"--include=/{pattern}" for pattern in wanted]
        with TemporaryDirectory() as mirror:
            self._rsync("--dirs", f"{mirror}/", self._address)  # Creates the folder.
            self._rsync("-rl", *filters, "--exclude=*", self._address, mirror)
            yield Path(mirror)

    def upload(self, release: Path) -> None:
        root = release.parent.parent
        inside = f"{root}/./{RELEASES}/{release.name}"
        self._rsync("-R", f"{inside}/{RELEASE_RECORD}", self._address)
        # Most files are as in the live release, so only their differences need to travel.
        target = f"{self._address}{RELEASES}/{release.name}/"
        self._rsync("-rtz", f"--copy-dest=../../{CURRENT}", "--ignore-times", f"{release}/", target)

    def switch(self, release_id: str) -> None:
        # Since 3.1, rsync replaces a link by renaming a new one over it.
        with TemporaryDirectory() as folder:
            Path(folder, CURRENT).symlink_to(f"{RELEASES}/{release_id}")
            self._rsync("-l", f"{folder}/{CURRENT}", self._address)

    def remove(self, paths: list[str]) -> None:
        folders = {parent.as_posix() for path in paths for parent in Path(path).parents[:-2]}
        with TemporaryDirectory() as empty:
            # --delete spares what the rules exclude, and any folder that still holds such a file.
            patterns = "".join(f"+ /{_literal(path)}\0" for path in (RELEASES, *folders, *paths))
            rules = ("--from0", "--include-from=-", "--exclude=*")
            self._rsync("-r", "--delete", *rules, f"{empty}/", self._address, stdin=patterns)

    def _rsync(self, *arguments: str, stdin: str = "") -> None:
        if not shutil.which("rsync"):
            raise QuothError("Publishing to another machine needs rsync. Install it on both.")
        command = ["rsync", "--chmod=D755,F644", "--timeout=120", *arguments]
        sent = stdin.encode(errors="surrogateescape")
        result = subprocess.run(command, input=sent, capture_output=True, check=False)
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip()
            raise QuothError(
                f"rsync to {self._address} failed. Check that ssh gets you in.\n{cause}"
            )


def _record_of(release: Path) -> Callable[[str, list[str]], list[str]]:
    return lambda folder, names: [RELEASE_RECORD] if Path(folder) == release else []


def _literal(path: str) -> str:
    """To rsync, a backslash escapes only in a pattern that has a wildcard."""
    return re.sub(r"[\\*?[]", r"\\\g<0>", path) if re.search(r"[*?[]", path) else path
