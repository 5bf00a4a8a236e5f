"""Keeping a term in one block with its definition, so that they are quoted together."""

import re

from selectolax.lexbor import LexborNode

from quoth.pages.model import CODE_OFF, GAP, unshown
from quoth.reading.regions import HEADINGS
from quoth.reading.tree import select

_DEFINED = "\ufde6"
_ALSO = "\ufde7"  # Another name for the same thing follows.
_GOES_ON = "\ufde8"
_JOINT = re.compile(f"([{_DEFINED}{_ALSO}{_GOES_ON}])")
_LONGEST_DEFINITION = 600  # That is kept whole, when it has several paragraphs.


def mark_definitions(root: LexborNode) -> None:
    """A term with an id is left alone, as it heads an entry of its own."""
    for term in select(root, "dt:not([id])"):
        following = _next_element(term)
        if following is None or term.css_first(f"{HEADINGS}, pre, table"):
            continue
        text = following.text().strip()
        if not (text and term.text().strip()):
            continue
        if following.tag == "dt":
            term.insert_after(_ALSO)
        elif following.tag == "dd":
            term.insert_after(_DEFINED)
            if len(text) <= _LONGEST_DEFINITION:
                _mark_paragraphs(following)


def join_definitions(text: str, edge: str, openers: tuple[str, ...]) -> str:
    """`edge` parts blocks, and `openers` begin those that cannot be joined, such as code."""
    if not (_DEFINED in text or _ALSO in text):
        return text
    first, *rest = _JOINT.split(text)
    blank = f" \t\r\n{edge}{GAP}"
    pieces = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        before, after = pieces.pop().rstrip(blank), piece.lstrip(blank)
        if joint == _GOES_ON and not after.startswith(openers):
            sign = GAP if before.endswith((".", "。", "!", "?", ":")) else unshown(";")
        elif joint == _GOES_ON or before.removesuffix(CODE_OFF).endswith((":", "：", "?", "？")):
            sign = GAP
        else:
            sign = unshown(":" if joint == _DEFINED else ",")
        pieces += [before, sign, edge if after.startswith(openers) else f" {GAP}", after]
    return "".join(pieces)


def _mark_paragraphs(definition: LexborNode) -> None:
    for node in list(definition.iter()):
        following = _next_element(node)
        pair = (node, following)
        if all(each and each.tag == "p" and each.text().strip() for each in pair):
            node.insert_after(_GOES_ON)


def _next_element(node: LexborNode) -> LexborNode | None:
    following = node.next
    while following is not None and not following.is_element_node:
        following = following.next
    return following
