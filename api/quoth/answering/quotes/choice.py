"""Which sentences to quote, if any, and whether to be sure of them."""

import asyncio
import threading
import time
from dataclasses import dataclass, field

from quoth.answering.context import Context
from quoth.answering.quotes.candidates import Candidate, Signals, find_candidates, question_signals
from quoth.answering.quotes.excerpts import Excerpt, opening
from quoth.answering.quotes.meaning import asked_in, read_meaning, text_of
from quoth.answering.quotes.weights import Footing, Weights, chances, score, weights_for
from quoth.indexing.query import Query
from quoth.indexing.search import Index
from quoth.pages.model import Kind

_MOST_EXCERPTS = 3
_RUNNER_UP_SHARE = 0.25  # Of the best one's chance.
_LONGEST_SHORTLIST = 60
_MOST_CPU_S = 0.15  # For a choice, on a machine too slow to read the whole shortlist in that.
# Past this many at once, answers go by words. A queue would only make everyone late.
_READERS = threading.BoundedSemaphore(4)


@dataclass(frozen=True)
class Quotes:
    excerpts: list[Excerpt] = field(default_factory=list)  # Best first.
    is_sure: bool = False


async def choose(index: Index, context: Context) -> Quotes:
    if context.pinned:
        return Quotes([opening(context.pinned[0], index.passage(context.pinned[0]))], True)
    if context.wants_overview:
        excerpts = _overview(index, context.ranked)
        return Quotes(excerpts, bool(excerpts))
    end_s = time.thread_time() + _MOST_CPU_S
    candidates = find_candidates(index, context)
    if not candidates:
        return Quotes()
    footing = footing_of(index, context.query, candidates)
    if footing != "words" and index.embedder and _READERS.acquire(blocking=False):
        try:
            texts = shortlist(index, candidates, weights_for(footing).shortlist)
            asked = asked_in(index, context.query)
            candidates = await asyncio.to_thread(
                read_meaning, index.embedder, asked, texts, end_s - time.thread_time()
            )
        finally:
            _READERS.release()
    else:
        footing = "words"
    # Whatever else it is, the text around a selection is close to it.
    is_close = bool(context.scope.selection) and context.query.is_vague
    return decide(candidates, question_signals(index, context), weights_for(footing), is_close)


def footing_of(index: Index, query: Query, candidates: list[Candidate]) -> Footing:
    if not index.embedder_for(query, candidates[0].passage_id):
        return "words"
    return "passages" if "passage_meaning" in candidates[0].signals else "sentences"


def shortlist(
    index: Index, candidates: list[Candidate], weights: Signals
) -> list[tuple[Candidate, str]]:
    ordered = sorted(candidates, key=lambda each: -score(weights, each.signals))
    return [(each, text_of(index, each)) for each in ordered[:_LONGEST_SHORTLIST]]


def decide(
    candidates: list[Candidate], question: Signals, weights: Weights, is_close: bool = False
) -> Quotes:
    ordered = in_order(candidates, weights.pick)
    evidence = evidence_for(ordered) | question
    # Words cannot tell that a question on a page's very subject has no answer there.
    is_close = is_close or (evidence["names_heading"] == 1 and "meaning" not in evidence)
    if score(weights.covered, evidence) < 0 and not is_close:
        return Quotes()
    excerpts: list[Excerpt] = []
    for chance, candidate in ordered:
        is_rival = chance >= _RUNNER_UP_SHARE * ordered[0][0]
        if is_rival and not any(candidate.excerpt.repeats(each) for each in excerpts):
            excerpts.append(candidate.excerpt)
    # However close the rest is, a site that never names a thing has not said how it goes with that.
    is_sure = score(weights.right, evidence) >= 0 and bool(question["known_names"])
    return Quotes(excerpts[:_MOST_EXCERPTS], is_sure)


def in_order(candidates: list[Candidate], weights: Signals) -> list[tuple[float, Candidate]]:
    """Best first, each with its chance of being the answer."""
    scores = [score(weights, candidate.signals) for candidate in candidates]
    return sorted(zip(chances(scores), candidates, strict=True), key=lambda pair: -pair[0])


def evidence_for(ordered: list[tuple[float, Candidate]]) -> Signals:
    """The best candidate's signals, and how far it stands out from any that say something else."""
    best = ordered[0][1]
    lead = sum(chance for chance, each in ordered if each.excerpt.repeats(best.excerpt))
    return best.signals | {"lead": lead}


def _overview(index: Index, passage_ids: list[int]) -> list[Excerpt]:
    """The opening of each of a page's first sections."""
    openings: dict[tuple[str, ...], Excerpt] = {}
    for passage_id in passage_ids:
        passage = index.passage(passage_id)
        prose = [at for at in passage.citable if passage.sentences[at].kind == Kind.PROSE]
        at = (prose or passage.citable)[0]
        openings.setdefault(passage.headings, Excerpt(passage_id, passage, at, at))
    return list(openings.values())[: _MOST_EXCERPTS + 1]
