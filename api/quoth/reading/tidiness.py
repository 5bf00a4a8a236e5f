"""A quick proof that a page is shallow, which holds for nearly all that generators write."""

import re

RAW_TEXT = ("script", "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes")
NEVER_OPEN = frozenset(
    """area base basefont bgsound br col embed frame hr image img input keygen link meta param
    source track wbr html head body""".split()  # noqa: SIM905
)
FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
COMMENT = r"!--(?:-?>|.*?(?:--!?>|\Z))"
ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))*+"""

_SHAPES = ("path", "g", "use", "circle", "ellipse", "rect", "line", "polyline", "polygon", "defs")
# After these, an end tag may be ignored though it is in its place.
_IRREGULAR = frozenset(
    {"svg", "math", "frameset", "template", "applet", "marquee", "object", *_SHAPES}
)
_MOST_FORMATTING = 4  # The parser may copy each open one into every block.
_MOST_SHAPES = 30
_LEVELS_PER_TAG = 3  # A cell brings its row and its table's body.

_NAME_ENDS = r"(?=[\s/>])"
_RAW_ELEMENT = "|".join(
    rf"{name}{_NAME_ENDS}{ATTRIBUTES}(?:[^<]++|<(?!/{name}{_NAME_ENDS}))*+(?:<{ATTRIBUTES})?"
    for name in RAW_TEXT
)
_SHAPE = rf"</?(?:{'|'.join(_SHAPES)}){_NAME_ENDS}{ATTRIBUTES}>|<title>[^<]*+</title>"
_ICON = rf"svg{_NAME_ENDS}{ATTRIBUTES}(?<!/)>(?:[^<]*+(?:{_SHAPE})){{0,{_MOST_SHAPES}}}+\s*+</svg>"
_PLAIN_END = r"""(?: [a-z-]++="[^"]*+")*+>"""
# Most elements hold only text, and are quicker to pass over here than to open and close.
_LEAF = "|".join(f"{name}{_PLAIN_END}[^<]*+</{name}>" for name in ("code", "a", "span", "em", "p"))
# Gives a tag's name, with the slash of an end tag, or "" for something that leaves nothing open.
_NAME = re.compile(
    rf"<(?:(?=[instx])(?:{_RAW_ELEMENT}|{_ICON})|{_LEAF}"
    rf"|(/?[a-z][^\s/>]*+)(?:{_PLAIN_END}|{ATTRIBUTES})"
    rf"|{COMMENT}|[!?/][^>]*+)",
    re.DOTALL | re.ASCII,
)
_FORMATTING_ENDS = frozenset(f"/{name}" for name in FORMATTING)
_NO_DEPTH = frozenset({"", *NEVER_OPEN, "/html", "/head", "/body"})


def is_surely_within(text: str, limit: int) -> bool:
    """Whether each end tag closes the innermost element, well short of this depth.

    The text is in lower case. False says nothing of the page's depth.
    """
    deepest = (limit - _MOST_SHAPES) // _LEVELS_PER_TAG - _MOST_FORMATTING
    awaited = ["the end of the page"]
    formatting = 0
    for name in _NAME.findall(text):
        if name == awaited[-1]:
            if awaited.pop() in _FORMATTING_ENDS:
                formatting -= 1
        elif name in FORMATTING:
            awaited.append("/" + name)
            formatting += 1
            if formatting > _MOST_FORMATTING:
                return False
        elif name not in _NO_DEPTH:
            is_inner_form = name == "form" and "/form" in awaited
            if name[0] == "/" or name in _IRREGULAR or is_inner_form or len(awaited) > deepest:
                return False
            awaited.append("/" + name)
    return len(awaited) <= deepest
