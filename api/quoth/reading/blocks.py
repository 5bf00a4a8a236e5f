"""Cleared HTML to a flat list of blocks.

Gathering text node by node is slow in Python, and highlighted code is mostly nodes. So marks go
into the tree at the edges of blocks, the parser joins all the text, and the marks split it again.
"""

import re

from selectolax.lexbor import LexborNode

from quoth.pages.model import CODE_OFF, CODE_ON, GAP, GLUED, Block, Kind, unmarked
from quoth.reading.definitions import join_definitions, mark_definitions
from quoth.reading.links import lift_links, without_links
from quoth.reading.machine_text import trim_machine_text
from quoth.reading.maths import mark_scripts, spell_inline, spell_scripts
from quoth.reading.regions import HEADING_TAGS, HEADINGS
from quoth.reading.tables import cells_of, covered_columns

_EDGE = "\ufdd3"
_BREAK = "\ufdd4"
_SLOT = "\ufdd5"
_BULLET = "\ufdd6"

_BLOCKS = frozenset(
    """
    p div li ul ol dl dt dd section article aside header footer main blockquote figure figcaption
    details summary address center fieldset legend form hr hgroup table caption td th button
    """.split()  # noqa: SIM905
)
_INLINE_CODE = frozenset({"code", "tt", "kbd"})
_STRUCTURED = frozenset({*HEADING_TAGS, "pre", "tr"})
_TERM_END = Block(Kind.TERM_END, "")
_PROSE, _ITEM = Kind.PROSE, Kind.ITEM
_LONGEST_CELL = 1500
_LINES_IN_CODE = re.compile(f"\n?{_EDGE}(?:[{_EDGE}{GAP}]*{_EDGE})?\n?|{_BREAK}")
_FIRST_NUMBER = re.compile(rf"[\s{GAP}]*1")
_TOUCHING = re.compile(rf"{GAP}(?=\w+[ .(]+\w)")
_BREAKS = re.compile(f"(?: ?[{_BREAK}{_EDGE}{_BULLET}])+ ?")
_SPACED_GAPS = re.compile(f"[ {GAP}]{{2,}}")
_NOT_TEXT = f" \n\t{GAP}{CODE_ON}{CODE_OFF}"


def find_anchors(root: LexborNode) -> dict[int, str]:
    """Each heading's anchor, by node. Run before permalinks go, as some of them hold the id."""
    return {heading.mem_id: _anchor(heading) for heading in root.css(HEADINGS)}


def read_blocks(root: LexborNode, anchors: dict[int, str]) -> list[Block]:
    """The root's text in reading order. This uses the tree up."""
    trim_machine_text(root)
    mark_scripts(root)
    mark_definitions(root)
    structured, definitions = _mark_edges(root)
    covered = covered_columns(root)
    slots: dict[str, Block] = {}

    def slot(block: Block) -> str:
        name = f"{_SLOT}{len(slots)}"
        slots[name] = block
        return f"{_EDGE}{name}{_EDGE}"

    for node in definitions:
        if _closes_entry(node):
            node.insert_after(slot(_TERM_END))
    # Innermost first, so that a row can tell that it holds a heading, code or another table.
    for node in reversed(structured):
        if block := _structured(node, anchors, covered):
            if node.mem_id == root.mem_id:
                return [block]
            node.insert_before(slot(block))
            node.decompose(recursive=False)
    return _split(_joined(root.text()), slots)


def _mark_edges(root: LexborNode) -> tuple[list[LexborNode], list[LexborNode]]:
    """Returns the elements that may be blocks of their own kind, and the definitions."""
    structured, definitions = [], []
    # Marks go beside a node, where the walk has been or will pass over them as text.
    for node in root.traverse():
        tag = node.tag
        if tag in _BLOCKS or (tag == "label" and "for" in node.attrs):
            if node.mem_id != root.mem_id:
                node.insert_before(_EDGE + _BULLET if tag == "li" else _EDGE)
                node.insert_after(_EDGE)
            if tag == "dd":
                definitions.append(node)
            elif tag == "dt" and "id" in node.attrs:
                structured.append(node)
        elif tag in _INLINE_CODE:
            node.insert_before(CODE_ON)
            node.insert_after(CODE_OFF)
        elif tag in _STRUCTURED:
            structured.append(node)
        elif tag in ("br", "img"):
            node.insert_before(_BREAK if tag == "br" else GAP)
    return structured, definitions


def _joined(text: str) -> str:
    return join_definitions(text, _EDGE, (_SLOT, _BULLET))


