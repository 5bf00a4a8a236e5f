"""Grouping questions that ask much the same thing."""

from collections import Counter, defaultdict
from collections.abc import Callable

from quoth.log.questions import Record

_ALIKE = 0.5  # Shared terms, as a share of all the terms in two questions.
_KEYS = 3
_GROUPS_PER_KEY = 12


def group(records: list[Record], terms_of: Callable[[str], frozenset[str]]) -> list[list[Record]]:
    """Largest group first.

    Each question is compared only with a few groups that share one of its rarer terms, so the
    time grows with the number of questions and not with its square.
    """
    same: dict[frozenset[str], list[Record]] = defaultdict(list)
    for record in records:
        same[terms_of(record.question)].append(record)
    commonness = Counter(term for terms in same for term in terms)
    groups: dict[frozenset[str], list[Record]] = {}
    by_key: dict[str, list[frozenset[str]]] = defaultdict(list)
    for terms in sorted(same, key=lambda terms: (-len(same[terms]), len(terms))):
        shared = sorted((commonness[term], term) for term in terms if commonness[term] > 1)
        keys = [term for _, term in shared[:_KEYS]]
        leader, best = terms, _ALIKE - 1e-9
        for key in keys:
            for other in by_key[key]:
                common = len(terms & other)
                likeness = common / (len(terms) + len(other) - common)
                # Or "Is there support?" would take in every question about support for anything.
                if likeness > best and common > 1:
                    leader, best = other, likeness
        if leader is terms:
            for key in keys:
                if len(by_key[key]) < _GROUPS_PER_KEY:
                    by_key[key].append(terms)
        groups.setdefault(leader, []).extend(same[terms])
    return sorted(groups.values(), key=len, reverse=True)
