"""Grouping the wordings that ask the same thing."""

from collections import Counter
from functools import cache

import numpy

from quoth.indexing.rewording import LEAST_LIKENESS, Wording, sameness, wording_of
from quoth.indexing.search import Index

_SHORTLIST = 4


def group(index: Index, commonest: dict[str, int]) -> list[list[str]]:
    """Largest group first. A wording must match a group's first, so that no group drifts."""
    latin = Counter(page.latin for page in index.pages or [index.front]).most_common(1)[0][0]
    embedder, is_known = index.embedder, cache(index.has_term)

    def score(one: Wording, other: Wording) -> float:
        """Neither may name something of the site's that the other leaves out."""
        return sameness(one, other, embedder, is_known) and sameness(other, one, embedder, is_known)

    groups: list[list[str]] = []
    leaders: list[Wording] = []
    for asked in commonest:
        wording = wording_of(asked, latin, embedder)
        scores = {at: score(wording, leaders[at]) for at in _shortlist(index, wording, leaders)}
        if any(scores.values()):
            groups[max(scores, key=scores.__getitem__)].append(asked)
        else:
            groups.append([asked])
            leaders.append(wording)
    return sorted(groups, key=lambda each: -sum(commonest[asked] for asked in each))


def _shortlist(index: Index, wording: Wording, leaders: list[Wording]) -> list[int]:
    read = {at: each.reading.whole for at, each in enumerate(leaders) if each.reading}
    if not (index.embedder and wording.reading and read):
        return list(range(len(leaders)))
    likeness = index.embedder.likeness(numpy.array(list(read.values())), wording.reading.whole)
    nearest = sorted(zip(likeness.tolist(), read, strict=True), reverse=True)[:_SHORTLIST]
    unread = [at for at in range(len(leaders)) if at not in read]
    return unread + [at for near, at in nearest if near >= LEAST_LIKENESS]
