"""Where a page leads and which words it has, in a time that grows only with its length."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from lxml import etree

from quoth.hosted.alike import words_of
from quoth.reading.html.charsets import as_utf8

_PIECE_BYTES = 4096
_DEEPEST = 400
_MOST_WORDS_OF_A_STUB = 30  # A page with more has a script that leaves it only on some event.
_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_REFRESH = re.compile(r"""(?i)[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""")
_SETS_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href|\.pathname)?\s*=|\.(?:replace|assign)\()\s*["'`]([^"'`$]{1,500})"""
)


@dataclass
class Markup:
    links: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    styles: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    base: str = ""
    feed: str = ""
    chat: str = ""  # The script that its Ask button loads.
    refresh: str = ""
    is_noindex: bool = False
    has_password: bool = False

    @cached_property
    def words(self) -> set[str]:
        return words_of("".join(self.text))

    @property
    def onward(self) -> str:
        """Where it sends a visitor, by a <meta> or by a script."""
        if self.refresh or len(self.words) > _MOST_WORDS_OF_A_STUB:
            return self.refresh
        found = _SETS_LOCATION.search("".join(self.scripts))
        return found[1] if found else ""


def scan(html: bytes) -> Markup:
    """A parser searches its open elements at each end tag, so a deep one is replaced."""
    html, target, at = as_utf8(html), _Target(), 0
    while at < len(html):
        parser = etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
        target.depth = 0
        while at < len(html) and target.depth < _DEEPEST:
            end = html.find(b"<", at + _PIECE_BYTES)
            end = len(html) if end < 0 else end
            parser.feed(html[at:end])
            at = end
        parser.close()
    return target.found


class _Target:
    def __init__(self) -> None:
        self.found, self.depth = Markup(), 0
        self._text = self.found.text  # The list that takes the text which comes next.

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        found = self.found
        self.depth += 1
        self._text = {"script": found.scripts, "style": found.styles}.get(tag, found.text)
        self._text.append(" ")
        if tag in _LINKS:
            href = attributes.get(_LINKS[tag], "")
            found.chat = found.chat or attributes.get("data-quoth", "")
            # That is how a wiki or a shop marks its edit, sort and basket links.
            is_action = "nofollow" in attributes.get("rel", "").lower()
            found.links.append(href.partition("?")[0] if is_action else href)
        elif tag == "link":
            self._link(attributes)
        elif tag == "base":
            found.base = found.base or attributes.get("href", "")
        elif tag == "input" and attributes.get("type", "").lower() == "password":
            found.has_password = True
        elif tag == "meta":
            name = (attributes.get("name") or attributes.get("http-equiv", "")).lower()
            content = attributes.get("content", "")
            if name == "refresh" and (onward := _REFRESH.search(content)):
                found.refresh = onward[1]
            found.is_noindex |= name == "robots" and "noindex" in content.lower()

    def _link(self, attributes: dict[str, str]) -> None:
        href, kinds = attributes.get("href", ""), attributes.get("rel", "").lower().split()
        if "stylesheet" in kinds:
            self.found.sheets.append(href)
        elif "alternate" in kinds and re.search("rss|atom", attributes.get("type", "")):
            self.found.feed = self.found.feed or href
        elif "hreflang" in attributes:
            self.found.links.append(href)

    def end(self, tag: str) -> None:
        self.depth -= 1
        self._text = self.found.text
        self._text.append(" ")

    def data(self, text: str) -> None:
        self._text.append(text)

    def close(self) -> None:
        pass
