"""What the log keeps of an answer: what was shown and how soon, and which section came first."""

import re
import time
from hashlib import blake2b
from itertools import takewhile

from quoth.answering.events import Citation, Done, Error, Event, Place, Text
from quoth.indexing.store import Store
from quoth.log.record import Part

_QUOTE_CHARS = 300


class Transcript:
    def __init__(self) -> None:
        self.text = ""
        self.labels: list[str] = []
        self.first_text_ms: int | None = None
        self._started = time.monotonic()
        self._parts: list[Part] = []
        self._rest = ""  # The text since the last part.
        self._is_quote = False

    @property
    def parts(self) -> list[Part]:
        return [*self._parts, Part(self._rest)] if self._rest else self._parts[:]

    def elapsed_ms(self) -> int:
        return round(1000 * (time.monotonic() - self._started))

    def add(self, event: Event) -> None:
        match event:
            case Text(text):
                if not self.text:
                    self.first_text_ms = self.elapsed_ms()
                self.text += text
                self._rest += text
            case Place():
                self._parts, self._rest, self._is_quote = self.parts, "", True
            case Citation(n, url, title, quote, section):
                quote = "" if self._is_quote else quote[:_QUOTE_CHARS]
                self._parts.append(Part(self._rest, n, url, title, section, quote, self._is_quote))
                self._rest, self._is_quote = "", False
            case Done():
                self.labels = list(event.labels)
            case Error("refused"):
                # The visitor's page withdraws what was said.
                self._parts, self._rest, self.labels = [], "", ["refused"]
            case Error():
                self.labels = ["failed"]


def section_digest(index: Store, passage_id: int) -> str:
    """It changes with the words of the passage's section, and with nothing else on the site."""
    own, page = index.passage(passage_id), index.page_of(passage_id)

    def is_inside(at: int) -> bool:
        if not page.first <= at < page.end:
            return False
        passage = index.passage(at)
        return (passage.headings, passage.anchor) == (own.headings, own.anchor)

    before = list(takewhile(is_inside, range(passage_id - 1, -1, -1)))
    after = takewhile(is_inside, range(passage_id + 1, page.end))
    passages = map(index.passage, [*reversed(before), passage_id, *after])
    text = " ".join(s.text for each in passages for s in each.sentences if not s.is_reminder)
    return blake2b(re.sub(r"\s", "", text).encode(), digest_size=8).hexdigest()
