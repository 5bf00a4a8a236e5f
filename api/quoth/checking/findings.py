"""What a check found, and how it is shown."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Literal

from quoth.terminal import counted, one_line

Status = Literal["ok", "note", "fault"]

logger = logging.getLogger("quoth")


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    message: str
    remedy: str = ""


class Findings:
    def __init__(self) -> None:
        self.all: list[Finding] = []
        self._secrets: list[str] = []

    @property
    def faults(self) -> int:
        return sum(finding.status == "fault" for finding in self.all)

    def hide(self, secret: str) -> None:
        """Keep this out of later findings, even if another server repeats it."""
        if secret:
            self._secrets.append(secret)

    def ok(self, check: str, message: str) -> None:
        self._add(check, "ok", message, "")

    def note(self, check: str, message: str, remedy: str = "") -> None:
        self._add(check, "note", message, remedy)

    def fault(self, check: str, message: str, remedy: str) -> None:
        self._add(check, "fault", message, remedy)

    def error(self, check: str, text: str, otherwise: str = "Fix that, and check again.") -> None:
        """A fault from one of Quoth's own messages: a sentence for the cause, then the remedy."""
        cause, _, remedy = one_line(text).partition(". ")
        self.fault(check, f"{cause.rstrip('.')}.", remedy or otherwise)

    def as_json(self) -> str:
        checks = [asdict(finding) for finding in self.all]
        return json.dumps(
            {"ok": not self.faults, "faults": self.faults, "checks": checks}, indent=2
        )

    def as_text(self) -> str:
        lines = []
        for finding in self.all:
            status = "FAULT" if finding.status == "fault" else finding.status
            lines.append(f"{status:<6}{finding.check:<11}{finding.message}")
            if finding.remedy:
                lines.append(f"{'':<17}{finding.remedy}")
        total = counted(self.faults, "fault") if self.faults else "No faults"
        return "\n".join([*lines, "", f"{total}."])

    def _add(self, check: str, status: Status, message: str, remedy: str) -> None:
        finding = Finding(check, status, self._safe(message), self._safe(remedy))
        # One broken file can stop several checks.
        if all(finding.message != earlier.message for earlier in self.all):
            self.all.append(finding)

    def _safe(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return one_line(text)


@contextmanager
def overheard() -> Iterator[list[str]]:
    """Takes Quoth's warnings out of the log, and into the list."""
    warnings: list[str] = []

    def keeps(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return False

    logger.addFilter(keeps)
    try:
        yield warnings
    finally:
        logger.removeFilter(keeps)
