"""What the owner sees in a terminal: inert text, progress, and warnings said once."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

T = TypeVar("T")

# Control characters, the marks that reorder text, and undecodable bytes in file names.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

logger = logging.getLogger("quoth")


def inert(text: str) -> str:
    """The text without anything that a terminal would act on. Newlines and tabs stay."""
    return _ACTIVE.sub("", text)


def one_line(text: str) -> str:
    return inert(" ".join(text.split()))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def progress(items: Sequence[T], doing: str) -> Iterable[T]:
    """Show a bar while the items are used, if someone is watching."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, doing, console=Console(stderr=True), transient=True)


def working(doing: str) -> AbstractContextManager[object]:
    """Show a spinner during work of unknown length, if someone is watching."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(doing)


class Warnings:
    """Logs each trouble once, and again only after it has cleared or a day has passed."""

    def __init__(self) -> None:
        self._quiet_until: dict[str, float] = {}

    def warn(self, trouble: str, message: str) -> None:
        if time.monotonic() >= self._quiet_until.get(trouble, 0):
            self._quiet_until[trouble] = time.monotonic() + 86400
            logger.warning("%s", one_line(message))

    def clear(self, trouble: str, message: str) -> None:
        if self._quiet_until.pop(trouble, None):
            logger.info("%s", message)


class _InertFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = inert(super().format(record))
        return f"{record.levelname.title()}: {line}" if record.levelno > logging.INFO else line


def start_logging(level: int = logging.INFO) -> None:
    """Quoth's own messages from this level up, and other libraries' warnings, to stderr."""
    handler = logging.StreamHandler()
    handler.setFormatter(_InertFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logger.setLevel(level)
