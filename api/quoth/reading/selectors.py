"""CSS selectors: how specific one is, and what it can match once a visitor has acted."""

import re
from dataclasses import dataclass
from typing import Any

import tinycss2

Tokens = list[Any]  # As tinycss2 gives them.
Specificity = tuple[int, int, int]

_ANYTHING = ":is(*)"
_STATE_PSEUDO_CLASSES = {
    "checked": ":is(input, option)",
    "target": "[id]",
    "open": ":is(details, dialog)",
    "popover-open": "[popover]",
} | dict.fromkeys(("hover", "active", "focus", "focus-within", "focus-visible"), _ANYTHING)
_STATE_ATTRIBUTE = re.compile(
    r"open|aria-(expanded|selected|pressed|checked)|[xv]-cloak|ng-cloak"
    r"|data-(.*-)?(state|open|active|selected|expanded|theme|scheme)"
)
# A script switches between such values. `data-state="archived"` is the author's, and stays.
_STATE_VALUE = re.compile(
    r"(?i)|true|false|on|off|0|1|clos.*|open.*|show.*|hid.*|(in)?(active|visible)|expanded"
    r"|collapsed|(un)?(checked|selected)"
)
# No standard says which classes a script switches, but their names vary little.
_STATE_CLASS = re.compile(
    r"(?:(?P<block>.+)--|is-|js-|.*[-_](?=active|open|expanded))?"
    r"(?:active|show|shown|showing|open|opened|visible|expanded|selected|revealed|toggled|in"
    r"|collapsed|closed|loaded|js|no-js|dark)"
)
_OLD_PSEUDO_ELEMENTS = frozenset({"before", "after", "first-line", "first-letter"})
_TAKE_SELECTORS = frozenset({"is", "where", "not", "has"})
_MOST_NESTED = 200
# Where one of these opens a compound, lexbor tries only the nearest ancestor. `*` mends that.
_BARE_CHOICE = re.compile(r"(?<![^\s>+~(,])(?=:(?:is|where)\()")


@dataclass(frozen=True, slots=True)
class Selector:
    text: str
    classes: frozenset[str]  # A page that lacks one of these has no match.
    subject: str  # What a match must be: ".class", "#id", a tag's name, or "*".


def split_list(tokens: Tokens) -> list[Tokens]:
    parts: list[Tokens] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        elif parts[-1] or token.type != "whitespace":
            parts[-1].append(token)
    for part in parts:
        while part and part[-1].type == "whitespace":
            part.pop()
    return [part for part in parts if part]


def nest(parents: list[str], prelude: Tokens) -> list[str]:
    """The selectors that a rule stands for, given those of the rule around it."""
    own: list[str] = [tinycss2.serialize(part) for part in split_list(prelude)]
    if not parents:
        return own
    whole = []
    for text in own:
        pieces = re.split(r"(?<!\\)&", text)
        if len(pieces) == 1:
            pieces = ["", f" {text}"]
        whole += [parent.join(pieces) for parent in parents]
    # Each level multiplies the number of selectors, or their length.
    return [text for text in whole[:_MOST_NESTED] if len(text) < 10 * _MOST_NESTED]


def tokenise(text: str) -> Tokens:
    tokens: Tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
    return tokens


def describe(text: str) -> Selector:
    classes, subject = set(), "*"
    for before, token in _pairs(tokenise(text)):
        if _is_combinator(token):
            subject = "*"
        elif token.type == "hash":
            subject = f"#{token.value}"
        elif token.type == "ident" and before == ".":
            classes.add(token.value)
            subject = f".{token.value}"
        elif token.type == "ident" and before != ":":
            subject = token.lower_value
    return Selector(_BARE_CHOICE.sub("*", text), frozenset(classes), subject)


def is_pseudo_element(tokens: Tokens) -> bool:
    return any(
        before == ":" and (token == ":" or _name(token) in _OLD_PSEUDO_ELEMENTS)
        for before, token in _pairs(tokens)
    )


def specificity(tokens: Tokens) -> Specificity:
    ids = classes = tags = 0
    for before, token in _pairs(tokens):
        if token.type == "hash":
            ids += 1
        elif token.type == "function" and token.lower_name in _TAKE_SELECTORS:
            if token.lower_name != "where":
                inner = max(map(specificity, split_list(token.arguments)), default=(0, 0, 0))
                ids, classes, tags = ids + inner[0], classes + inner[1], tags + inner[2]
        elif token.type == "[] block" or before in (".", ":"):
            classes += 1
        elif token.type == "ident":
            tags += 1
    return ids, classes, tags


def in_any_state(tokens: Tokens, *, scripted: bool) -> str:
    """The selector less its conditions on state. Only a script can switch a class."""
    pieces: list[str] = []
    for before, token in _pairs(tokens):
        if token.type == "[] block" and _is_state_attribute(token):
            pieces.append(_ANYTHING)
        elif before == ":" and _name(token) in _STATE_PSEUDO_CLASSES:
            pieces[-1] = _STATE_PSEUDO_CLASSES[token.lower_value]
        elif before == "." and scripted and (state := _STATE_CLASS.fullmatch(_name(token))):
            pieces[-1] = f".{token.value[: state.end('block')]}" if state["block"] else _ANYTHING
        elif token.type == "function" and token.lower_name in _TAKE_SELECTORS and before == ":":
            inner = in_any_state(token.arguments, scripted=scripted)
            if token.lower_name == "not" and inner != as_written(token.arguments):
                pieces[-1] = _ANYTHING
            else:
                pieces.append(f"{token.name}({inner})")
        else:
            pieces.append(token.serialize())
    return "".join(pieces)


def as_written(tokens: Tokens) -> str:
    return "".join(token.serialize() for token in tokens)


def is_vague(text: str) -> bool:
    """Whether this is what is left of `.open p` or `.page .show`: it would match far too much."""
    return not re.search(r"[.#\[]", text) or bool(re.search(r"[^>+~] :is\(\*\)$", text))


def less_own_classes(tokens: Tokens) -> Tokens:
    """Without the subject's classes, which name what is hidden and not when."""
    start = max((at for at, token in enumerate(tokens) if _is_combinator(token)), default=0)
    own = [token for before, token in _pairs(tokens[start:]) if "." not in (before, token)]
    return tokens[:start] + own


def _pairs(tokens: Tokens) -> list[tuple[Any, Any]]:
    return list(zip([None, *tokens], tokens, strict=False))


def _name(token: Any) -> str:
    return str(token.lower_value) if token.type == "ident" else ""


def _is_combinator(token: Any) -> bool:
    return token.type == "whitespace" or token in (">", "+", "~")


def _is_state_attribute(block: Any) -> bool:
    words = [token.value for token in block.content if token.type in ("ident", "string")]
    name, value, *_ = *map(str.lower, words), "", ""
    if name.endswith("state") and not _STATE_VALUE.fullmatch(value):
        return False
    return _STATE_ATTRIBUTE.fullmatch(name) is not None
