"""Which passages to quote, if any, and whether to be sure of the first."""

import asyncio
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from quoth.answering.context import Context
from quoth.answering.quotes.candidates import (
    Candidate,
    Signals,
    find_candidates,
    question_signals,
    selected,
)
from quoth.answering.quotes.excerpts import Excerpt, excerpt_at, quotable
from quoth.answering.quotes.meaning import read_meaning
from quoth.answering.quotes.thoughts import Room
from quoth.answering.quotes.weights import Footing, Weights, chance, chances, score, weights_for
from quoth.indexing.search import Index
from quoth.pages.model import Kind

_MOST_EXCERPTS = 3
_ANSWER_CHARS = 1500
_MOST_CHARS = 2000  # A long procedure, or a piece of code that cannot be cut, may take it this far.
_ROOM = Room(whole=_ANSWER_CHARS, paragraph=750, usual=450)
_ROOM_ALONE = Room(whole=_ANSWER_CHARS, paragraph=1100, usual=600)
_LEAST_ROOM = 300
_OVERVIEW_ROOM = Room(whole=600, paragraph=300, usual=0)

# How likely it must be that the site has an answer, and that the first quote is that answer.
_CHANCE_TO_QUOTE = 0.27
_CHANCE_TO_BE_SURE = 0.85
_LEAD_TO_BE_SURE = 0.6  # However well a quote fits, it stands alone only if no other section does.

# For the shortlist, which goes by the weights for words, and by this if passages have vectors.
_PASSAGE_MEANING_WEIGHT = 8
# Set by hand, since the sets hardly ask "What is X?", or of what was once true.
_RARE_WEIGHTS = {"opens_subject": 4.0, "is_current": 6.0}
# Its own threads, so that a queue of questions holds up nothing else.
_READERS = ThreadPoolExecutor(2, "quoth-quotes")


@dataclass(frozen=True)
class Quotes:
    excerpts: list[Excerpt] = field(default_factory=list)  # Best first.
    is_sure: bool = False


async def choose(index: Index, context: Context) -> Quotes:
    if context.pinned:
        return Quotes([opening(index, context.pinned[0])], is_sure=True)
    if context.wants_overview:
        excerpts = _overview(index, context.ranked)
        return Quotes(excerpts, is_sure=bool(excerpts))
    footing, candidates = await weigh(index, context)
    return decide(index, context, candidates, weights_for(footing))


async def weigh(index: Index, context: Context) -> tuple[Footing, list[Candidate]]:
    """The candidates, with all the signals that there are to go by."""
    candidates = find_candidates(index, context)
    embedder = index.embedder_for(context.query, candidates[0].passage_id) if candidates else None
    if not embedder:
        return "words", candidates
    weights = (
        weights_for("words").pick | _RARE_WEIGHTS | {"passage_meaning": _PASSAGE_MEANING_WEIGHT}
    )
    candidates.sort(key=lambda each: -score(weights, each.signals))
    loop = asyncio.get_running_loop()
    return "meaning", await loop.run_in_executor(
        _READERS, read_meaning, embedder, context.query, candidates
    )


def decide(index: Index, context: Context, candidates: list[Candidate], weights: Weights) -> Quotes:
    if not candidates:
        return Quotes()
    leaders = best_of_each_section(candidates, weights.pick)
    evidence = evidence_for(index, context, leaders)
    covered = chance(weights.covered, evidence)
    # Whatever else they are, the text around a selection and a like question's pin are close.
    if context.likened or (context.scope.selection and context.query.is_vague):
        covered = 1
    if covered < _CHANCE_TO_QUOTE:
        return Quotes()
    best = sorted((each for _, each in leaders), key=lambda c: c.passage_id not in context.likened)
    # However close the rest is, a site that never names a thing has not said how it goes with that.
    is_sure = (
        chance(weights.right, evidence) >= _CHANCE_TO_BE_SURE
        and evidence["lead"] >= _LEAD_TO_BE_SURE
        and evidence["known_names"] == 1
        and not (context.likened or context.outdated)
    )
    if is_sure:
        return Quotes([excerpt_of(index, context, best[0], _ROOM_ALONE)], is_sure=True)
    return Quotes(_excerpts(index, context, best))


def best_of_each_section(
    candidates: list[Candidate], weights: Signals
) -> list[tuple[float, Candidate]]:
    """Each section's chance of holding the answer, and its best sentence, likeliest first."""
    scores = [score(weights | _RARE_WEIGHTS, each.signals) for each in candidates]
    shares = {(c.passage_id, c.at): s for c, s in zip(candidates, chances(scores), strict=True)}
    sections: dict[tuple[str, ...], list[Candidate]] = defaultdict(list)
    for each in candidates:
        sections[each.section].append(each)

    def worth(each: Candidate) -> tuple[float, float]:
        """The chance that its quote holds the answer, and then that it is the answer itself."""
        near = sum(shares.get((each.passage_id, at), 0) for at in each.near)
        return near, shares[each.passage_id, each.at]

    leaders = [
        (sum(shares[each.passage_id, each.at] for each in found), max(found, key=worth))
        for found in sections.values()
    ]
    return sorted(leaders, key=lambda pair: -pair[0])


def evidence_for(index: Index, context: Context, leaders: list[tuple[float, Candidate]]) -> Signals:
    lead, best = leaders[0]
    return best.signals | question_signals(index, context) | {"lead": lead}


def excerpt_of(index: Index, context: Context, candidate: Candidate, room: Room = _ROOM) -> Excerpt:
    barred = selected(index.passage(candidate.passage_id), context.scope.selection)
    return excerpt_at(index, candidate.passage_id, candidate.at, room, barred)


def opening(index: Index, passage_id: int) -> Excerpt:
    """As much of a passage's start as one quote should hold."""
    return excerpt_at(index, passage_id, quotable(index.passage(passage_id).sentences)[0], _ROOM)


def _excerpts(index: Index, context: Context, leaders: list[Candidate]) -> list[Excerpt]:
    """The first has all the room that it needs, and the others share what is left."""
    excerpts: list[Excerpt] = []
    for candidate in leaders:
        used = sum(len(each.text) for each in excerpts)
        left = _ANSWER_CHARS - used - _LEAST_ROOM * (_MOST_EXCERPTS - len(excerpts) - 1)
        room = _ROOM.within(max(left, _LEAST_ROOM)) if excerpts else _ROOM
        excerpt = excerpt_of(index, context, candidate, room)
        key = index.passage(candidate.passage_id).sentences[candidate.at]
        is_repeat = any(key.text == said.text for each in excerpts for said in each.sentences)
        if not (excerpts and (is_repeat or used + len(excerpt.text) > _MOST_CHARS)):
            excerpts.append(excerpt)
        if len(excerpts) == _MOST_EXCERPTS:
            break
    return excerpts


def _overview(index: Index, passage_ids: list[int]) -> list[Excerpt]:
    """The opening of each of a page's first sections."""
    openings: dict[tuple[str, ...], tuple[int, int]] = {}
    for passage_id in passage_ids:
        passage = index.passage(passage_id)
        usable = quotable(passage.sentences)
        prose = [at for at in usable if passage.sentences[at].kind == Kind.PROSE]
        openings.setdefault(passage.headings, (passage_id, (prose or usable)[0]))
    firsts = list(openings.values())[: _MOST_EXCERPTS + 1]
    return [excerpt_at(index, passage_id, at, _OVERVIEW_ROOM) for passage_id, at in firsts]
