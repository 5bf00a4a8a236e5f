"""Where releases go: a folder on this machine, or one that rsync can reach.

DEST/current -> releases/ID
DEST/releases/ID/{release.json, quoth.toml, site/, index/}
DEST/releases/.turn -> .turn-TOKEN, and in there TOKEN -> DEST (see turns.py)
"""

import re
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from quoth import files
from quoth.errors import QuothError
from quoth.home import CURRENT, RELEASE_RECORD, RELEASES
from quoth.settings import SETTINGS_FILE

_REMOTE = re.compile(r"(?:[^/@\s]+@)?(?:[\w.-]{2,}|\[[\da-fA-F:]+\]):")
TURN = f"{RELEASES}/.turn"
_BASIS = ".basis"


@dataclass(frozen=True)
class Link:
    target: str


class Destination(Protocol):
    name: str  # As the owner wrote it.

    def records(self) -> AbstractContextManager[Path]:
        """A folder with the links, the turns, and each release's record and settings."""

    def put(self, entries: dict[str, bytes | Link]) -> None:
        """Replace what is at each path, atomically. Links on the way there are followed."""

    def upload(self, release: Path, record: bytes) -> None:
        """The record goes first, so that what a killed upload leaves can be found and removed."""

    def remove(self, paths: list[str]) -> None: ...


def open_destination(name: str, folder: Path) -> Destination:
    if _REMOTE.match(name):
        return Remote(name)
    try:
        return Local(name, (folder / Path(name).expanduser()).resolve())
    except RuntimeError as error:
        raise QuothError(
            f"Cannot publish to {name}: {error} Give the folder's full path."
        ) from None


@dataclass
class Local:
    name: str
    folder: Path

    def records(self) -> AbstractContextManager[Path]:
        return nullcontext(self.folder)

    def put(self, entries: dict[str, bytes | Link]) -> None:
        _put(self.folder, entries)

    def upload(self, release: Path, record: bytes) -> None:
        target = self.folder / RELEASES / release.name
        try:
            _put(target, {RELEASE_RECORD: record})
            for path in files.walk(release):
                _make_readable_folder((target / path).parent)
                shutil.copyfile(release / path, target / path)
                (target / path).chmod(0o644)
        except OSError as error:
            raise QuothError(
                f"Cannot write the release to {self.folder}: {error.strerror}. "
                "The live one is unchanged. Check the folder's disk and rights."
            ) from None

    def remove(self, paths: list[str]) -> None:
        files.remove(self.folder, paths)


class Remote:
    """Uses rsync alone, so it works for an account that may run nothing else."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._address = name if name.endswith((":", "/")) else f"{name}/"

    @contextmanager
    def records(self) -> Iterator[Path]:
        wanted = [CURRENT, TURN, f"{TURN}-*/**", f"{RELEASES}/", f"{RELEASES}/*/"]
        wanted += [f"{RELEASES}/*/{name}" for name in (RELEASE_RECORD, SETTINGS_FILE)]
        filters = [f"--include=/{pattern}" for pattern in wanted]
        with TemporaryDirectory() as mirror:
            self._rsync("-rl", *filters, "--exclude=*", self._address, mirror)
            yield Path(mirror)

    def put(self, entries: dict[str, bytes | Link]) -> None:
        # Since 3.1, rsync replaces a link, like a file, by renaming a new one over it.
        with TemporaryDirectory() as folder:
            _put(Path(folder), entries)
            sources = (f"{folder}/./{path}" for path in entries)
            self._rsync("-Rl", "--no-implied-dirs", "--ignore-times", *sources, self._address)

    def upload(self, release: Path, record: bytes) -> None:
        inside = f"{RELEASES}/{release.name}"
        link = Link(f"../../{CURRENT}")
        self.put({f"{inside}/{RELEASE_RECORD}": record, f"{inside}/{_BASIS}": link})
        # Most files are as in the live release, so only their differences need to travel. rrsync
        # refuses "..", and finds that release from its own root. Plain rsync follows the link.
        rooted = Path("/", _REMOTE.sub("", self._address, count=1), CURRENT)
        bases = [f"--copy-dest={basis}" for basis in (_BASIS, rooted)]
        self._rsync("-rtz", *bases, "--ignore-times", f"{release}/", f"{self._address}{inside}/")
        with suppress(QuothError):  # A key may be barred from deleting, and the link is harmless.
            self.remove([f"{inside}/{_BASIS}"])

    def remove(self, paths: list[str]) -> None:
        folders = {parent.as_posix() for path in paths for parent in Path(path).parents[:-2]}
        # A killed upload leaves its link behind.
        paths = [*paths, *(f"{name}/{_BASIS}" for name in folders if name.count("/") == 1)]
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
                f"rsync to {self._address} failed. Check that ssh gets you in, "
                f"and that the disk there has room.\n{cause}"
            )


def _put(folder: Path, entries: dict[str, bytes | Link]) -> None:
    for path, content in entries.items():
        target = folder / path
        _make_readable_folder(target.parent)
        if isinstance(content, Link):
            unfinished = target.with_name(f".quoth-{secrets.token_hex(4)}")
            unfinished.symlink_to(content.target)
            unfinished.replace(target)
        else:
            files.replace(target, content)
            target.chmod(0o644)


def _make_readable_folder(folder: Path) -> None:
    """The server may be another user, whatever the umask of whoever publishes."""
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(exist_ok=True)
        missing.chmod(0o755)


def _literal(path: str) -> str:
    """To rsync, a backslash escapes only in a pattern that has a wildcard."""
    return re.sub(r"[\\*?[]", r"\\\g<0>", path) if re.search(r"[*?[]", path) else path
