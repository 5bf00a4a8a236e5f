"""Which parts of a page no visitor sees, on any screen and whatever they press."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode, SelectolaxError

from quoth.reading.css import STRIKE, Declaration, Rule, parse_style
from quoth.reading.panels import Panel
from quoth.reading.regions import IGNORE_ATTRIBUTE, UNSEEN
from quoth.reading.stylesheets import UNLAYERED, Rank, Styles
from quoth.reading.tree import select, tree_of

_BY_MARKUP = """
    [hidden]:not([hidden=until-found i]), dialog:not([open]), [popover], noscript, del, s, strike"""
# Quoth's own button has a script, and adding it must not change how a page is read.
_ACTIVE = "button, [onclick], script:not([type*=json], [data-src], a[data-quoth] + script)"
# The shortcut's script is known by its text, as the site's own may stand in the same place.
_SHORTCUT = "self.quothKey"
# Bootstrap's script opens these only for a control that names them.
_NEEDS_CONTROL = ".collapse, .tab-pane"
# These are invisible until a script sees them scroll into view.
_ENTERS = re.compile(r"(?i)animat|reveal|fade|\bwow\b|elementor-invisible")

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
    """Put an attribute on what is hidden for good or struck out. The text stays as it is."""
    cascade = _Cascade(body, styles)
    hidden = [(node, "display") for node in select(body, _BY_MARKUP)] + cascade.hidden()
    hidden = [(node, name) for node, name in hidden if not _is_bound(node)]
    unseen = {node.mem_id: node for node, _ in hidden}
    folded = {panel.node.mem_id for panel in panels}
    for panel in panels:
        if panel.needs_script and not cascade.is_scripted:
            continue
        # A button that nobody sees opens nothing.
        if all(node.mem_id not in unseen or node.mem_id in folded for node in _up(panel.control)):
            unseen.pop(panel.node.mem_id, None)
            if "aria-hidden" in panel.node.attrs:
                del panel.node.attrs["aria-hidden"]
            if panel.node.attrs.get("role") == "dialog":
                del panel.node.attrs["role"]
    # Of the ways to hide an element, only `visibility` can be undone inside it.
    whole = {node.mem_id for node, name in hidden if name != "visibility"}
    parts = [
        part
        for key, node in unseen.items()
        for part in ([node] if key in whole else cascade.invisible_parts(node))
    ]
    for node in [*parts, *select(body, f"[{IGNORE_ATTRIBUTE}]")]:
        if node.mem_id != body.mem_id:
            node.attrs[UNSEEN] = ""


def _up(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _is_bound(node: LexborNode) -> bool:
    """Whether Alpine or Vue decides if this is shown."""
    attrs = node.attrs
    classes = attrs.get(":class") or attrs.get("x-bind:class") or ""
    return "x-show" in attrs or "v-show" in attrs or "hidden" in classes


class _Cascade:
    """A page's styles, applied to it. Each selector is run at most once."""

    def __init__(self, body: LexborNode, styles: Styles) -> None:
        self._body = body
        self._styles = styles
        self._selected: dict[str, dict[int, LexborNode]] = {}
        self._revealed: dict[tuple[str, str], dict[int, tuple[Rank, Declaration]]] = {}

    def hidden(self) -> list[tuple[LexborNode, str]]:
        """Each element that a style hides, with the property that does it."""
        body, styles = self._body, self._styles
        claims: list[Claim] = [
            (node, rule.declaration.name, rank)
            for rule, rank in styles.hiding
            for node in self._matches(rule)
        ]
        for node in select(body, "[style]"):
            claims += [(node, each.name, rank) for each, rank in _inline(node) if each.hides]
        # Tailwind's script makes a sheet in the browser.
        if not styles.is_complete or select(_page(body), "script[src*=tailwind]"):
            claims += _utility_claims(body)
        return [
            (node, name)
            for node, name, rank in claims
            if node.text().strip()
            and not any(other > rank for other, _ in self._reveals(node, name))
            and not (name == "visibility" and self._enters(node))
            and not self._is_whole_page(node)
        ]

    def invisible_parts(self, node: LexborNode) -> list[LexborNode]:
        """All of an element but what makes itself visible again. Bare text gets a wrapper."""
        visible = {each.mem_id: each for each in node.css("*") if self._is_visible(each)}
        visible.pop(node.mem_id, None)
        if not visible:
            return [node]
        holders = {above.mem_id for each in visible.values() for above in _up(each)}
        parts, waiting = [], [node]
        while waiting:
            for child in list(waiting.pop().iter(include_text=True)):
                if child.is_text_node and child.text().strip():
                    parts.append(_wrapped(child))
                elif child.is_element_node and child.mem_id not in visible:
                    (waiting if child.mem_id in holders else parts).append(child)
        return parts

    def _is_visible(self, node: LexborNode) -> bool:
        if not self._styles.is_complete and "visible" in _classes(node):
            return True
        return any(not each.inherits for _, each in self._reveals(node, "visibility"))

    def _enters(self, node: LexborNode) -> bool:
        return self.is_scripted and any(map(_ENTERS.search, _classes(node)))

    def _is_whole_page(self, node: LexborNode) -> bool:
        """Some themes hide everything until their script has run."""
        if node.css_first("main, h1") is None:
            return False
        if len(node.css("main")) == len(self._select("main")) == 1:
            return True
        return node.tag != "h1" and len(node.css("h1, p")) == len(self._select("h1, p"))

    def _reveals(self, node: LexborNode, name: str) -> Iterator[tuple[Rank, Declaration]]:
        """The strongest declarations of a property that would show the element."""
        for each, rank in _inline(node):
            if each.name == name and not each.hides:
                yield rank, each
        for subject in ("*", node.tag or "", f"#{node.id}", *(f".{c}" for c in _classes(node))):
            if found := self._strongest(subject, name).get(node.mem_id):
                yield found

    def _strongest(self, subject: str, name: str) -> dict[int, tuple[Rank, Declaration]]:
        if (subject, name) not in self._revealed:
            rules = sorted(self._styles.revealing.get(subject, ()), key=lambda pair: pair[1])
            self._revealed[subject, name] = {
                node.mem_id: (rank, rule.declaration)
                for rule, rank in rules
                if rule.declaration.name == name
                for node in self._matches(rule)
            }
        return self._revealed[subject, name]

    def _matches(self, rule: Rule) -> list[LexborNode]:
        if not rule.selector.classes <= tree_of(self._body).classes:
            return []
        found = self._select(rule.selector.text).values()
        if rule.scripted is None:
            return list(found)
        return [node for node in found if rule.scripted == self._is_switchable(node)]

    def _is_switchable(self, node: LexborNode) -> bool:
        return self.is_scripted and node.mem_id not in self._select(_NEEDS_CONTROL)

    def _select(self, selector: str) -> dict[int, LexborNode]:
        if selector not in self._selected:
            try:
                self._selected[selector] = {node.mem_id: node for node in self._body.css(selector)}
            except SelectolaxError:  # A browser, too, passes over a selector that it does not know.
                self._selected[selector] = {}
        return self._selected[selector]

    @cached_property
    def is_scripted(self) -> bool:
        return any(
            not node.text().startswith(_SHORTCUT) for node in select(_page(self._body), _ACTIVE)
        )


