"""Reading each tab, and each fold of an accordion, as a section under its own label.

HTML has no way to end a section. So stand-in headings go into the tree at a panel's edges, and
once the blocks are read they become a heading for the label, and a repeat of the one before.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from quoth.pages.model import GAP, Block, Kind, squash, unmarked
from quoth.reading.panels import Panel, find_panels
from quoth.reading.regions import HEADING_TAGS, HEADINGS, remove

# The ids of the stand-ins. A fold's goes on with its control's id.
_TAB = "\ufded"
_FOLD = "\ufdee"
_END = "\ufdef"
_LONGEST_LABEL = 200


def label_panels(tree: LexborHTMLParser, root: LexborNode) -> None:
    spent = []
    for panel in find_panels(root):
        control = panel.control
        if panel.node.mem_id == root.mem_id:
            continue
        label = _label(control)
        if heading := _heading_of(control):
            if control.id and not heading.id:
                heading.attrs["id"] = control.id
            if control.tag == "button" and control.css_first(HEADINGS):
                control.unwrap()
            _enclose(tree, panel, "")
        elif label and panel.node.tag != "span" and not _is_in_sentence(panel):
            _enclose(tree, panel, label)
            spent.append(control)
    remove(spent)


def nest_panels(blocks: list[Block], title: str) -> list[Block]:
    """The blocks with real headings in place of the stand-ins."""
    if not any(block.anchor == _END for block in blocks):
        return blocks
    nested: list[Block] = []
    section = previous = Block(Kind.HEADING, title, 1)
    opened: list[tuple[Block, Block]] = []  # Each open panel's heading, and the one it interrupts.
    has_left_section = False
    for block in _as_terms_in_entries(blocks):
        if block.anchor == _END:
            if opened:
                heading, outer = opened.pop()
                is_stand_in = heading is not outer and heading.marked.startswith(GAP)
                if is_stand_in and nested and nested[-1] is heading:
                    nested.pop()
                has_left_section = has_left_section or section is not outer
                section = outer
            continue
        if block.anchor.startswith((_TAB, _FOLD)):
            outer = section
            if block.text != _END:
                # A tab is cited by its section, which is in view whichever tab is open.
                is_anchored = opened or (block.anchor[0] == _TAB and outer.anchor)
                anchor = "" if is_anchored else block.anchor[1:]
                section = Block(Kind.HEADING, GAP + block.marked + GAP, outer.level + 1, anchor)
                nested.append(section)
                has_left_section = False
            elif nested and nested[-1] is section and previous.level <= section.level:
                outer = previous  # The fold has a heading of its own, which ends with it.
            opened.append((section, outer))
            continue
        if opened and block.kind == Kind.HEADING:
            # A browser cannot scroll to an id in a closed panel.
            block = block._replace(anchor="", level=opened[-1][0].level + block.level)
        ends_panel = block.kind == Kind.HEADING and block.level <= section.level + 1
        if has_left_section and not ends_panel:
            nested.append(section._replace(marked=GAP + section.marked + GAP))
        has_left_section = False
        if block.kind == Kind.HEADING:
            previous, section = section, block
        nested.append(block)
    return nested


def _as_terms_in_entries(blocks: list[Block]) -> list[Block]:
    """A heading would end the API entry that its panel is in. A term nests there."""
    result: list[Block] = []
    endings: list[list[Block]] = []  # What each open panel's last stand-in becomes.
    depth = 0
    for block in blocks:
        follows_term = bool(result) and result[-1].kind == Kind.TERM
        if block.anchor == _END:
            result += endings.pop() if endings else []
        elif not block.anchor.startswith((_TAB, _FOLD)):
            result.append(block)
            if block.kind == Kind.TERM and not follows_term:
                depth += 1
            elif block.kind == Kind.TERM_END:
                depth = max(0, depth - 1)
            elif block.kind == Kind.HEADING:
                depth = 0
        elif depth == 0 or block.text == _END:
            result.append(block)
            endings.append([Block(Kind.HEADING, _END, anchor=_END)])
        else:
            # Terms side by side are names for one entry.
            kind = Kind.PROSE if follows_term else Kind.TERM
            result.append(Block(kind, GAP + block.marked + GAP))
            endings.append([] if follows_term else [Block(Kind.TERM_END, "")])
    return result


def _label(control: LexborNode) -> str:
    shown = control.clone()
    remove(shown.css("svg, [aria-hidden=true]:not([role=tab])"))
    text = " ".join(unmarked(shown.text()).split())
    if not text and control.attrs.get("role") == "tab":
        text = control.attrs.get("aria-label") or control.attrs.get("title") or ""
    return text if len(text) <= _LONGEST_LABEL else ""


def _heading_of(control: LexborNode) -> LexborNode | None:
    parent = control.parent
    return parent if parent and parent.tag in HEADING_TAGS else control.css_first(HEADINGS)


def _is_in_sentence(panel: Panel) -> bool:
    parent = panel.control.parent
    if panel.is_tab or parent is None or parent.tag != "p":
        return False
    return squash(parent.text()) != squash(panel.control.text())


def _enclose(tree: LexborHTMLParser, panel: Panel, label: str) -> None:
    opening = (_TAB if panel.is_tab else _FOLD) + (panel.control.id or "")
    # A heading with no text would be dropped.
    start = _stand_in(tree, opening, label or _END)
    if panel.control.tag == "summary" and not label:
        panel.control.insert_after(start)
    else:
        panel.node.insert_before(start)
    panel.node.insert_after(_stand_in(tree, _END, _END))


def _stand_in(tree: LexborHTMLParser, name: str, text: str) -> LexborNode:
    heading = tree.create_node("h6")
    heading.attrs["id"] = name
    heading.insert_child(text)
    return heading
