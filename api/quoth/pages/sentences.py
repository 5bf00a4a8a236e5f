"""A block to the sentences that can be cited."""

import re

from quoth.pages.model import Block, Kind, Mark, Sentence
from quoth.pages.spans import Range, cut

LONGEST_SENTENCE = 700
LONGEST_CODE = 1500

_RUNNING = frozenset({Kind.PROSE, Kind.ITEM})
_CODE, _FOOTNOTE = Mark.CODE, Mark.FOOTNOTE
_STOPS = tuple(".!?。．！？؟۔।॥։።။។")
_CLOSERS = ")]\"'”’“»）」』 "
# One class first, so that the engine can skip to the next stop without trying each branch.
_STOP = re.compile(
    r"""[.!?…؟।۔。！？](?:(?<=[。！？])[）」』”]*\s*|(?<![。！？])[)\]"'”’»]*\s+)(?=\S)"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs|cf|Mr|Mrs|Ms|Dr|Prof|St|No|Nr|Fig|Inc|Ltd|bzw|ca|[^\W\d_])"
    r"|(?:^|\b(?i:am|im|vom|zum|des|der|den|dem) )\d{1,2})$"
)


def ends_as_sentence(text: str) -> bool:
    """In any script. The stop may be inside a quotation, and "Read more..." only trails off."""
    text = text.rstrip().rstrip(_CLOSERS)
    return text.endswith(_STOPS) and not text.endswith("..")


def split_sentences(text: str) -> list[str]:
    return [sentence.text for sentence in sentences_of(Block(Kind.PROSE, text))]


def sentences_of(block: Block) -> list[Sentence]:
    """None of them is blank."""
    kind, text, depth, is_notice = block.kind, block.text, block.depth, block.is_notice
    if kind in _RUNNING:
        ranges, longest = _ranges(block), LONGEST_SENTENCE
    else:
        ranges, longest = [(0, len(text))], LONGEST_CODE
    if len(text) > longest:
        ranges = [piece for whole in ranges for piece in _shortened(text, whole, longest)]
    elif len(ranges) == 1:
        return [Sentence(kind, text, True, block.spans, depth, block.marker, is_notice)]
    sentences, marker = [], block.marker
    for (start, end), spans in zip(ranges, cut(block.spans, ranges), strict=True):
        opens_block = start == ranges[0][0]
        sentences.append(
            Sentence(kind, text[start:end], opens_block, spans, depth, marker, is_notice)
        )
        marker = ""
    return sentences


def _ranges(block: Block) -> list[Range]:
    text, ranges, start = block.text, [], 0
    unbroken: set[int] | None = None
    for stop in _STOP.finditer(text):
        at, end = stop.span()
        if text[at] in ".…" and (
            text[end].islower() or _abbreviates(text[max(start, at - 8) : at])
        ):
            continue
        if unbroken is None:
            unbroken = _unbroken(block)
        if end not in unbroken:
            ranges.append((start, at + len(stop[0].rstrip())))
            start = end
    ranges.append((start, len(text)))
    return ranges


def _unbroken(block: Block) -> set[int]:
    """No sentence starts inside code, or with a footnote, which belongs to the one before."""
    positions: set[int] = set()
    for span in block.spans:
        if span.mark == _CODE:
            positions.update(range(span.start + 1, span.end))
        elif span.mark == _FOOTNOTE:
            positions.update(range(span.start, span.end))
    return positions


def _abbreviates(before: str) -> bool:
    ends_in_long_word = len(before) > 4 and before[-5:].isalpha()
    return not ends_in_long_word and _ABBREVIATION.search(before) is not None


def _shortened(text: str, whole: Range, longest: int) -> list[Range]:
    """Pieces of at most this length, cut at the widest break on offer."""
    (start, end), pieces = whole, []
    while end - start > longest:
        for gap in ("\n\n", "\n", " ", "，", "、", ""):
            at = text.rfind(gap, start + longest // 3, start + longest)
            if at >= 0:
                break
        pieces.append((start, at + len(gap.strip())))
        start = at + len(gap)
    pieces.append((start, end))
    return [(start, end) for start, end in pieces if text[start:end].strip()]
