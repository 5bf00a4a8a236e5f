"""A streamed response that always lets go of what produces it."""

from collections.abc import AsyncGenerator

import anyio
from starlette.responses import StreamingResponse
from starlette.types import Send

# Time past the answer's own deadline for the reader to take the end of it.
GRACE_S = 10


class AnswerResponse(StreamingResponse):
    def __init__(self, chunks: AsyncGenerator[bytes], media_type: str, answer_s: float) -> None:
        headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
        super().__init__(chunks, media_type=media_type, headers=headers)
        self._chunks = chunks
        self._deadline_s = answer_s + GRACE_S

    async def stream_response(self, send: Send) -> None:
        # One deadline drops a client that stopped reading, at no cost for each chunk.
        try:
            with anyio.move_on_after(self._deadline_s):
                await super().stream_response(send)
        finally:
            with anyio.CancelScope(shield=True):
                await self._chunks.aclose()
