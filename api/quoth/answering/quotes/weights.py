"""How much each signal counts. `python -m bench.fit` fits these, and writes `weights.json`."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import orjson

from quoth.answering.quotes.candidates import Signals

# What there is to go by: words alone, the meaning of sentences too, or that of passages as well.
Footing = Literal["words", "sentences", "passages"]
BIAS = "bias"


@dataclass(frozen=True)
class Weights:
    shortlist: Signals  # Which sentences are worth the embedding model's time.
    pick: Signals
    covered: Signals  # The log odds that the site has an answer, less those needed to quote.
    right: Signals  # The log odds that the pick is that answer, less those needed to be sure.


@cache
def weights_for(footing: Footing) -> Weights:
    return Weights(**orjson.loads((files(__package__) / "weights.json").read_bytes())[footing])


def score(weights: Signals, signals: Signals) -> float:
    return sum(weight * (1 if name == BIAS else signals[name]) for name, weight in weights.items())


def chances(scores: list[float]) -> list[float]:
    """Each one's chance of being the best."""
    top = max(scores)
    odds = [math.exp(each - top) for each in scores]
    total = sum(odds)
    return [each / total for each in odds]
