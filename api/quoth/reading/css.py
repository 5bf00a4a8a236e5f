"""A stylesheet's text to those of its rules that can hide, reveal or strike out text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from quoth.reading import selectors
from quoth.reading.selectors import Selector, Specificity, Tokens

STRIKE = "text-decoration"
_HIDING_VALUES = {
    "display": {"none"},
    "visibility": {"hidden", "collapse"},
    "content-visibility": {"hidden"},
    STRIKE: {"line-through"},
}
# An element this far to the left is off every screen. A carousel's slides stay nearer.
_OFF_SCREEN = {"px": -5000, "em": -300, "rem": -300}
_MATTERS = re.compile(r"(?i)display|visibility|text-decoration|left|@import|@layer")


class When(IntEnum):
    """How often something holds on a visitor's screen. Of two conditions, the lesser counts."""

    NEVER = 0
    SOMETIMES = 1
    ALWAYS = 2


class Declaration(NamedTuple):
    name: str
    hides: bool
    important: bool
    inherits: bool = False


@dataclass(frozen=True, slots=True)
class Context:
    when: When = When.ALWAYS
    layer: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Rule:
    selector: Selector
    specificity: Specificity
    declaration: Declaration
    context: Context
    scripted: bool | None = None  # If set, it holds only on pages with, or without, a script.


@dataclass
class Sheet:
    rules: list[Rule] = field(default_factory=list)
    imports: list[tuple[str, Context]] = field(default_factory=list)
    layers: list[tuple[str, ...]] = field(default_factory=list)  # In order of first mention.


def parse_sheet(css: str | bytes) -> Sheet:
    sheet = Sheet()
    if isinstance(css, bytes):
        _read(tinycss2.parse_stylesheet_bytes(css, skip_comments=True)[0], sheet, Context(), [])
    elif _MATTERS.search(css):
        _read(tinycss2.parse_stylesheet(css, skip_comments=True), sheet, Context(), [])
    return sheet


@lru_cache(maxsize=10_000)
def parse_style(attribute: str) -> tuple[Declaration, ...]:
    if not _MATTERS.search(attribute):
        return ()
    return tuple(filter(None, map(_declaration, tinycss2.parse_blocks_contents(attribute))))


def media_holds(queries: str) -> When:
    return max(_query_holds(query.split()) for query in queries.lower().split(","))


def _query_holds(words: list[str]) -> When:
    words = [word for word in words if word != "only"]
    if words in ([], ["all"], ["screen"], ["not", "print"]):
        return When.ALWAYS
    if words in (["not", "all"], ["not", "screen"]) or words[0] in ("print", "speech"):
        return When.NEVER
    return When.SOMETIMES


def _read(nodes: list[Any], sheet: Sheet, context: Context, parents: list[str]) -> None:
    for node in nodes:
        if node.type == "at-rule":
            _read_at_rule(node, sheet, context, parents)
        elif node.type == "qualified-rule" and any(map(_may_matter, node.content)):
            if own := selectors.nest(parents, node.prelude):
                _read(tinycss2.parse_blocks_contents(node.content), sheet, context, own)
        elif declaration := _declaration(node):
            for text in parents:
                sheet.rules += _rules(selectors.tokenise(text), declaration, context)


def _may_matter(token: Any) -> bool:
    return token.type == "{} block" or (token.type == "ident" and bool(_MATTERS.match(token.value)))


def _read_at_rule(node: Any, sheet: Sheet, context: Context, parents: list[str]) -> None:
    keyword, prelude = node.lower_at_keyword, tinycss2.serialize(node.prelude).strip()
    if keyword == "import":
        _read_import(node.prelude, sheet)
        return
    if keyword == "layer":
        names = [name.strip() or f"unnamed {len(sheet.layers)}" for name in prelude.split(",")]
        sheet.layers += [(*context.layer, *name.split(".")) for name in names]
        context = replace(context, layer=sheet.layers[-1])
    elif keyword == "media":
        context = replace(context, when=min(context.when, media_holds(prelude)))
    elif keyword == "container" or (keyword == "supports" and re.search(r"\bnot\b", prelude)):
        context = replace(context, when=min(context.when, When.SOMETIMES))
    elif keyword == "scope":
        roots = [token.content for token in node.prelude if token.type == "() block"]
        parents = [f":where({root})" for root in selectors.nest(parents, roots[0] if roots else [])]
        if not parents:
            return
    elif keyword != "supports":
        return
    if node.content and context.when != When.NEVER:
        _read(tinycss2.parse_blocks_contents(node.content), sheet, context, parents)


def _read_import(prelude: Tokens, sheet: Sheet) -> None:
    address, media = "", []
    layer: tuple[str, ...] = ()
    for token in prelude:
        function = token.lower_name if token.type == "function" else ""
        if token.type in ("url", "string"):
            address = token.value
        elif function == "url":
            address = "".join(each.value for each in token.arguments if each.type == "string")
        elif function == "layer":
            layer = tuple(tinycss2.serialize(token.arguments).strip().split("."))
        elif token.type == "ident" and token.lower_value == "layer":
            layer = (f"unnamed {address}",)
        elif function != "supports":
            media.append(token)
    if layer:
        sheet.layers.append(layer)
    if address:
        sheet.imports.append((address, Context(media_holds(tinycss2.serialize(media)), layer)))


def _declaration(node: Any) -> Declaration | None:
    name = node.lower_name.removesuffix("-line") if node.type == "declaration" else ""
    if name == "left":
        return Declaration(name, any(map(_is_off_screen, node.value)), node.important)
    if name not in _HIDING_VALUES:
        return None
    words = {token.lower_value for token in node.value if token.type == "ident"}
    hides = not words.isdisjoint(_HIDING_VALUES[name])
    return Declaration(name, hides, node.important, not words.isdisjoint({"inherit", "unset"}))


def _is_off_screen(token: Any) -> bool:
    limit = _OFF_SCREEN.get(token.lower_unit) if token.type == "dimension" else None
    return limit is not None and token.value <= limit


def _rules(tokens: Tokens, declaration: Declaration, context: Context) -> Iterator[Rule]:
    """A rule counts as hiding only if it always does, and as revealing if it ever does."""
    if selectors.is_pseudo_element(tokens):
        return

    def rule(text: str, scripted: bool | None = None) -> Rule:
        weight = selectors.specificity(tokens)
        return Rule(selectors.describe(text), weight, declaration, context, scripted)

    written = selectors.as_written(tokens)
    unscripted = selectors.in_any_state(tokens, scripted=False)
    if declaration.name == STRIKE:
        if unscripted == written:
            yield rule(written)
    elif not declaration.hides:
        yield rule(unscripted)
        scripted = selectors.in_any_state(tokens, scripted=True)
        if scripted != unscripted and not selectors.is_vague(scripted):
            yield rule(scripted, scripted=True)
    elif unscripted == written:
        rest = selectors.less_own_classes(tokens)
        is_switched = selectors.in_any_state(rest, scripted=True) != selectors.as_written(rest)
        yield rule(written, scripted=False if is_switched else None)
