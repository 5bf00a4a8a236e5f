"""Keeping Python's cycle collector away from objects that stay."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 50_000


def collect_seldom() -> None:
    """Imports and Pelican make objects that stay, and an answer thousands that go by themselves."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def reclaim() -> None:
    """Free all that nothing uses, however old. Python by itself seldom looks that far."""
    gc.unfreeze()
    gc.collect()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Indexing makes millions of these objects and few cycles, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        # This moves them to the oldest generation, so that the next collection passes them by.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
