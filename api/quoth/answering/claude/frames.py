"""A response's Server-Sent Events, read by the SDK, and which of them arrived together."""

import asyncio
from collections.abc import AsyncIterator
from typing import cast

import anthropic
import httpx2

# Text that follows closely on other text waits for the next beat, and goes on as one piece. Each
# piece is drawn, signed and sent, and 25 a second already look smooth.
_BEAT_S = 0.04
_TIMER_SLACK_S = 0.002  # A timer may ring just before its beat.


class Frames:
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        self._waiting = 0
        self._is_resting = False
        # The SDK reads nothing of a response but `aiter_bytes`.
        self._frames = anthropic.AsyncStream.raw_events(cast(httpx2.Response, self))

    async def aiter_bytes(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_bytes():
            # This may count too few, which only leaves frames unjoined, but never too many.
            self._waiting = chunk.rpartition(b"\n\n")[0].count(b"\n\nevent: ")
            yield chunk
            if self._is_resting:
                self._is_resting = False
                await asyncio.sleep(_until_next_beat(asyncio.get_running_loop().time()))

    def rest(self) -> None:
        """Once the frames at hand are used up, read no more before the next beat.

        The wait is part of `next`, so that a timeout round it rings even if frames never run out.
        """
        self._is_resting = True

    async def next(self) -> list[str] | None:
        """The data of the next frame and of those that came with it, or None at the end."""
        found = []
        async for frame in self._frames:
            if frame.data:
                found.append(frame.data)
            if not self._waiting:
                return found
            self._waiting -= 1
        return found or None


def _until_next_beat(now: float) -> float:
    """All answers keep one beat, since waking for each in turn costs more than its work."""
    return _BEAT_S - (now + _TIMER_SLACK_S) % _BEAT_S + _TIMER_SLACK_S
