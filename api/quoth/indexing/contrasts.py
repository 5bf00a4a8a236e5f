"""Differences that make another question, though the model and the terms barely see them.

Numbers and names such as C++ count in any language. The other words are English.
"""

from collections.abc import Sequence

import regex

_PARTICULAR = regex.compile(
    r"\d|[+#]$|^(?:without|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march"
    r"|april|june|july|august|september|october|november|december)$"
)
# Each has sides that exclude one another.
_CHOICES = [
    [set(side.split()) for side in choice.split("|")]
    for choice in (
        "when | where | who | why",
        "on enable activate | off disable deactivate",
        "in | out",
        "before | after",
        "min minimum lowest smallest | max maximum highest largest",
        "add | remove delete",
        "start | stop",
        "show | hide",
    )
]
_TURNING_PREFIX = regex.compile(r"^(?:de|dis|down|en|ex|im|in|non|un|up)(?=\w{4})")
_TOWARDS = frozenset({"to", "into"})


def contrast(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two questions, given as lower-case words, differ in such a way."""
    ours, theirs = set(one), set(other)
    return (
        _particulars(ours) != _particulars(theirs)
        or any(_take_sides(ours, theirs, sides) for sides in _CHOICES)
        or not _roots(ours - theirs).isdisjoint(_roots(theirs - ours))
        or not _moves(one).isdisjoint(_moves(other[::-1]))
    )


def _particulars(words: set[str]) -> set[str]:
    return {word.removesuffix("s") for word in words if _PARTICULAR.search(word)}


def _take_sides(one: set[str], other: set[str], sides: list[set[str]]) -> bool:
    ours, theirs = ([side for side in sides if side & words] for words in (one, other))
    return bool(ours and theirs) and not any(side in theirs for side in ours)


def _roots(words: set[str]) -> set[str]:
    """Opposites often share one, as import and export do, or lock and unlock."""
    return {_TURNING_PREFIX.sub("", word) for word in words}


def _moves(words: Sequence[str]) -> set[tuple[str, str]]:
    """Each "JSON to YAML", as its two ends."""
    triples = zip(words, words[1:], words[2:], strict=False)
    return {(start, end) for start, link, end in triples if link in _TOWARDS and start != end}
