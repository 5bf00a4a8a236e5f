"""Citations that come as text: `[1]` from a model with no other way, and stray `<cite>` tags."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from quoth.answering.claude.extracts import Line
from quoth.indexing.search import Index
from quoth.pages.spans import searchable

_CODE = re.compile(r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)")


@dataclass(frozen=True)
class Claim:
    text: str
    passage: int | None = None  # The number that the model gave it, from 1.


class ClaimReader(ABC):
    """Splits streamed text into the text to show and the claims that its marks stand for."""

    _mark: re.Pattern[str]
    _unfinished: re.Pattern[str]  # An ending that the next delta may make into a mark.

    def __init__(self) -> None:
        self._held = ""
        self._shown = ""

    def feed(self, delta: str, *, final: bool = False) -> Iterator[str | Claim]:
        text, self._held = self._held + delta, ""
        if not final and (unfinished := self._unfinished.search(text)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        start = 0
        for mark in self._mark.finditer(text):
            yield from self._show(text[start : mark.start()])
            claims = self._claims(mark)
            yield from self._show(mark[0]) if claims is None else claims
            start = mark.end()
        yield from self._show(text[start:])

    @abstractmethod
    def _claims(self, mark: re.Match[str]) -> list[Claim] | None:
        """None for text that only looks like a mark."""

    def _is_in_code(self) -> bool:
        return "`" in _CODE.sub("", self._shown)

    def _show(self, text: str) -> Iterator[str]:
        if text:
            self._shown += text
            yield text


class MarkerReader(ClaimReader):
    """A passage's number backs the sentence before it. Code and `a[1]` stay as they are."""

    _mark = re.compile(r" ?\[\^?(\d{1,3}(?:, ?\d{1,3}){0,8})\]")
    _unfinished = re.compile(r"(?: ?\[\^?[\d, ]{0,40}| )\Z")

    def __init__(self, passages: int) -> None:
        super().__init__()
        self._passages = passages
        self._cited_at = 0

    def _claims(self, mark: re.Match[str]) -> list[Claim] | None:
        numbers = [int(number) for number in mark[1].split(",")]
        are_known = all(1 <= number <= self._passages for number in numbers)
        touching = self._shown[self._cited_at :][-1:] + mark[0]
        if not are_known or re.match(r"[\w\]]\[", touching, re.ASCII) or self._is_in_code():
            return None
        self._cited_at = len(self._shown)
        sentence = re.split(r"(?<=[.!?])\s|\n", self._shown[-300:].strip())[-1]
        return [Claim(sentence, number) for number in numbers]


class CiteTagReader(ClaimReader):
    """The API at times leaves these in place of citations. Code that shows HTML's own stays."""

    _mark = re.compile(r"<(/?)cite(?:\s[^<>]{0,200})?(?:>|\Z)")
    _unfinished = re.compile(r"</?(?:c|ci|cit|cite(?:\s[^<>]{0,200})?)?\Z")
    _opened_at: int | None = None

    def _claims(self, mark: re.Match[str]) -> list[Claim] | None:
        if mark[1] and self._opened_at is not None:
            text, self._opened_at = self._shown[self._opened_at :], None
            return [Claim(text)]
        if "index=" not in mark[0] and self._is_in_code():
            return None
        if not mark[1]:
            self._opened_at = len(self._shown)
        return []


def closest_line(index: Index, lines: list[Line], claim: str) -> tuple[Line, float]:
    """The line that has most of a claim's words, and the share of them that it has."""

    def share(line: Line) -> float:
        page = index.page_of(line.passage_id)
        claimed = index.terms_in(page, claim)
        shared = claimed & index.terms_in(page, searchable(line.sentence))
        return len(shared) / max(len(claimed), 1)

    return max(((line, share(line)) for line in lines), key=lambda pair: pair[1])
