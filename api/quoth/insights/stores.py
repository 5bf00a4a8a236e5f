"""The stores that the desk and the report read, on connections that no answer waits for."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from quoth.errors import QuothError
from quoth.home import Home
from quoth.limits.limiter import Ledger, open_ledger
from quoth.log.decisions import Decisions
from quoth.log.lists import EVERY_ROW
from quoth.log.reader import LogReader
from quoth.log.stores import DAY_S, LogStore, open_log
from quoth.settings import Pin

_MOST_AHEAD_S = 3650 * DAY_S


@dataclass(frozen=True)
class Stores:
    home: Home
    log_store: LogStore
    ledger: Ledger
    decisions: Decisions
    now: float

    @cached_property
    def log(self) -> LogReader:
        """Opened on first use, so that a page which needs no log works while it is down."""
        # Another machine's clock may be ahead of this one's.
        ahead = next(self.log_store.newest(EVERY_ROW, self.now, self.now + _MOST_AHEAD_S), None)
        end = ahead.at if ahead else self.now
        return LogReader(self.log_store, self.now - self.home.settings.log_days * DAY_S, end)

    def pins(self) -> list[Pin]:
        """The desk's come before those of quoth.toml."""
        return [*self.decisions.pins(), *self.home.settings.pinned]


@contextmanager
def open_stores(home: Home, now: float) -> Iterator[Stores]:
    """Raises QuothError if one fails, then or later."""
    from redis import RedisError  # A server with no Redis and no desk never needs it.

    try:
        with (
            closing(open_log(home)) as log,
            closing(open_ledger(home)) as ledger,
            closing(Decisions(home)) as decisions,
        ):
            yield Stores(home, log, ledger, decisions, now)
    except (sqlite3.Error, RedisError) as error:
        place = "redis_url" if home.settings.redis_url else home.state_dir
        cause = str(error).rstrip(".")
        message = f"Cannot read the log, the ledger or the pins: {cause}. Check {place}."
        raise QuothError(message) from None
