"""Indexed text as Markdown, for quotes and for agents. Page text stays text."""

import re
from collections.abc import Iterable, Iterator

from quoth.pages.model import CODE_OFF, CODE_ON, Kind, Passage, Sentence, Span, unmarked

_INLINE_CODE = re.compile(f"{CODE_ON}([^{CODE_ON}{CODE_OFF}]*){CODE_OFF}")
_INLINE_MARKS = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:])|<(?=\S)|&(?=#?\w+;)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_BARE_BRACKETS = re.compile(r"\\.|([\[\]])")
_BLOCK_MARKS = re.compile(r"^(\d*)(?<=\d)(?=[.)](?: |$))|^(?=[#>+=-])")


def escape(text: str) -> str:
    return _INLINE_MARKS.sub(r"\\\g<0>", text)


def to_markdown(sentences: Iterable[Sentence]) -> Iterator[str]:
    """A piece for each sentence, starting with whatever parts it from the one before."""
    before: Sentence | None = None
    for sentence in sentences:
        in_table = before is not None and before.kind in (Kind.HEADER, Kind.ROW)
        gap = "\n\n" if before else ""
        if sentence.kind == Kind.CODE:
            fence = _fence(sentence.text, 3)
            yield f"{gap}{fence}\n{sentence.text}\n{fence}"
        elif sentence.kind == Kind.TERM:
            yield gap + _code(sentence.text)
        elif sentence.kind in (Kind.HEADER, Kind.ROW):
            cells = _cells(sentence)
            rule = _row(["---"] * len(cells))
            if sentence.kind == Kind.HEADER:
                yield f"{gap}{_row(cells)}\n{rule}"
            elif in_table and before and before.marked.count("\t") >= len(cells) - 1:
                yield f"\n{_row(cells)}"
            else:
                yield f"{gap}{_row([''] * len(cells))}\n{rule}\n{_row(cells)}"
        elif before and before.kind == sentence.kind and not sentence.opens_block:
            yield " " + _linked(sentence.marked, sentence.spans)
        else:
            text = _BLOCK_MARKS.sub(r"\1\\", _linked(sentence.marked, sentence.spans))
            if sentence.kind == Kind.ITEM:
                yield ("\n" if before and before.kind == Kind.ITEM else gap) + f"- {text}"
            else:
                yield gap + ("## " if sentence.kind == Kind.HEADING else "") + text
        before = sentence


def page_markdown(title: str, passages: list[Passage]) -> str:
    sentences = [s for passage in passages for s in passage.sentences if not s.is_reminder]
    if sentences[0].kind == Kind.HEADING and sentences[0].text == title:
        del sentences[0]
    return f"# {escape(title)}\n\n{''.join(to_markdown(sentences))}\n"


def _cells(row: Sentence) -> list[str]:
    cells, left = [], 0
    for cell in row.marked.split("\t"):
        right = left + len(cell)
        spans = [(a - left, b - left, to) for a, b, to in row.spans if left <= a and b <= right]
        cells.append(_linked(cell, spans, in_cell=True))
        left = right + 1
    return cells


def _linked(marked: str, spans: Iterable[Span], *, in_cell: bool = False) -> str:
    pieces, done = [], 0
    for start, end, target in spans:
        before = _inline(_slice(marked, done, start), in_cell=in_cell)
        if before.endswith("!"):  # It would make an image of the link.
            before = before[:-1] + r"\!"
        words = _inline(_slice(marked, start, end), in_cell=in_cell, in_link=True)
        address = _ENTITY.sub(r"\\&", target)
        pieces += [before, f"[{words}]({address})"]
        done = end
    pieces.append(_inline(_slice(marked, done, len(marked)), in_cell=in_cell))
    return "".join(pieces).strip()


def _slice(marked: str, start: int, end: int) -> str:
    """Code that is cut at either end is still code."""

    def in_code(at: int) -> bool:
        return marked.rfind(CODE_ON, 0, at) > marked.rfind(CODE_OFF, 0, at)

    opening = CODE_ON if in_code(start) else ""
    closing = CODE_OFF if in_code(end) else ""
    return opening + marked[start:end] + closing


def _inline(marked: str, *, in_cell: bool, in_link: bool = False) -> str:
    pieces = _INLINE_CODE.split(marked.replace(CODE_OFF + CODE_ON, "").replace("\n", " "))
    pieces[::2] = [escape(unmarked(piece)) for piece in pieces[::2]]
    if in_link:
        pieces[::2] = [_BARE_BRACKETS.sub(_escape_bracket, piece) for piece in pieces[::2]]
    code = [_code(unmarked(piece)) for piece in pieces[1::2]]
    pieces[1::2] = [piece.replace("|", r"\|") for piece in code] if in_cell else code
    return "".join(pieces)


def _escape_bracket(match: re.Match[str]) -> str:
    return f"\\{match[1]}" if match[1] else match[0]


def _code(text: str) -> str:
    if not text.strip():
        return text
    fence = _fence(text, 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
