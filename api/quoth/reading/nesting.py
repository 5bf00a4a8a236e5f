"""How deep a page nests, found before parsing: the parser is quadratic in it, and deaf to signals.

This follows HTML's rules for which tag closes which, and builds no tree.
"""

import codecs
import re
from collections import defaultdict
from functools import lru_cache

from quoth.reading.tidiness import (
    ATTRIBUTES,
    COMMENT,
    FORMATTING,
    NEVER_OPEN,
    RAW_TEXT,
    is_surely_within,
)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_TAG = re.compile(
    rf"<(?:{COMMENT}|(/?)([a-z][^\s/>]*+)({ATTRIBUTES})>?|[!?/][^>]*+>?)", re.DOTALL | re.ASCII
)
_RAW_TEXT_END = {name: re.compile(rf"</{name}[\s/>]|\Z") for name in RAW_TEXT}
_HEADINGS = _names("h1 h2 h3 h4 h5 h6")
_BLOCKS = _HEADINGS | _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr li listing main menu nav ol p pre search section summary "
    "table ul"
)
_TABLE_LEVELS = {"td": 3, "th": 3, "tr": 2} | dict.fromkeys(
    _names("tbody thead tfoot caption colgroup"), 1
)
_CELLS = _names("td th caption applet marquee object template")
# Inside SVG and MathML, the same names follow other rules. Here they have a colon before them.
_HTML_ISLANDS = _names(":foreignobject :desc :title :mi :mo :mn :ms :mtext")
_WALLS = _CELLS | _HTML_ISLANDS | {"table", "select"}
_SPECIAL = _BLOCKS | _WALLS | _names("button noscript frameset") | _TABLE_LEVELS.keys()
_LEAVES_FOREIGN = (FORMATTING - {"a", "font"}) | _HEADINGS
_LEAVES_FOREIGN |= _names(
    "blockquote body br center dd div dl dt embed head hr img li listing menu meta ol p pre ruby "
    "span sub sup table ul var"
)
# Kinds of element whose nearest open one matters. No tag's name starts with a dot.
_KINDS = {
    ".special": _SPECIAL,
    ".wall": _WALLS,
    ".p wall": _WALLS | {"button"},
    ".list wall": _WALLS | {"ul", "ol"},
    ".item wall": _SPECIAL - {"address", "div", "p"},
    ".cell": _CELLS,
    ".table": _names("table template"),
    ".heading": _HEADINGS,
    ".definition": _names("dd dt"),
    ".ruby": _names("rb rp rt dd dt li p option optgroup"),  # What an annotation closes.
}
# A start tag closes the nearest of the first kind, unless one of the second is nearer.
_CLOSES = {
    "li": ("li", ".item wall"),
    "dd": (".definition", ".item wall"),
    "dt": (".definition", ".item wall"),
    "button": ("button", ".wall"),
    "input": ("select", ".wall"),
}
# These close only the innermost element, and some only inside a certain parent.
_FOLLOWS = {"option": [("option", "")], "optgroup": [("option", ""), ("optgroup", "select")]}
_FOLLOWS |= {name: [(".ruby", "ruby")] for name in ("rb", "rp", "rt")}
_FOLLOWS |= {name: [(".heading", "")] for name in _HEADINGS}
_END_WALLS = (
    dict.fromkeys(_SPECIAL - {"noscript"}, ".wall")
    | dict.fromkeys([*_TABLE_LEVELS, "table"], ".table")
    | {"p": ".p wall", "li": ".list wall", "template": "template"}
)
_MOST_ALIKE = 3  # Of identical formatting tags, HTML reopens no more.
# Every block gets its own copy of each unclosed formatting tag, which multiplies a page's size.
_MOST_REOPENED = 200_000


def is_too_deep(html: bytes, limit: int) -> bool:
    is_wide = html.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = html.decode("utf-16", "replace").lower() if is_wide else html.lower().decode("latin-1")
    if is_surely_within(text, limit):
        return False
    # Inside a frameset the parser ignores other tags, so none of them closes it.
    if text.count("<frameset") > limit:
        return True
    elements, at = _OpenElements(), 0
    while tag := _TAG.search(text, at):
        if elements.unclosed and tag.start() > at:
            elements.reopen()
        at = tag.end()
        slash, name, attributes = tag.groups()
        if slash:
            elements.end(name)
        elif name in _RAW_TEXT_END and not elements.in_foreign:
            end = _RAW_TEXT_END[name].search(text, at)
            at = end.end() if end else len(text)
        elif name:
            elements.start(name, attributes)
        if len(elements.stack) > limit or elements.reopened > _MOST_REOPENED:
            return True
    return False


@lru_cache(maxsize=1024)
def _keys(name: str) -> tuple[str, ...]:
    kinds = [kind for kind, names in _KINDS.items() if name in names]
    return (name, *kinds) if name.startswith(":") else (name, *kinds, ".html")