def _classes(node: LexborNode) -> list[str]:
    return (node.attrs.get("class") or "").split()


def _wrapped(text: LexborNode) -> LexborNode:
    span = text.parser.create_node("span")
    span.insert_child(text.text())
    text.insert_before(span)
    wrapper = text.prev  # What goes into the tree is a copy.
    text.decompose(recursive=False)
    return wrapper or span


def _page(body: LexborNode) -> LexborNode:
    return body.parent or body


def _inline(node: LexborNode) -> list[tuple[Declaration, Rank]]:
    declarations = enumerate(parse_style(node.attrs.get("style") or ""))
    return [(each, Rank(each.important, inline=True, order=at)) for at, each in declarations]


def _utility_claims(body: LexborNode) -> Iterator[Claim]:
    for node in select(body, ", ".join(f".{name}" for name in _UTILITIES)):
        for name, _, important, _ in _utilities(node.attrs["class"] or ""):
            yield node, name, Rank(important, layer=(-UNLAYERED if important else UNLAYERED,))


@lru_cache(maxsize=10_000)
def _utilities(attribute: str) -> list[Declaration]:
    classes = attribute.split()
    hiding = [_UTILITIES[name] for name in classes if name in _UTILITIES]
    return [
        each for each in hiding if not any(map(_REVEALING_UTILITY[each.name].fullmatch, classes))
    ]
