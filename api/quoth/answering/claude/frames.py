"""A response's Server-Sent Events, read by the SDK, and which of them arrived together."""

from collections.abc import AsyncIterator
from typing import cast

import anthropic
import httpx2


class Frames:
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        self._waiting = 0
        # The SDK reads nothing of a response but `aiter_bytes`.
        self._frames = anthropic.AsyncStream.raw_events(cast(httpx2.Response, self))

    async def aiter_bytes(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_bytes():
            # This may count too few, which only leaves frames unjoined, but never too many.
            self._waiting = chunk.rpartition(b"\n\n")[0].count(b"\n\nevent: ")
            yield chunk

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
