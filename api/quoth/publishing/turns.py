"""One publish or rollback at a time: the one that began last has the turn.

A lock would outlive a killed publish, and one that expires cannot stop a stalled one that wakes.
So whatever goes live is written by way of a path that leads to the destination only for whoever
has the turn. The destination's own file system stops all others, and no clock is asked.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from quoth.errors import QuothError
from quoth.home import CURRENT, RELEASES
from quoth.publishing.destinations import TURN, Destination, Link
from quoth.publishing.inventory import Inventory, read_inventory


@contextmanager
def take_turn(destination: Destination) -> Iterator[Inventory]:
    """Gives what the destination holds, none of which another can still make live.

    Raises QuothError if the turn was lost before the work was done.
    """
    token = secrets.token_hex(8)
    own = f"{TURN}-{token}"
    # The empty file makes the folder outlast the turn, so that TURN never dangles.
    link = Link(own.rpartition("/")[2])
    destination.put({f"{own}/{token}": Link("../.."), f"{own}/kept": b"", TURN: link})
    try:
        found = read_inventory(destination)
        if found.turn != token:
            raise _overtaken(destination)
        _clear(destination, found.past_turns)
        yield found
    except (QuothError, OSError):
        if _is_lost(destination, token):
            raise _overtaken(destination) from None
        raise
    finally:
        _clear(destination, [f"{own}/{token}"])


def make_live(
    destination: Destination, token: str, release_id: str, written: dict[str, bytes]
) -> None:
    """Write these files into the release, and then switch to it. Raises QuothError."""
    root, release = f"{TURN}/{token}", f"{RELEASES}/{release_id}"
    destination.put({f"{root}/{release}/{name}": content for name, content in written.items()})
    destination.put({f"{root}/{CURRENT}": Link(release)})
    # Out of turn, those paths are made afresh in the other's folder, where they do nothing.
    if read_inventory(destination).live != release_id:
        raise _overtaken(destination)


def _is_lost(destination: Destination, token: str) -> bool:
    with suppress(QuothError, OSError):
        return read_inventory(destination).turn != token
    return False


def _overtaken(destination: Destination) -> QuothError:
    return QuothError(
        f"Another publish or rollback to {destination.name} began after this one, and takes its "
        "place. If this one should be live, run it again."
    )


def _clear(destination: Destination, paths: list[str]) -> None:
    with suppress(QuothError, OSError):  # A key may be barred from deleting.
        if paths:
            destination.remove(paths)
