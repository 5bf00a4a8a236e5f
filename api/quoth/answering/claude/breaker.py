"""Whether the model is failing, and when to stop calling it: a silent call stays booked in full."""

import asyncio
from collections import Counter
from collections.abc import Callable

FAILURES_TO_TRIP = 3
PROBE_EVERY_S = 30
# Silence takes seconds to count as a failure. This bounds what a burst can book in that time.
MOST_UNANSWERED = 16


class Breaker:
    """A failure is the API's doing, and a few stop the calls.

    A miss, which is a request that was turned down or got no text, may be one visitor's doing.
    Misses never stop the calls. They only decide whether health reports the model as failing.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.has_missed_probe = False
        self._clock = clock
        self._failures = 0
        self._misses: Counter[str] = Counter()  # By caller.
        self._tried_at = 0.0
        self._unanswered: set[object] = set()  # Calls sent since the model was last heard.
        self._changed = asyncio.Event()

    @property
    def is_tripped(self) -> bool:
        return self._failures >= FAILURES_TO_TRIP

    @property
    def is_failing(self) -> bool:
        """Whether a question would get no answer, be it sent or not."""
        # Some faults spare a probe, such as a gateway that takes no search results.
        return self.is_tripped or self.has_missed_probe or len(self._misses) >= FAILURES_TO_TRIP

    def claim_probe(self) -> bool:
        """Whether it is time to try the model again. True for one caller only."""
        if 0 <= self._clock() - self._tried_at < PROBE_EVERY_S:
            return False
        self._tried_at = self._clock()
        return True

    async def enter(self, call: object) -> bool:
        """Wait until a call may be sent. False if it may not. Pair it with `leave`."""
        while len(self._unanswered) >= MOST_UNANSWERED and not self.is_tripped:
            await self._changed.wait()
        self._unanswered.add(call)
        return not self.is_tripped

    def leave(self, call: object) -> None:
        self._unanswered.discard(call)
        self._wake()

    def heard(self) -> None:
        """The model has begun to think or to write."""
        self._unanswered.clear()
        self._wake()

    def probed(self) -> None:
        """A probe got a reply. Real calls may still fail, so one failure trips it again."""
        self._failures = min(self._failures, FAILURES_TO_TRIP - 1)

    def succeeded(self, *, has_text: bool) -> None:
        self._failures = 0
        if has_text:
            self.has_missed_probe = False
            self._misses.clear()

    def failed(self, *, for_good: bool = False) -> None:
        self._failures = FAILURES_TO_TRIP if for_good else self._failures + 1
        self._tried_at = self._clock()
        self._wake()

    def missed(self, caller: str) -> bool:
        """Returns whether it is time for a probe, to find out whose fault the misses are."""
        if self.is_failing:
            return False
        self._misses[caller] += 1
        return self._misses.total() % FAILURES_TO_TRIP == 0

    def missed_probe(self) -> None:
        """That explains the visitors' misses, so only a probe need succeed to end the trouble."""
        self.has_missed_probe = True
        self._misses.clear()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
