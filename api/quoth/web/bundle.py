"""The chat's built scripts, and the response that they share with other small bodies."""

import gzip
import hashlib
from functools import cache, lru_cache
from importlib.resources import files

import brotli
from starlette.requests import Request
from starlette.responses import Response

from quoth.web.static import accepted_encodings


@cache
def scripts() -> dict[str, bytes]:
    """What `make bundle` built, by the name it is served under. A click imports `chat`."""
    built = {
        file.name.removesuffix(".min.js"): file.read_bytes()
        for file in (files("quoth.web") / "chat").iterdir()
        if file.name.endswith(".min.js")
    }
    built["chat"] = built.pop("bundle")
    return built


def compressed_response(request: Request, content: bytes, media_type: str) -> Response:
    """A small body that is revalidated on each use, so that it always matches the server."""
    encoding = next(iter(accepted_encodings(request.headers)), "")
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}{encoding}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if encoding:
        headers["Content-Encoding"] = encoding
        content = _compress(content, encoding)
    return Response(content, media_type=media_type, headers=headers)


@lru_cache(maxsize=256)
def _compress(content: bytes, encoding: str) -> bytes:
    return bytes(brotli.compress(content)) if encoding == "br" else gzip.compress(content, mtime=0)
