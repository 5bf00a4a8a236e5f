"""Telling the owner when git would take their keys."""

import io
import logging
import shutil
import subprocess
from pathlib import Path

from dotenv.parser import parse_stream

from quoth.files import read_text

_SECRET_SETTINGS = ("SECRET", "PREVIOUS_SECRETS", "REDIS_URL", "DESK_PASSWORD")
_KEYS = {"ANTHROPIC_API_KEY", *(f"QUOTH_{name}" for name in _SECRET_SETTINGS)}
# What `git check-ignore` exits with, also for a tracked file. Outside a repository it is 128.
_NOT_IGNORED = 1

logger = logging.getLogger("quoth")


def warn_of_unignored_keys(folder: Path) -> None:
    # Where .env is a link, git would take the link, and the keys are in its target.
    file = (folder / ".env").resolve()
    if not (file.is_file() and shutil.which("git")):
        return
    lines = parse_stream(io.StringIO(read_text(file)))
    held = sorted(_KEYS & {line.key.upper() for line in lines if line.key and line.value})
    if not held:
        return
    command = ["git", "check-ignore", "--quiet", "--", file.name]
    if subprocess.run(command, cwd=file.parent, capture_output=True).returncode == _NOT_IGNORED:
        logger.warning(
            "%s holds %s, and git does not ignore it. Add %s to .gitignore. If it was ever "
            "committed, also run `git rm --cached %s` and replace the key.",
            file,
            " and ".join(held),
            file.name,
            file.name,
        )
