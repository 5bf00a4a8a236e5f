"""Under `--watch`, pages reload themselves. The script is added as they are sent, not on disk."""

import codecs
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

import anyio
from starlette.datastructures import Headers
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.types import Scope

from quoth.web.served import Served
from quoth.web.static import SiteFiles

_NO_STORE = {"Cache-Control": "no-store"}
# With these, a browser could get a page in a form that has no script, or an earlier build's.
_UNHEEDED = (b"accept-encoding", b"if-none-match", b"if-modified-since")
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def preview_route(served: Served, name: str) -> Response | None:
    """The script, or the release that it asks after. None for any other name under /ask/."""
    if name == "preview":
        return PlainTextResponse(served.release, headers=_NO_STORE)
    if name == "preview.js":
        script = (files("quoth.web") / name).read_bytes()
        return Response(script, headers=_NO_STORE, media_type="text/javascript")
    return None


class PreviewFiles(SiteFiles):
    def __init__(self, served: Served) -> None:
        super().__init__(served.site_folder, served.home)
        # A build writes its pages before its index goes live, so no page is older than this.
        source = f"{served.ask_root}/preview.js?{urlencode({'release': served.release})}"
        self._tag = f'<script type="module" src="{escape(source)}"></script>'

    async def get_response(self, path: str, scope: Scope) -> Response:
        asked = Headers(scope=scope)
        # HTML that a page's own script fetches, such as a menu, is no page.
        is_page = asked.get("sec-fetch-dest", "document") in ("document", "iframe", "frame")
        if not is_page or "range" in asked:
            return await super().get_response(path, scope)
        headers = [header for header in scope["headers"] if header[0] not in _UNHEEDED]
        response = await super().get_response(path, {**scope, "headers": headers})
        content_type = response.headers.get("content-type", "")
        if isinstance(response, FileResponse) and content_type.startswith("text/html"):
            page = await anyio.to_thread.run_sync(Path(response.path).read_bytes)
            page += self._tag.encode(_WIDE_ENCODINGS.get(page[:2], "utf-8"))
            return Response(page, response.status_code, _NO_STORE | {"Content-Type": content_type})
        if response.status_code == 404:
            # The next save may bring this page, or bring it back.
            return HTMLResponse(f"<!DOCTYPE html><p>Not Found</p>{self._tag}", 404, _NO_STORE)
        return response
