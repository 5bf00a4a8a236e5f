"""A PDF's lines to typed blocks, by where they stand and the type that they are set in.

Lines under one another make a stack. Stacks side by side are a table's row, and any other is
paragraphs, code or a heading. Programs print a column or a cell whole before the next, so the
order of printing is the order of reading.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from quoth.pages.model import Block, Kind
from quoth.pages.sentences import ends_as_sentence, split_sentences
from quoth.reading.pdf.lines import MARKER, Line
from quoth.reading.pdf.margins import without_margins

Stack = list[Line]
Row = list[Stack]

_HEADING_SIZE = 1.12  # Times the body's.
_LONGEST_HEADING = 150
_LONGEST_SCRAP = 20
_MOST_CELL_LINES = 8
_FEWEST_ENTRIES = 3
# These are in multiples of the type's size.
_LEADINGS = (1.3, 2.1)
_DEEPEST_INDENT = 4
_NARROWEST_COLUMN = 12

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"(\w+)[-‐]$")
_LEADER = re.compile(r"\s*(?:[.·_…] ?){5,}\s*")
_ENTRY_END = re.compile(r"[…\t]\s?(\d{1,4})$")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


def lay_out(pages: list[list[Line]]) -> list[Block]:
    if not any(pages):
        return []
    layout = _Layout(pages)
    for number, lines in enumerate(without_margins(pages, layout.size), 1):
        layout.add_page(number, lines)
    return _outlined(layout.blocks)


class _Layout:
    def __init__(self, pages: list[list[Line]]) -> None:
        self.blocks: list[Block] = []
        self._page = ""
        lines = [line for page in pages for line in page]
        styles: Counter[tuple[float, bool, bool]] = Counter()
        for line in lines:
            styles[line.size, line.is_bold, line.is_fixed] += len(line.text)
        ((self.size, self._is_bold, self._is_fixed), _) = styles.most_common(1)[0]
        steps = Counter(round((b.y - a.y) / b.size, 1) for a, b in pairwise(lines))
        usual = (step for step, _ in steps.most_common() if 1 <= step <= _LEADINGS[1])
        self._leading = 1.15 * max(_LEADINGS[0], next(usual, 0))
        words = Counter(word for line in lines for word in _WORD.findall(line.text.lower()))
        broken = (pair for pair in pairwise(lines) if _BROKEN.search(pair[0].text[-40:]))
        ends = Counter(word for _, rest in broken for word in _WORD.findall(rest.text.lower())[:1])
        self._words = set(words - ends)

    def add_page(self, number: int, lines: list[Line]) -> None:
        self._page = f"page={number}"
        for is_table, group in groupby(_rows(self._stacks(lines)), self._is_cells):
            rows = list(group)
            if is_table and not _is_prose(rows):
                self._add_table(rows)
            elif is_table:
                for column in zip(*rows, strict=True):
                    self._add_stack([line for stack in column for line in stack])
            else:
                for row in rows:
                    self._add_stack([line for stack in row for line in stack])

    def _stacks(self, lines: list[Line]) -> list[Stack]:
        stacks: list[Stack] = []
        for line, following in zip(lines, [*lines[1:], None], strict=False):
            is_under = stacks and self._is_under(stacks[-1][-1], line, following)
            if is_under and not _spans_cells(stacks[-2:], line):
                stacks[-1].append(line)
            else:
                stacks.append([line])
        return stacks

    def _is_under(self, above: Line, line: Line, following: Line | None) -> bool:
        shifts = (line.left - above.left, line.right - above.right)
        opens_row = following and following.is_level_with(line) and following.left < above.right
        return (
            0 < line.y - above.y <= self._leading * line.size
            and abs(line.size - above.size) < line.size * (_HEADING_SIZE - 1)
            and (line.is_bold == above.is_bold or line.text[0].islower())
            and line.left < above.right
            and above.left < line.right
            and min(*map(abs, shifts), abs(sum(shifts))) < _DEEPEST_INDENT * line.size
            and not opens_row
        )

    def _is_cells(self, row: Row) -> bool:
        is_numbered = len(row) == 2 and MARKER.fullmatch(row[0][0].text.rstrip(".") + ".")
        is_heading = is_numbered and (self._is_large(row[1][0]) or row[1][0].is_bold)
        return len(row) > 1 and not is_heading

    def _is_large(self, line: Line) -> bool:
        return line.size >= _HEADING_SIZE * self.size

    def _add_table(self, rows: list[Row]) -> None:
        columns = [stack[0] for stack in max(rows, key=len)]
        texts = []
        for row in rows:
            cells = [""] * len(columns)
            for at, stack in enumerate(row):
                if len(row) < len(columns):
                    at = max(range(len(columns)), key=lambda n: _overlap(columns[n], stack[0]))
                cells[at] = f"{cells[at]} {self._text(stack)}".strip()
            texts.append("\t".join(cells).rstrip("\t"))
        is_bold = [all(stack[0].is_bold for stack in row) for row in rows]
        for at, text in enumerate(texts):
            is_header = is_bold[at] and is_bold[at + 1 : at + 2] == [False]
            self.blocks.append(
                Block(Kind.HEADER if is_header else Kind.ROW, text, anchor=self._page)
            )

    def _add_stack(self, stack: Stack) -> None:
        text, first = self._text(stack), stack[-1]
        is_marked = self._is_large(first) or (first.is_bold and not self._is_bold)
        if is_marked and len(text) <= _LONGEST_HEADING and not text.endswith((".", "。")):
            # Until all are known, a level is only lower for larger type.
            level = -round(first.size)
            self.blocks.append(Block(Kind.HEADING, text, level=level, anchor=self._page))
        elif all(line.is_fixed for line in stack) and not self._is_fixed:
            self.blocks.append(Block(Kind.CODE, _code(stack), anchor=self._page))
        else:
            for paragraph in _paragraphs(stack):
                self._add_paragraph(self._text(paragraph))

    def _add_paragraph(self, text: str) -> None:
        marker, _, rest = text.partition(" ")
        last = self.blocks[-1] if self.blocks else Block(Kind.HEADING, "")
        if rest and MARKER.fullmatch(marker) and not marker[-1].isalnum():
            if marker[0].isalnum() or marker[0] == "(":  # Rules are known by their numbers.
                marker, rest = (marker, rest) if re.fullmatch(r"\d+\.", marker) else ("-", text)
            else:
                marker = "-"
            self.blocks.append(Block(Kind.ITEM, rest, depth=1, marker=marker, anchor=self._page))
            return
        is_closed = ends_as_sentence(last.text) or last.text.endswith(":")
        is_open = last.kind in (Kind.PROSE, Kind.ITEM) and not is_closed
        is_cut = last.anchor != self._page and len(last.text) > _LONGEST_HEADING
        if is_open and (is_cut or (text[0].islower() and len(last.text) > _LONGEST_SCRAP)):
            # It goes on from another column. A sentence belongs to the page where it starts.
            end = text if last.anchor == self._page else split_sentences(text)[0]
            last.text = last.text[:-40] + self._join(last.text[-40:], end)
            text = text.removeprefix(end).strip()
        if text:
            self.blocks.append(Block(Kind.PROSE, text, anchor=self._page))

    def _text(self, lines: Stack) -> str:
        text = lines[0].text
        for line in lines[1:]:
            text = self._join(text, line.text)
        return _LEADER.sub(" … ", text.replace("\xad", "")).strip() or "…"

    def _join(self, before: str, after: str) -> str:
        if before.endswith("\xad") or (_UNSPACED.match(before[-1]) and _UNSPACED.match(after)):
            return before + after
        broken, rest = _BROKEN.search(before[-40:]), _WORD.match(after)
        if not (broken and rest):
            return f"{before} {after}"
        # The file's other words show whether the hyphen is the word's own.
        start, end = broken[1].lower(), rest[0].lower()
        is_compound = f"{start}-{end}" in self._words or end in self._words or "-" in end
        is_plain = start.isalpha() and after[0].islower() and not is_compound
        return (before[:-1] if start + end in self._words or is_plain else before) + after


def _spans_cells(stacks: list[Stack], line: Line) -> bool:
    """What runs on under two cells is part of neither."""
    first, last = stacks[0][-1], stacks[-1][-1]
    return first is not last and first.is_level_with(last) and _overlap(first, line) > 0


def _rows(stacks: list[Stack]) -> list[Row]:
    rows: list[Row] = []
    for stack in stacks:
        if rows and _is_beside(rows[-1], stack):
            rows[-1].append(stack)
        else:
            rows.append([stack])
    return rows


def _is_beside(row: Row, stack: Stack) -> bool:
    last, size = row[-1], stack[0].size
    is_columns = min(len(last), len(stack)) > 1 and all(map(_is_wide, (last[0], stack[0])))
    return (
        _overlap(last[0], stack[0]) < 0
        and stack[0].y - size < max(each[-1].y for each in row)
        and min(each[0].y for each in row) - size < stack[-1].y
        and len(last) <= _MOST_CELL_LINES
        and not (is_columns and len(row) == 1)
    )


def _is_prose(rows: list[Row]) -> bool:
    """Whether these are columns of text, which were printed a line of each at a time."""
    lines = [line for row in rows for stack in row for line in stack]
    return (
        len(rows) > 1
        and len({len(row) for row in rows}) == 1
        and sum(map(_is_wide, lines)) > 0.7 * len(lines)
        and any(row[0][0].text[0].islower() for row in rows)
    )


def _is_wide(line: Line) -> bool:
    return line.right - line.left > _NARROWEST_COLUMN * line.size


def _overlap(one: Line, other: Line) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _paragraphs(stack: Stack) -> Iterator[Stack]:
    """A paragraph ends where the next line's first word would have fitted."""
    edge, start = max(line.right for line in stack), 0
    for at, (above, line) in enumerate(pairwise(stack), 1):
        word = line.text.partition(" ")[0][: 1 if _UNSPACED.match(line.text) else None]
        needed = (line.right - line.left) * (len(word) + 3) / len(line.text)
        is_full = _is_wide(above) and above.right + needed > edge
        is_mid_sentence = word[0].islower() and len(above.text) > _LONGEST_SCRAP
        goes_on = is_full or is_mid_sentence or above.text.endswith(("-", "\xad", ","))
        is_item = MARKER.fullmatch(word) and (line.left < above.left or not word[-1].isdigit())
        if is_item or not goes_on or _LEADER.search(above.text):
            yield stack[start:at]
            start = at
    yield stack[start:]


