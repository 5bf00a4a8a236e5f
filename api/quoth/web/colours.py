"""The owner's colours, for a no-script page that loads none of the site's styles."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)")
_VARIABLE = re.compile(r"(--quoth-(?:accent|background|text|font))\s*:\s*([^;{}]{1,200})")


def owners_colours(folder: Path, base_path: str) -> str:
    """A CSS rule with the variables that the home page sets, or ""."""
    values: dict[str, str] = {}
    for styles in _home_styles(folder, base_path):
        for name, value in _VARIABLE.findall(_COMMENT.sub("", styles)):
            # A later value is most often for dark mode, and must not be mixed with the first.
            values.setdefault(name, value.strip())
    declarations = "".join(f"{name}:{value};" for name, value in values.items())
    return f".quoth-plain{{{declarations}}}\n" if values else ""


def _home_styles(folder: Path, base_path: str) -> Iterator[str]:
    # Most servers never show the no-script page, and need no HTML parser.
    from selectolax.lexbor import LexborHTMLParser

    for node in LexborHTMLParser(_read(folder, "index.html")).css("style, link[rel~=stylesheet]"):
        if node.tag == "style":
            yield node.text()
            continue
        with suppress(ValueError):
            path = urlsplit(urljoin(base_path, node.attributes.get("href") or "")).path
            yield _read(folder, unquote(path.removeprefix(base_path)))


def _read(folder: Path, path: str) -> str:
    file = (folder / path).resolve()
    with suppress(OSError):
        if file.is_relative_to(folder.resolve()):
            return file.read_text("utf-8", errors="replace")
    return ""
