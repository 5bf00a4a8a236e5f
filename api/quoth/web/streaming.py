"""A streamed response that always lets go of what produces it."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import anyio
from starlette.responses import StreamingResponse
from starlette.types import Send

# Time past the answer's own deadline for the reader to take the end of it.
GRACE_S = 10
# A silence is noticed at the second look, so none lasts longer than twice this.
LOOK_EVERY_S = 4.0


class AnswerResponse(StreamingResponse):
    """Sends `heartbeat` during a silence, so that a reader can tell it from a dead network."""

    def __init__(
        self,
        chunks: AsyncGenerator[bytes],
        media_type: str,
        answer_s: float,
        heartbeat: bytes = b"",
    ) -> None:
        headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
        super().__init__(chunks, media_type=media_type, headers=headers)
        self._chunks = chunks
        self._deadline_s = answer_s + GRACE_S
        self._heartbeat = heartbeat
        self._is_silent = True

    async def stream_response(self, send: Send) -> None:
        # One deadline drops a client that stopped reading, at no cost for each chunk.
        try:
            with anyio.move_on_after(self._deadline_s):
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
                await self._send_chunks(send)
                await send({"type": "http.response.body"})
        finally:
            with anyio.CancelScope(shield=True):
                await self._chunks.aclose()

    async def _send_chunks(self, send: Send) -> None:
        beating = asyncio.create_task(self._beat(send))
        try:
            async for chunk in self._chunks:
                self._is_silent = False
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        finally:
            beating.cancel()

    async def _beat(self, send: Send) -> None:
        # A server may raise this for a reader who has left.
        with suppress(OSError):
            while self._heartbeat:
                await asyncio.sleep(LOOK_EVERY_S)
                if self._is_silent:
                    beat = self._heartbeat
                    await send({"type": "http.response.body", "body": beat, "more_body": True})
                self._is_silent = True
