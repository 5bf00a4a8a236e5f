"""Heading ids and a table of contents, for a theme that asks for them."""

import re
from collections import Counter
from html import unescape
from typing import NamedTuple

import regex

from quoth.pages.analyser import fold

_HEADING = re.compile(r"<!--.*?-->|<h([1-6])\b([^>]*)>(.{0,2000}?)</h\1>", re.DOTALL)
_ID = re.compile(r"""\sid=["']([^"']+)""")
# Those of the theme and the Ask page.
_RESERVED = ("main", "menu")


class Heading(NamedTuple):
    level: int
    id: str
    text: str


class Outline(NamedTuple):
    html: str
    headings: list[Heading]


def outline(content: str) -> Outline:
    """The content with an id on every heading. Ids that it already has are kept."""
    taken = {*_ID.findall(content), *_RESERVED}
    uses: Counter[str] = Counter()
    headings = []

    def label(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        level, attributes, inner = match.groups()
        text = " ".join(unescape(re.sub("<[^>]*>", "", inner)).split()).removesuffix("¶")
        if own := _ID.search(attributes):
            name = unescape(own[1])
        else:
            name = stem = "-".join(regex.findall(r"[\w\p{M}]+", fold(text.lower()))) or "section"
            while name in taken:
                uses[stem] += 1
                name = f"{stem}-{uses[stem] + 1}"
            taken.add(name)
            attributes += f' id="{name}"'
        if text:
            headings.append(Heading(int(level), name, text))
        return f"<h{level}{attributes}>{inner}</h{level}>"

    html = _HEADING.sub(label, content)
    # What scrolls sideways has to be reachable by keyboard.
    return Outline(re.sub(r"<(pre|table)\b(?![^>]*tabindex)", r'<\1 tabindex="0"', html), headings)