class _OpenElements:
    """The parser's stack. Nothing here searches it, so that stray tags cost no more than others."""

    def __init__(self) -> None:
        self.stack: list[tuple[tuple[str, ...], str]] = []  # A name and its kinds; attributes.
        self.unclosed: list[tuple[str, str]] = []  # Formatting that outlives its parent.
        self.reopened = 0
        self._places: defaultdict[str, list[int]] = defaultdict(lambda: [-1])

    @property
    def innermost(self) -> str:
        return self.stack[-1][0][0] if self.stack else ""

    @property
    def in_foreign(self) -> bool:
        return self.innermost.startswith(":") and self.innermost not in _HTML_ISLANDS

    def start(self, name: str, attributes: str) -> None:
        while name in _LEAVES_FOREIGN and self.in_foreign:
            self._pop()
        if name in ("svg", "math") or self.in_foreign:
            if not attributes.endswith("/"):
                self._push(f":{name}")
            return
        if name in _TABLE_LEVELS:
            self._start_table_part(name)
            return
        if name == "select" and self._places[name][-1] >= max(0, self._places[".wall"][-1]):
            self._close(name, ".wall")
            return
        if name in _CLOSES:
            self._close(*_CLOSES[name])
        elif name == "table":
            self._close("table", ".cell")
        if name in _BLOCKS:
            self._close("p", ".p wall")
            self._drop_closed()
        elif name in ("a", "nobr"):
            self._end_formatting(name)
        for key, parent in _FOLLOWS.get(name, ()):
            is_inside = not parent or self._places[parent][-1] >= max(0, self._places[".wall"][-1])
            if is_inside and self.stack and key in self.stack[-1][0]:
                self._pop()
        if self.unclosed and name not in _BLOCKS:
            self.reopen()
        is_inner_form = name == "form" and self._places["form"][-1] > self._places["template"][-1]
        if name not in NEVER_OPEN and not is_inner_form:
            self._push(name, attributes)

    def end(self, name: str) -> None:
        innermost = self.innermost
        if innermost == name and not self.unclosed:
            self._pop()
        elif innermost.startswith(":") and self._places[f":{name}"][-1] > self._places[".html"][-1]:
            self._close(f":{name}", ".html")
        elif name in FORMATTING:
            self._end_formatting(name)
        elif name == "form":
            self._remove(name)
        else:
            self._close(".heading" if name in _HEADINGS else name, _END_WALLS.get(name, ".special"))
        self._drop_closed()

    def reopen(self) -> None:
        self.reopened += len(self.unclosed)
        while self.unclosed:
            self._push(*self.unclosed.pop())

    def _start_table_part(self, name: str) -> None:
        table = self._places[".table"][-1]
        if table < 0:
            return
        kept = table + 1
        for keys, _ in self.stack[kept : kept + 2]:
            is_parent = _TABLE_LEVELS.get(keys[0], 3) < _TABLE_LEVELS[name]
            if not is_parent or keys[0] in ("caption", "colgroup"):
                break
            kept += 1
        self._cut(kept)
        self._push(name)

    def _end_formatting(self, name: str) -> None:
        for at, (unclosed, _) in enumerate(self.unclosed):
            if unclosed == name:
                del self.unclosed[at]
                return
        if self._places[name][-1] > self._places[".special"][-1]:
            self._cut(self._places[name][-1] + 1)
            self._pop()
        else:
            self._remove(name)

    def _remove(self, name: str) -> None:
        """Close an element, but not those inside it. It still counts until they close."""
        at = self._places[name][-1]
        if at <= self._places[".wall"][-1]:
            return
        keys = self.stack[at][0]
        self._places[name].pop()
        self.stack[at] = ((".closed", *keys[1:]), "")
        self._places[".closed"].append(at)

    def _close(self, key: str, wall: str) -> None:
        at = self._places[key][-1]
        if at >= 0 and at >= self._places[wall][-1]:
            self._cut(at)

    def _cut(self, depth: int) -> None:
        while len(self.stack) > depth:
            keys, attributes = self.stack[-1]
            self._pop()
            tag = (keys[0], attributes)
            if keys[0] in _CELLS:
                self.unclosed.clear()
            elif keys[0] in FORMATTING:
                is_surplus = self.unclosed.count(tag) >= _MOST_ALIKE
                if not is_surplus:
                    self.unclosed.append(tag)

    def _push(self, name: str, attributes: str = "") -> None:
        keys = _keys(name)
        for key in keys:
            self._places[key].append(len(self.stack))
        self.stack.append((keys, attributes))

    def _pop(self) -> None:
        for key in self.stack.pop()[0]:
            self._places[key].pop()

    def _drop_closed(self) -> None:
        while self.innermost == ".closed":
            self._pop()
