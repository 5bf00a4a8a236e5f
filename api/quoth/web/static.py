"""The site's own files. Starlette does ranges, validators, gzip and the 404 page."""

import mimetypes
import os
import re
import stat
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.staticfiles import NotModifiedResponse, StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.home import Home

_SUFFIXES = {"br": ".br", "gzip": ".gz"}
# Starlette compresses anew for each request, so a larger file goes as it is on disk.
_LARGEST_GZIP_BYTES = 2**20
_GZIP_LEVEL = 4
_COMPRESSIBLE = re.compile(r"text/|[^;]*(json|xml|javascript|wasm|icon|font/[ot]tf)")
# Resolving a path costs the square of its depth.
_DEEPEST_PATH = 64
_FINGERPRINT = re.compile(r"[.-](?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}(\.min)?\.(css|js|woff2?)$")
_OWN_CHARSET = re.compile(rb"(?i)\A(?:\xff\xfe|\xfe\xff|@charset)|<meta[^>]+charset")
_HTML = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)")


def accepted_encodings(headers: Headers) -> list[str]:
    """Those that Quoth offers and the client takes, best first."""
    offers = re.findall(r"([\w-]+)\s*(?:;\s*q=([\d.]+))?", headers.get("accept-encoding", ""))
    taken = {name.lower() for name, weight in offers if not weight or weight.strip("0.")}
    return [encoding for encoding in _SUFFIXES if encoding in taken]


class SiteFiles(StaticFiles):
    def __init__(self, folder: Path, home: Home) -> None:
        super().__init__(directory=folder, html=True, check_dir=False)
        self._folder = folder
        self._home = home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self.get_response(self.get_path(scope), scope)
        await _gzipped(response, scope)(scope, receive, send)

    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            return PlainTextResponse(error.detail, error.status_code, error.headers)
        if isinstance(response, RedirectResponse):
            # Relative, since a proxy's host and scheme are not ours to know.
            name, query = quote(scope["path"].rpartition("/")[2]), scope["query_string"]
            return RedirectResponse(f"./{name}/" + (f"?{query.decode('latin-1')}" if query else ""))
        if isinstance(response, FileResponse) and response.status_code == 404:
            response.headers["Content-Type"] = _content_type(Path(response.path))
        return response

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        """The file itself, a folder with an index, or the page that a clean URL stands for."""
        parts = Path(path).parts
        # The name asked for counts as well as the file's own, since a dotfile may be a link.
        named = parts[1:] if parts[:1] == (".well-known",) else parts
        if len(parts) > _DEEPEST_PATH or any(part.startswith(".") for part in named):
            return "", None
        for candidate in (path, f"{path}.html"):
            try:
                found, status = super().lookup_path(candidate)
            except OSError:
                continue
            if not (status and self._home.is_public(self._folder, Path(found))):
                continue
            if stat.S_ISREG(status.st_mode) or Path(found, "index.html").exists():
                return found, status
        return "", None

    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        file, asked = Path(full_path), Headers(scope=scope)
        content_type = _content_type(file)
        headers = {
            "Content-Type": content_type,
            "Cache-Control": _cache_control(file.name, content_type),
            "Vary": "Accept-Encoding",
        }
        for encoding in [] if "range" in asked else accepted_encodings(asked):
            packed = file.with_name(file.name + _SUFFIXES[encoding])
            if packed.is_file() and not packed.is_symlink():
                status = packed.stat()
                if int(status.st_mtime) >= int(stat_result.st_mtime):
                    file, stat_result, headers["Content-Encoding"] = packed, status, encoding
                    break
        response = FileResponse(file, status_code, headers, stat_result=stat_result)
        if self.is_not_modified(response.headers, asked):
            return NotModifiedResponse(response.headers)
        return response


def _gzipped(response: Response, scope: Scope) -> ASGIApp:
    asked, headers = Headers(scope=scope), response.headers
    if (
        not isinstance(response, FileResponse)
        or "gzip" not in accepted_encodings(asked)
        or "range" in asked
        or scope["method"] == "HEAD"
        or int(headers["content-length"]) > _LARGEST_GZIP_BYTES
        or not _COMPRESSIBLE.match(headers["content-type"])
    ):
        return response
    # Weak, since ranges count the plain file's bytes and must not resume these.
    headers["ETag"] = f"W/{headers['etag']}"
    return GZipMiddleware(response, compresslevel=_GZIP_LEVEL)


def _content_type(file: Path) -> str:
    guess, packing = mimetypes.guess_type(file.name)
    if packing or (guess and not guess.startswith("text/")):
        return "application/octet-stream" if packing or not guess else guess
    try:
        with file.open("rb") as opened:
            start = opened.read(1024)
    except OSError:
        start = b""
    if guess is None:
        if b"\0" in start or (file.suffix and not _HTML.match(start)):
            return "application/octet-stream"
        guess = "text/html" if _HTML.match(start) else "text/plain"
    # A charset in the header would overrule the one that a page declares.
    return guess if _OWN_CHARSET.search(start) else f"{guess}; charset=utf-8"


def _cache_control(name: str, content_type: str) -> str:
    if _FINGERPRINT.search(name):
        return "public, max-age=31536000, immutable"
    # A picture can state a fact that a publish has changed. A font cannot.
    return "public, max-age=3600" if content_type.startswith("font/") else "no-cache"
