"""Gzip for the site's files: once for each version of a file, and off the event loop."""

import asyncio
import gzip
import io
import re
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.responses import FileResponse, Response, StreamingResponse

from quoth.web.memo import Memo

_SMALLEST_BYTES = 500
# A larger file goes out as it is. Were its result too large to keep, each request would pay.
_LARGEST_BYTES = 60 * 2**20
_KEPT_BYTES = 64 * 2**20
_AT_ONCE = 4
_LEVEL = 4
_PIECE_BYTES = 64 * 1024
_COMPRESSIBLE = re.compile(r"^text/|(json|xml|javascript|wasm|icon|font/[ot]tf)$")


class Compressor:
    def __init__(self) -> None:
        self._memo: Memo[bytes] = Memo(_KEPT_BYTES, _AT_ONCE)

    async def compressed(self, plain: FileResponse) -> Response:
        """The same response in gzip, or `plain` itself where that gains nothing."""
        status, headers = plain.stat_result, dict(plain.headers)
        if (
            status is None
            or "content-encoding" in headers
            or not _SMALLEST_BYTES <= status.st_size <= _LARGEST_BYTES
            or not _COMPRESSIBLE.search(headers["content-type"].partition(";")[0])
        ):
            return plain
        path = Path(plain.path)
        # A build can set a file's mtime back, but not its ctime.
        version = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        body = await self._memo.get(version, lambda: asyncio.to_thread(_gzip, path))
        headers |= {
            "content-encoding": "gzip",
            "content-length": str(len(body)),
            "vary": "Accept-Encoding",
            # Weak, since ranges count the plain file's bytes and must not resume these.
            "etag": f"W/{headers['etag']}",
        }
        headers.pop("accept-ranges", None)
        if len(body) <= _PIECE_BYTES:
            return Response(body, plain.status_code, headers)
        return StreamingResponse(_pieces(body), plain.status_code, headers)


def _gzip(path: Path) -> bytes:
    packed = io.BytesIO()
    with path.open("rb") as file, gzip.GzipFile("", "wb", _LEVEL, packed, mtime=0) as packer:
        shutil.copyfileobj(file, packer, 16 * _PIECE_BYTES)
    return packed.getvalue()


async def _pieces(body: bytes) -> AsyncIterator[bytes]:
    """Sent whole, the body would be copied into the buffer of every slow reader."""
    for start in range(0, len(body), _PIECE_BYTES):
        yield body[start : start + _PIECE_BYTES]
        # Sending to a fast reader, or to one who has left, never waits.
        await asyncio.sleep(0)
