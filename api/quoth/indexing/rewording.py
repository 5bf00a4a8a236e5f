"""How alike two questions are. It is a guess: to the model, "open" is much like "close"."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import regex

from quoth.indexing.query import LONGEST_MEANING
from quoth.pages.analyser import is_stop, plain_words, split_words, term_of
from quoth.pages.languages import LATIN, LIGHT_WORDS, latin_language

if TYPE_CHECKING:
    from quoth.indexing.meaning.embedder import Embedder, Reading

LEAST_LIKENESS = 0.62  # Of two whole questions.
_LEAST_SHARED = 0.8  # Of the terms of either, where there is no model.
_SAME_WORD = 0.5
_RELATED_WORD = 0.25
_WORD = regex.compile(r"[\w']+")
_NUMBER = regex.compile(r"\d+(?:\.\d+)*")


@dataclass(frozen=True)
class Wording:
    plain: str
    terms: frozenset[str]
    reading: "Reading | None"  # Where the model reads its language.
    tokens: dict[str, list[int]]  # Those of each term.


def wording_of(text: str, latin: str, embedder: "Embedder | None") -> Wording:
    """`latin` is the site's language."""
    text = text[:LONGEST_MEANING].replace("’", "'")
    plain = " ".join(plain_words(text)) or text.strip()
    words = [(word.span(), _terms(word[0], latin)) for word in _WORD.finditer(text)]
    terms = frozenset(term for _, found in words for term in found)
    tag = next(tag for tag, name in LATIN.items() if name == latin)
    if not (embedder and terms and embedder.reads(text, latin_language(text, tag))):
        return Wording(plain, terms, None, {})
    reading = embedder.remembered(text)
    tokens = {found[0]: reading.tokens_in(*span) for span, found in words if found}
    return Wording(plain, terms, reading, tokens)


def sameness(
    asked: Wording, known: Wording, embedder: "Embedder | None", is_known: Callable[[str], bool]
) -> float:
    """0 for two different questions, and up to 1 for rewordings.

    `is_known` says if the site has a term. To the model, a walnut loaf is as near to a rye loaf
    as a refund is to money back, so only the site can tell them apart.
    """
    if asked.plain == known.plain:
        return 1
    # The model barely tells one number from another.
    if set(_NUMBER.findall(asked.plain)) != set(_NUMBER.findall(known.plain)):
        return 0
    if not (embedder and asked.reading and known.reading):
        shared = len(asked.terms & known.terms) / (len(asked.terms | known.terms) or 1)
        return shared if shared >= _LEAST_SHARED else 0
    likeness = float(embedder.likeness(asked.reading.whole, known.reading.whole))
    if likeness < LEAST_LIKENESS:
        return 0
    added, dropped = _unmatched(asked, known, embedder), _unmatched(known, asked, embedder)
    is_broader = dropped and not added and len(asked.tokens) < len(known.tokens)
    is_unrelated = min((*added.values(), *dropped.values()), default=1) < _RELATED_WORD
    return 0 if is_broader or is_unrelated or any(map(is_known, added)) else likeness


def _unmatched(one: Wording, other: Wording, embedder: "Embedder") -> dict[str, float]:
    """The terms of one that the other does not say, with how near it comes."""
    assert one.reading and other.reading
    covered = embedder.coverage(one.reading, other.reading)
    nearest = {term: float(covered[at].mean()) for term, at in one.tokens.items() if at}
    return {t: near for t, near in nearest.items() if near < _SAME_WORD and t not in other.terms}


def _terms(text: str, latin: str) -> list[str]:
    return [
        term_of(word, latin)
        for word in split_words(text.lower())
        if not (word.text in LIGHT_WORDS or is_stop(word, latin) or is_stop(word, "english"))
    ]
