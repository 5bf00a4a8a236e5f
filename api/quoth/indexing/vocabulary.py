"""The words of a site that are nearly a given word. All are folded, and none is stemmed."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

SHORTEST_PART = 3

_LONGEST_WORD = 40
_MOST_MATCHES = 40
_LONGEST_ENDING = 3
_SHORTEST_INNER_PART = 6  # Shorter ones turn up inside other words by chance.


class Vocabulary:
    def __init__(self, of_length: Callable[[int], list[str]]) -> None:
        """`of_length` gives the words of one length, sorted."""
        self._of_length = of_length

    def one_slip_from(self, word: str) -> list[str]:
        return [
            match
            for length in (len(word) - 1, len(word), len(word) + 1)
            for match, _, _ in process.extract(
                word, self._of_length(length), scorer=OSA.distance, score_cutoff=1
            )
        ]

    def completions(self, start: str) -> list[str]:
        """The shortest words that go on from here."""
        found: list[str] = []
        for length in range(len(start) + 1, _LONGEST_WORD):
            words = self._of_length(length)
            first, end = bisect_left(words, start), bisect_left(words, start + "\U0010ffff")
            found += words[first : min(end, first + _MOST_MATCHES - len(found))]
        return found

    def compounds(self, stem: str) -> list[str]:
        """The shortest words that have this stem as one of their parts."""
        return list(islice(self._compounds(stem), _MOST_MATCHES))

    def _compounds(self, stem: str) -> Iterator[str]:
        text = self._text
        at = text.find(stem)
        while at >= 0:
            start, end = text.rfind(" ", 0, at) + 1, text.find(" ", at)
            before, after = at - start, end - at - len(stem)
            is_first = not before and after > _LONGEST_ENDING
            is_last = after <= _LONGEST_ENDING
            is_later = before >= SHORTEST_PART and (is_last or len(stem) >= _SHORTEST_INNER_PART)
            if is_first or is_later:
                yield text[start:end]
            at = text.find(stem, end)

    @cached_property
    def _text(self) -> str:
        lengths = range(2 * SHORTEST_PART, _LONGEST_WORD)
        return " ".join(word for length in lengths for word in self._of_length(length)) + " "