def _split(text: str, slots: dict[str, Block]) -> list[Block]:
    blocks = []
    is_item, gap = False, ""
    for piece in filter(None, map(str.strip, text.split(_EDGE))):
        if piece[0] == _BULLET:
            is_item, piece = True, piece[1:]
        block = slots.get(piece) if piece.startswith(_SLOT) else None
        if block is _TERM_END:
            blocks.append(block)
            continue
        block = block or lift_links(_ITEM if is_item else _PROSE, _inline(piece))
        if block.marked.strip(_NOT_TEXT):
            blocks.append(block._replace(marked=gap + block.marked) if gap else block)
            is_item, gap = False, ""
        elif GAP in block.marked:
            gap = GAP
    return blocks


def _structured(
    node: LexborNode, anchors: dict[int, str], covered: dict[int, list[int]]
) -> Block | None:
    tag, text = node.tag or "", node.text()
    if _SLOT in text:
        return None
    if tag == "tr":
        return _row(node, covered.get(node.mem_id, []))
    text = without_links(_joined(text))
    if tag == "pre":
        return _code(node, spell_scripts(text))
    if tag == "dt":
        return Block(Kind.TERM, _inline(text), anchor=node.id or "")
    return Block(Kind.HEADING, _inline(text), int(tag[1]), anchors.get(node.mem_id, ""))


def _code(node: LexborNode, text: str) -> Block:
    code = _LINES_IN_CODE.sub(_line_end, text) if _EDGE in text or _BREAK in text else text
    for mark in (CODE_ON, CODE_OFF, _BULLET):
        code = code.replace(mark, "")
    if _FIRST_NUMBER.match(code) and _is_gutter(node, unmarked(code).split()):
        return Block(Kind.CODE, GAP)
    return Block(Kind.CODE, _TOUCHING.sub(GLUED, code).lstrip("\n").rstrip())


def _line_end(edges: re.Match[str]) -> str:
    """A line's number that was left out makes no line of its own."""
    return f"\n{GAP}" if GAP in edges[0] else "\n"


def _is_gutter(node: LexborNode, words: list[str]) -> bool:
    """Line numbers in a table cell of their own."""
    holder = node.parent
    if holder is not None and holder.tag == "div":
        holder = holder.parent
    counting = all(word == str(number) for number, word in enumerate(words, 1))
    return counting and holder is not None and holder.tag == "td"


def _row(node: LexborNode, covered: list[int]) -> Block | None:
    """None for a table that only lays the page out."""
    cells = cells_of(node)
    texts = [_inline(_joined(cell.text())) for cell in cells]
    if len(cells) < 2 or max(len(without_links(text)) for text in texts) > _LONGEST_CELL:
        return None
    for column in covered:
        texts.insert(column, "")
    in_head = node.parent is not None and node.parent.tag == "thead"
    is_header = in_head or all(cell.tag == "th" for cell in cells)
    return lift_links(Kind.HEADER if is_header else Kind.ROW, "\t".join(texts))


def _inline(text: str) -> str:
    """Whitespace as a browser shows it. A newline stands for a real line break."""
    text = spell_inline(" ".join(text.split()))
    if _BREAK in text or _EDGE in text:
        text = _BREAKS.sub("\n", text).strip()
    return _SPACED_GAPS.sub(_one_gap, text) if GLUED in text else text


def _one_gap(run: re.Match[str]) -> str:
    is_inside = run.start() > 0 and run.end() < len(run.string)
    return f" {GAP}" if is_inside and " " in run[0] else GAP


def _closes_entry(definition: LexborNode) -> bool:
    node = definition.prev
    while node is not None and node.tag != "dd":
        if node.tag == "dt" and node.id:
            return True
        node = node.prev
    return False


def _anchor(heading: LexborNode) -> str:
    if heading.id:
        return heading.id
    if inner := heading.css_first("[id]:not(button), a[name]"):
        return _name(inner)
    if name := _named_before(heading):
        return name
    section = heading.parent
    while section is not None and section.tag not in ("body", "main", "html"):
        first = section.css_first(HEADINGS)
        if first is None or first.mem_id != heading.mem_id:
            break
        if name := section.id or _named_before(section):
            return name
        section = section.parent
    return ""


def _named_before(node: LexborNode) -> str:
    before = node.prev
    if before is not None and before.is_empty_text_node:
        before = before.prev
    is_mark = before is not None and before.tag in ("a", "span") and not before.text().strip()
    return _name(before) if before and is_mark else ""


def _name(node: LexborNode) -> str:
    return node.id or node.attrs.get("name") or ""
