"""Reading what people wrote, and writing so that no reader sees half a file."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from quoth.errors import QuothError


def read_text(path: Path) -> str:
    """Raises QuothError if the file is not UTF-8."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise QuothError(f"{path} is not UTF-8. Save it again with the UTF-8 encoding.") from None


def replace(path: Path, content: bytes) -> None:
    """Write atomically, keeping the file's mode. Equal content leaves the file untouched."""
    exists = path.is_file()
    if exists and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".quoth-{secrets.token_hex(4)}")
    try:
        unfinished.write_bytes(content)
        if exists:
            unfinished.chmod(path.stat().st_mode)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def walk(folder: Path) -> Iterator[str]:
    """Every file under a folder, as a relative POSIX path, in a fixed order."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        prefix = Path(parent).relative_to(folder)
        for name in sorted(names):
            yield (prefix / name).as_posix()


def remove(folder: Path, paths: list[str]) -> None:
    """Delete these files and the folders that they leave empty, and nothing else."""
    for path in paths:
        target = folder / path
        if target.is_dir() and not target.is_symlink():
            continue
        target.unlink(missing_ok=True)
        for parent in Path(path).parents[:-1]:
            try:
                (folder / parent).rmdir()
            except FileNotFoundError:
                continue
            except OSError:
                break
