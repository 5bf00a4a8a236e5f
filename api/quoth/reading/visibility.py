"""Which parts of a page no visitor sees, on any screen and whatever they press."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from selectolax.lexbor import LexborNode, SelectolaxError

from quoth.reading.css import STRIKE, Declaration, Rule, parse_style
from quoth.reading.panels import Panel
from quoth.reading.regions import IGNORE_ATTRIBUTE, UNSEEN
from quoth.reading.stylesheets import UNLAYERED, Rank, Styles

_BY_MARKUP = """
    [hidden]:not([hidden=until-found i]), dialog:not([open]), noscript, del, s, strike"""
# Quoth's own button has a script, and adding it must not change how a page is read.
_ACTIVE = "button, [onclick], script:not([type*=json], [data-src], a[data-quoth] + script)"
# Bootstrap's script opens these only for a control that names them.
_NEEDS_CONTROL = ".collapse, .tab-pane"

# What Bootstrap, Tailwind and Bulma mean by a class, for when their sheets cannot be read.
_UTILITIES = {
    "hidden": Declaration("display", hides=True, important=False),
    "hide": Declaration("display", hides=True, important=False),
    "d-none": Declaration("display", hides=True, important=True),
    "is-hidden": Declaration("display", hides=True, important=True),
    "invisible": Declaration("visibility", hides=True, important=False),
    "line-through": Declaration(STRIKE, hides=True, important=False),
    "text-decoration-line-through": Declaration(STRIKE, hides=True, important=True),
}
_DISPLAYED = r"(block|inline|flex|grid|table|contents|flow-root|list-item|inline-\w+|table-[\w-]+)"
_REVEALING_UTILITY = {
    "display": re.compile(rf"d-(sm|md|lg|xl|xxl)-{_DISPLAYED}|(?!.*print:).+:!?{_DISPLAYED}!?"),
    "visibility": re.compile(r"(?!.*print:).+:visible"),
    STRIKE: re.compile(r".+:no-underline"),
}

Claim = tuple[LexborNode, str, Rank]  # That this property hides the node.


def mark_unseen(body: LexborNode, styles: Styles, panels: list[Panel]) -> None:
    """Put an attribute on what is hidden for good or struck out. The tree keeps its shape."""
    marked = body.css(_BY_MARKUP)
    styled = [node for node in _hidden_by_style(body, styles) if not _is_whole_page(node, body)]
    unseen = {node.mem_id: node for node in [*marked, *styled] if "x-show" not in node.attrs}
    folded = {panel.node.mem_id for panel in panels}
    for panel in panels:
        # A button that nobody sees opens nothing.
        if all(node.mem_id not in unseen or node.mem_id in folded for node in _up(panel.control)):
            unseen.pop(panel.node.mem_id, None)
            if "aria-hidden" in panel.node.attrs:
                del panel.node.attrs["aria-hidden"]
            if panel.node.attrs.get("role") == "dialog":
                del panel.node.attrs["role"]
    for node in [*unseen.values(), *body.css(f"[{IGNORE_ATTRIBUTE}]")]:
        if node.mem_id != body.mem_id:
            node.attrs[UNSEEN] = ""


def _up(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _is_whole_page(node: LexborNode, body: LexborNode) -> bool:
    """Some themes hide everything until their script has run."""
    if node.css_first("main, h1") is None:
        return False
    if len(node.css("main")) == len(body.css("main")) == 1:
        return True
    return node.tag != "h1" and len(node.css("h1, p")) == len(body.css("h1, p"))


def _hidden_by_style(body: LexborNode, styles: Styles) -> list[LexborNode]:
    classes: set[str] = set()
    if styles.hiding or not styles.is_complete:
        attributes = {node.attrs["class"] or "" for node in _page(body).css("[class]")}
        classes = set(" ".join(attributes).split())

    @cache
    def is_scripted() -> bool:
        return _page(body).css_first(_ACTIVE) is not None

    @cache
    def select(selector: str) -> dict[int, LexborNode]:
        try:
            return {node.mem_id: node for node in body.css(selector)}
        except SelectolaxError:  # A browser, too, passes over a selector that it does not know.
            return {}

    def matches(rule: Rule) -> dict[int, LexborNode]:
        if not rule.selector.classes <= classes:
            return {}
        found = select(rule.selector.text)
        if rule.scripted is None or not found:
            return found
        return {key: node for key, node in found.items() if rule.scripted == is_switchable(node)}

    def is_switchable(node: LexborNode) -> bool:
        return is_scripted() and node.mem_id not in select(_NEEDS_CONTROL)

    claims: list[Claim] = [
        (node, rule.declaration.name, rank)
        for rule, rank in styles.hiding
        for node in matches(rule).values()
    ]
    for node in body.css("[style]"):
        claims += [(node, each.name, rank) for each, rank in _inline(node) if each.hides]
    # Tailwind's script makes a sheet in the browser.
    if not styles.is_complete or _page(body).css_first("script[src*=tailwind]"):
        claims += _utility_claims(body)
    return [
        node
        for node, name, rank in claims
        if node.text().strip() and not _is_overruled((node, name, rank), styles, matches)
    ]


def _page(body: LexborNode) -> LexborNode:
    return body.parent or body


def _inline(node: LexborNode) -> list[tuple[Declaration, Rank]]:
    declarations = enumerate(parse_style(node.attrs.get("style") or ""))
    return [(each, Rank(each.important, inline=True, order=at)) for at, each in declarations]


def _utility_claims(body: LexborNode) -> Iterator[Claim]:
    for node in body.css(", ".join(f".{name}" for name in _UTILITIES)):
        for name, _, important in _utilities(node.attrs["class"] or ""):
            yield node, name, Rank(important, layer=(-UNLAYERED if important else UNLAYERED,))


@lru_cache(maxsize=10_000)
def _utilities(attribute: str) -> list[Declaration]:
    classes = attribute.split()
    hiding = [_UTILITIES[name] for name in classes if name in _UTILITIES]
    return [
        each for each in hiding if not any(map(_REVEALING_UTILITY[each.name].fullmatch, classes))
    ]


def _is_overruled(
    claim: Claim, styles: Styles, matches: Callable[[Rule], dict[int, LexborNode]]
) -> bool:
    node, name, rank = claim
    if any(each.name == name and not each.hides and own > rank for each, own in _inline(node)):
        return True
    classes = (node.attrs.get("class") or "").split()
    subjects = ["*", node.tag or "", f"#{node.id}", *(f".{each}" for each in classes)]
    return any(
        rule.declaration.name == name and other > rank and node.mem_id in matches(rule)
        for subject in subjects
        for rule, other in styles.revealing.get(subject, ())
    )
