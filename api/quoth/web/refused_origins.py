"""Telling the owner whose pages were turned away. A browser shows that to nobody."""

import logging
import re
from collections.abc import Callable

from quoth.limits.arithmetic import utc_day

MOST_A_DAY = 20
_ORIGIN = re.compile(r"https?://[\w.:\[\]-]{1,260}", re.ASCII)

logger = logging.getLogger("quoth")


class RefusedOrigins:
    """Anyone can send any origin, so the log and the memory that they take are bounded."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._day = ""
        self._today: set[str] = set()

    def see(self, origin: str) -> None:
        if (day := utc_day(self._clock())) != self._day:
            self._day, self._today = day, set()
        if origin in self._today or len(self._today) > MOST_A_DAY or not _ORIGIN.fullmatch(origin):
            return
        self._today.add(origin)
        if len(self._today) <= MOST_A_DAY:
            logger.warning(
                "Refused a page at %s. If that site is yours, add it to allowed_origins.", origin
            )
        else:
            logger.warning("More origins were refused. No others will be named today.")
