"""Indexed text as Markdown, for quotes and for agents. Page text stays text."""

import re
from collections.abc import Iterable, Iterator

from quoth.pages.model import CODE_OFF, CODE_ON, Kind, Passage, Sentence, unmarked

_INLINE_CODE = re.compile(f"{CODE_ON}([^{CODE_ON}{CODE_OFF}]*){CODE_OFF}")
_INLINE_MARKS = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:])|<(?=\S)|&(?=#?\w+;)")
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
            cells = [_inline(cell, in_cell=True) for cell in sentence.marked.split("\t")]
            rule = _row(["---"] * len(cells))
            if sentence.kind == Kind.HEADER:
                yield f"{gap}{_row(cells)}\n{rule}"
            elif in_table and before and before.marked.count("\t") >= len(cells) - 1:
                yield f"\n{_row(cells)}"
            else:
                yield f"{gap}{_row([''] * len(cells))}\n{rule}\n{_row(cells)}"
        elif before and before.kind == sentence.kind and not sentence.opens_block:
            yield " " + _inline(sentence.marked)
        else:
            text = _BLOCK_MARKS.sub(r"\1\\", _inline(sentence.marked))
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


def _inline(marked: str, *, in_cell: bool = False) -> str:
    pieces = _INLINE_CODE.split(marked.replace(CODE_OFF + CODE_ON, "").replace("\n", " "))
    pieces[::2] = [escape(unmarked(piece)) for piece in pieces[::2]]
    code = [_code(unmarked(piece)) for piece in pieces[1::2]]
    pieces[1::2] = [piece.replace("|", r"\|") for piece in code] if in_cell else code
    return "".join(pieces).strip()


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
