"""When Python's cycle collector runs."""

import gc

_OBJECTS_PER_COLLECTION = 50_000


def collect_seldom() -> None:
    """Imports and Pelican make objects that stay, and an answer thousands that go by themselves."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def reclaim() -> None:
    """Free all that nothing uses, however old. Python by itself seldom looks that far."""
    gc.unfreeze()
    gc.collect()
