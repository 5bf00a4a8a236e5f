"""A parsed page that knows what it lacks.

Each search walks the whole tree, and most are for things that few pages have. One walk lists the
page's tags, attributes and classes, and `select` spares the searches that the list rules out.
"""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple, cast

from selectolax.lexbor import LexborHTMLParser, LexborNode

_COMMA = re.compile(r",(?![^(]*\))")
_PART = re.compile(
    r"""\[(?P<attribute>[\w-]+)(?:\W?=["']?(?P<value>[\w./:+-]*))?[^\]]*\]"""
    r"|#(?P<id>[\w-]+)|(?P<name>\.?[\w-]+)|:[\w-]+(?:\([^)]*\))?"
)


class _Needs(NamedTuple):
    """What a page must have, in lower case, for a selector to match."""

    selector: str
    names: frozenset[str]  # Like `time`, `.post-date` and `[rel]`.
    values: tuple[tuple[str, str], ...]  # An attribute, and a part of its value.


class Tree(LexborHTMLParser):
    def __init__(self, html: str | bytes) -> None:
        super().__init__(html)
        self.take_stock()

    def take_stock(self) -> None:
        """Call this again after adding something that `select` has to find."""
        tags: set[str | None] = set()
        attributes: set[tuple[str, str | None]] = set()
        for node in self.root.traverse() if self.root else ():
            tags.add(node.tag)
            attributes.update(node.attributes.items())
        values = defaultdict(list)
        for name, value in attributes:
            values[name].append(value or "")
        self.classes = set(" ".join(values.get("class", ())).split())
        self._values = {name: " ".join(found).lower() for name, found in values.items()}
        self._names = tags | {f".{name.lower()}" for name in self.classes}
        self._names |= {f"[{name}]" for name in values}

    def possible(self, selectors: str) -> str:
        """Those of a list of selectors that may match."""
        possible = [
            selector
            for selector, names, values in _needs(selectors)
            if names <= self._names
            and (not values or all(part in self._values[name] for name, part in values))
        ]
        return ", ".join(possible)


def tree_of(node: LexborNode) -> Tree:
    return cast(Tree, node.parser)


def select(scope: Tree | LexborNode, selectors: str) -> list[LexborNode]:
    """Like `css`, for Quoth's own plain selectors and for what the page had when it was parsed."""
    possible = (scope if isinstance(scope, Tree) else tree_of(scope)).possible(selectors)
    return scope.css(possible) if possible else []


def with_classes(scope: LexborNode, names: frozenset[str]) -> list[LexborNode]:
    """The elements that have one of these lower-case classes, however it is spelt."""
    found = [name for name in tree_of(scope).classes if name.lower() in names]
    # Each selector is tried on every element, so one stands for all of a name's spellings.
    mixed = {name.lower() for name in found if not name.islower()}
    written = [f".{name}" for name in found if name.lower() not in mixed]
    written += [f"[class~={name} i]" for name in mixed]
    return scope.css(", ".join(written)) if written else []


@cache
def _needs(selectors: str) -> list[_Needs]:
    needs = []
    for selector in _COMMA.split(selectors):
        names, values = set(), []
        for part in _PART.finditer(selector.lower()):
            if attribute := part["attribute"]:
                names.add(f"[{attribute}]")
                if part["value"]:
                    values.append((attribute, part["value"]))
            elif part["id"]:
                names.add("[id]")
                values.append(("id", part["id"]))
            elif part["name"]:
                names.add(part["name"])
        needs.append(_Needs(selector.strip(), frozenset(names), tuple(values)))
    return needs
