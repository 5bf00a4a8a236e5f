"""Grouping the wordings that ask the same thing."""

from collections import Counter
from functools import cache

import numpy

from quoth.indexing.rewording import LEAST_LIKENESS, Wording, sameness, wording_of
from quoth.indexing.search import Index
from quoth.insights.tally import Asked

_SHORTLIST = 4


class Grouper:
    def __init__(self, index: Index) -> None:
        latin = Counter(page.latin for page in index.pages).most_common(1)[0][0]
        self._embedder = index.embedder
        self._is_other = cache(index.has_term)
        self.wording = cache(lambda text: wording_of(text, latin, index.embedder))

    def group(self, commonest: list[Asked]) -> list[list[Asked]]:
        """Largest group first. A wording must match a group's first, so that no group drifts."""
        groups: list[list[Asked]] = []
        leaders: list[Wording] = []
        for asked in commonest:
            wording = self.wording(asked.question)
            scores = {
                at: self._sameness(wording, leaders[at]) for at in self._shortlist(wording, leaders)
            }
            if any(scores.values()):
                groups[max(scores, key=scores.__getitem__)].append(asked)
            else:
                groups.append([asked])
                leaders.append(wording)
        return sorted(groups, key=lambda group: -sum(asked.count for asked in group))

    def _shortlist(self, wording: Wording, leaders: list[Wording]) -> list[int]:
        read = {at: each.reading.whole for at, each in enumerate(leaders) if each.reading}
        if not (self._embedder and wording.reading and read):
            return list(range(len(leaders)))
        likeness = self._embedder.likeness(numpy.array(list(read.values())), wording.reading.whole)
        nearest = sorted(zip(likeness.tolist(), read, strict=True), reverse=True)[:_SHORTLIST]
        unread = [at for at in range(len(leaders)) if at not in read]
        return unread + [at for near, at in nearest if near >= LEAST_LIKENESS]

    def _sameness(self, one: Wording, other: Wording) -> float:
        """Neither may name something of the site's that the other leaves out."""
        forward = sameness(one, other, self._embedder, self._is_other)
        return forward and sameness(other, one, self._embedder, self._is_other)
