"""The chat's modules and styles, joined and shrunk into the one file that a click imports."""

import gzip
import hashlib
import json
import re
import string
from functools import cache, lru_cache
from importlib.resources import files

import brotli
import rcssmin
import rjsmin
from starlette.requests import Request
from starlette.responses import Response

from quoth.web.static import accepted_encodings

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";$', re.MULTILINE)
_PRIVATE = re.compile(r"#\w+")
_SHRINKABLE = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*") | (?P<private>\#\w+) | (?P<const>\bconst\b)
    | (?<!\w)\((?P<argument>\w+)\)(?==>) | [;,](?=\}) | ,(?=[)\]])""",
    re.VERBOSE,
)
_STYLES = '"/* chat.css */"'


@cache
def chunk() -> bytes:
    """The modules share one scope once joined, so their top-level names must differ."""
    folder = files("quoth.web") / "chat"
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (folder / name).read_text("utf-8")
        for needed in _IMPORT.findall(source):
            add(needed)
        own = _IMPORT.sub("", source)
        modules.setdefault(name, own if name == "main.js" else re.sub(r"(?m)^export ", "", own))

    add("main.js")
    styles = json.dumps(rcssmin.cssmin((folder / "chat.css").read_text("utf-8")))
    return _shrink("\n".join(modules.values())).replace(_STYLES, styles).encode()


def _shrink(source: str) -> str:
    """Past what rjsmin does: short private names, and no punctuation that can be left out."""
    script: str = rjsmin.jsmin(source)
    names = dict(zip(dict.fromkeys(_PRIVATE.findall(script)), string.ascii_letters, strict=False))

    def shorten(match: re.Match[str]) -> str:
        if match["private"]:
            return f"#{names.get(match[0], match[0][1:])}"
        return match["text"] or match["argument"] or ("let" if match["const"] else "")

    return _SHRINKABLE.sub(shorten, script)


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
