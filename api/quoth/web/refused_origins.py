"""Telling the owner whose pages were turned away. A browser shows that to nobody."""

import logging
import re
from collections.abc import Callable

from quoth.limits.arithmetic import utc_day

MOST_A_DAY = 20
_MOST_REMEMBERED = 1000
_ORIGIN = re.compile(r"https?://[\w.:\[\]-]{1,260}", re.ASCII)

logger = logging.getLogger("quoth")


class RefusedOrigins:
    """Anyone can send any origin, so the log and the memory that they take are bounded."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._named: set[str] = set()
        self._day = ""
        self._today = 0

    def see(self, origin: str) -> None:
        if origin in self._named or not _ORIGIN.fullmatch(origin):
            return
        if (day := utc_day(self._clock())) != self._day:
            self._day, self._today = day, 0
            if len(self._named) >= _MOST_REMEMBERED:
                self._named.clear()
        self._today += 1
        if self._today <= MOST_A_DAY:
            self._named.add(origin)
            logger.warning(
                "Refused a page at %s. If that site is yours, add it to allowed_origins.", origin
            )
        elif self._today == MOST_A_DAY + 1:
            logger.warning("More origins were refused. No others will be named today.")
