"""The bytes that arrived before a connection broke."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2


async def salvage(response: httpx2.Response) -> None:
    """Have a response give all that it received, and only then its failure.

    aiohttp raises at once, though it may hold the answer's last words and its final usage.
    """
    response.stream = _Salvaged(response.stream)


class _Salvaged(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._stream:
                yield chunk
        except httpx2.TransportError:
            # Neither the SDK nor aiohttp has a public way to these bytes.
            yield self._stream._stream._aiohttp_response.content._read_nowait(-1)
            raise

    async def aclose(self) -> None:
        await self._stream.aclose()
