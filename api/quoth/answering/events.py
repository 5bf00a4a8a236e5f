"""What an answer is made of. Each class's name, in lower case, is its name on the wire."""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["claude", "quotes"]
Label = Literal["unavailable", "limit", "truncated", "closest", "quotes", "uncited", "contact"]
Reason = Literal["no_key", "budget", "unavailable", "greeting"]


@dataclass(frozen=True, slots=True)
class Source:
    url: str
    title: str


@dataclass(frozen=True, slots=True)
class Sources:
    sources: list[Source]


@dataclass(frozen=True, slots=True)
class Status:
    """The model is searching again, or what follows is quotes."""

    state: Literal["searching", "quoting"]
    query: str = ""


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Citation:
    """Backs the text just before it. A sentence that is cited again keeps its number."""

    n: int
    url: str
    title: str
    quote: str
    section: str = ""
    date: str = ""  # The day that its page was published, as 2024-03-09.


@dataclass(frozen=True, slots=True)
class Done:
    id: str
    history: str
    mode: Mode
    grounded: bool
    truncated: bool
    reason: Reason | None
    labels: list[Label]  # What to tell the visitor of this answer, as keys of quoth.labels.


@dataclass(frozen=True, slots=True)
class Error:
    code: str
    message: str


Event = Sources | Status | Text | Citation | Done | Error
