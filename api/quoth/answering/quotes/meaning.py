"""What the embedding model says of each candidate. It touches no index, so a thread can run it."""

from typing import TYPE_CHECKING

import regex

from quoth.answering.quotes.candidates import Candidate
from quoth.indexing.query import LONGEST_MEANING, Query
from quoth.pages.analyser import split_words

if TYPE_CHECKING:
    from quoth.indexing.meaning.embedder import Embedder, Reading, Vector

_MOST_TOKENS = 1300
_TOKENS_PER_CALL = 5  # What starting the model costs.
_LONGEST_TEXT = 450
_TELLING_SHARE = 0.4  # Of the weight of the question's weightiest token.
_WORD = regex.compile(r"\w+")


def read_meaning(embedder: "Embedder", query: Query, shortlist: list[Candidate]) -> list[Candidate]:
    """As many of these as its tokens allow, in order, with their signals of meaning."""
    import numpy

    asked = query.talk if query.is_vague else query.text[:LONGEST_MEANING]
    question, talk = embedder.remembered(asked), embedder.remembered(query.talk)
    weights = _token_weights(query, asked, question)
    telling = weights >= _TELLING_SHARE * weights.max()
    read: list[Candidate] = []
    covered: dict[tuple[int, int], Vector] = {}
    room = _MOST_TOKENS
    for candidate in shortlist:
        reading = embedder.remembered(candidate.text[:_LONGEST_TEXT])
        covered[candidate.passage_id, candidate.at] = embedder.coverage(question, reading)
        candidate.signals["meaning"] = float(embedder.likeness(reading.whole, talk.whole))
        read.append(candidate)
        room -= len(reading.tokens) + _TOKENS_PER_CALL
        if room <= 0:
            break

    best_meaning = max(candidate.signals["meaning"] for candidate in read)
    for candidate in read:
        own = covered[candidate.passage_id, candidate.at]
        near = [covered.get((candidate.passage_id, at), own) for at in candidate.near]
        in_excerpt = numpy.max(near, axis=0)
        candidate.signals |= {
            "like_words": float(in_excerpt @ weights),
            "least_like_word": float(own[telling].min()),
            "best_meaning": best_meaning,
        }
    return read


def _token_weights(query: Query, asked: str, question: "Reading") -> "Vector":
    """Each word's weight, shared among its tokens. They add up to 1."""
    import numpy

    masses = {term.word: term.mass for term in query.context + query.terms}
    weights = numpy.zeros(len(question.spans), "float32")
    for word in _WORD.finditer(asked):
        inside = question.tokens_in(*word.span())
        mass = sum(masses.get(part.text, 0) for part in split_words(word[0]))
        weights[inside] = mass / max(len(inside), 1)
    if not weights.any():
        weights += 1
    weights /= weights.sum()
    return weights
