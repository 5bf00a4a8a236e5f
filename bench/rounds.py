"""Measuring several times, since one run on a shared machine says little."""

from collections.abc import Callable, Iterable
from statistics import median
from typing import TypeVar

T = TypeVar("T")

ROUNDS = 5


def alternate(ours: Callable[[], T], theirs: Callable[[], T]) -> list[tuple[T, T]]:
    """A pair for each round. They take turns, so that a busy spell slows both alike."""
    return [(ours(), theirs()) for _ in range(ROUNDS)]


def median_and_range(values: Iterable[float], digits: int = 2) -> str:
    """Such as `0.52 (0.48 to 0.61)`."""
    found = sorted(values)
    return f"{median(found):.{digits}f} ({found[0]:.{digits}f} to {found[-1]:.{digits}f})"