def _code(stack: Stack) -> str:
    left, width = min(line.left for line in stack), stack[0].size * 0.6
    return "\n".join(" " * min(40, round((line.left - left) / width)) + line.text for line in stack)


def _outlined(blocks: list[Block]) -> list[Block]:
    """With levels for its headings, and without the table of contents that repeats them."""
    headings = [block for block in blocks if block.kind == Kind.HEADING]
    levels = {size: at for at, size in enumerate(sorted({each.level for each in headings}), 1)}
    for heading in headings:
        heading.level = min(6, levels[heading.level])
    kept = _without_contents(blocks, headings)
    # Large type that heads nothing, as on a poster, is text that can be quoted.
    for block, following in zip(kept, [*kept[1:], None], strict=False):
        is_idle = not following or 0 < following.level <= block.level
        if block.kind == Kind.HEADING and is_idle:
            block.kind, block.level = Kind.PROSE, 0
    return kept


def _without_contents(blocks: list[Block], headings: list[Block]) -> list[Block]:
    """An entry names a heading and its page, which may be counted from after the front matter."""
    pages = {_letters(each.text): int(each.anchor.removeprefix("page=")) for each in headings}
    offsets = {
        at: pages[name] - int(entry[1])
        for at, block in enumerate(blocks)
        if (entry := _ENTRY_END.search(block.text)) and (name := _letters(block.text)) in pages
    }
    counts = Counter(offsets.values())
    entries = {at for at, offset in offsets.items() if counts[offset] >= _FEWEST_ENTRIES}
    return [block for at, block in enumerate(blocks) if at not in entries]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
