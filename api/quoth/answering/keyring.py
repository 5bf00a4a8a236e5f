"""The secrets that sign conversations and hash addresses."""

import json
import logging
import os
import secrets
from pathlib import Path

from filelock import FileLock

from quoth.errors import QuothError
from quoth.home import Home

SECRET_FILE = "secret"
_FORMAT = 1
_SHORTEST_SAFE = 24

logger = logging.getLogger("quoth")


def load_secrets(home: Home) -> list[str]:
    """The secret in use, then any that are only accepted."""
    settings = home.settings
    previous = [secret.get_secret_value() for secret in settings.previous_secrets]
    if settings.secret:
        secret = settings.secret.get_secret_value()
        if len(secret) < _SHORTEST_SAFE:
            logger.warning(
                "The secret is short enough to guess. Use %d or more random characters.",
                _SHORTEST_SAFE,
            )
        return [secret, *previous]
    try:
        return [_kept_secret(home.state_dir / SECRET_FILE), *previous]
    except OSError as error:
        logger.warning(
            "Cannot keep a secret in %s (%s), so conversations end when the server does. "
            "Make the folder writable, or set state_dir.",
            home.state_dir,
            error.strerror,
        )
        return [secrets.token_urlsafe(32), *previous]


def _kept_secret(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _generate(path)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == _FORMAT and stored["secret"]:
            return str(stored["secret"])
    except (ValueError, KeyError, TypeError):
        pass
    raise QuothError(
        f"{path} is damaged, or from a newer Quoth. Delete it to make a new one, which ends open "
        "conversations. To choose your own, use the secret setting."
    )


def _generate(path: Path) -> None:
    draft = path.with_suffix(".new")
    draft.touch(0o600)
    with draft.open("w", encoding="ascii") as file:
        json.dump({"format": _FORMAT, "secret": secrets.token_urlsafe(32)}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
