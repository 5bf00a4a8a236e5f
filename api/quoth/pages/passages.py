"""Blocks to passages of sentences."""

import re
from collections import deque
from collections.abc import Iterator

from quoth.pages.model import (
    CODE_OFF,
    CODE_ON,
    GAP,
    NOWHERE,
    Block,
    Document,
    Kind,
    Passage,
    Sentence,
    is_shown,
    unshown,
)

PASSAGE_CHARS = 1000
LONGEST_SENTENCE = 700
LONGEST_CODE = 1500

# Python 3.11 is slow to look a member up in its enum, and these are wanted for every sentence.
_HEADING, _TERM, _TERM_END = Kind.HEADING, Kind.TERM, Kind.TERM_END
_PROSE, _ITEM, _CODE, _HEADER, _ROW = Kind.PROSE, Kind.ITEM, Kind.CODE, Kind.HEADER, Kind.ROW
_TERM_LEVEL = 7
_PAUSES = tuple(".,:;!?。，：！？")
_LONGEST_TRAIL = 10
_BLANK = f" \t\n\xa0{GAP}{CODE_ON}{CODE_OFF}"
# One class first, so that the engine can skip to the next stop without trying each branch.
_STOP = re.compile(
    rf"""[.!?…؟।۔。！？](?:(?<=[。！？])[）」』”]*\s*|(?<![。！？])[)\]"'”’»]*{GAP}*\s+)(?=\S)"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs|cf|Mr|Mrs|Ms|Dr|Prof|St|No|Nr|Fig|Inc|Ltd|bzw|ca|[^\W\d_])"
    r"|(?:^|\b(?i:am|im|vom|zum|des|der|den|dem) )\d{1,2})$"
)


def split_sentences(text: str) -> list[str]:
    sentences = []
    start = 0
    for stop in _STOP.finditer(text):
        at, end = stop.span()
        if text[at] in ".…" and (
            text[end].islower() or _abbreviates(text[max(start, at - 8) : at])
        ):
            continue
        recent = text[max(start, at - LONGEST_SENTENCE) : at]
        if recent.rfind(CODE_ON) > recent.rfind(CODE_OFF):
            continue
        sentences.append(text[start:end].rstrip())
        start = end
    sentences.append(text[start:])
    if len(text) <= LONGEST_SENTENCE and all(each.strip(_BLANK) for each in sentences):
        return sentences
    return [piece for sentence in sentences for piece in _cut(sentence, LONGEST_SENTENCE)]


def split_passages(document: Document) -> list[Passage]:
    passages: list[Passage] = []
    trail: list[Block] = []  # The headings above, each with its label for text.
    sentences: list[Sentence] = []
    header: Sentence | None = None
    size = 0
    has_body = False

    def close() -> None:
        nonlocal size, has_body
        if has_body:
            labels = tuple(filter(None, (above.marked for above in trail)))
            anchor = next((block.anchor for block in reversed(trail) if block.anchor), "")
            passages.append(Passage(labels, anchor, tuple(sentences)))
            sentences.clear()
        size, has_body = 0, False

    for block in document.blocks:
        if block.kind == _TERM_END:
            close()
            if trail and trail[-1].kind == _TERM:
                trail.pop()
            continue
        if block.kind == _HEADING:
            close()
            trail = [
                *(above for above in trail if above.level < block.level),
                _labelled(block, document),
            ]
            sentences.append(_findable(Sentence(_HEADING, block.marked, True)))
            header = None
            continue
        if block.kind == _TERM and not (sentences and sentences[-1].kind == _TERM):
            close()
            # Terms with no definition never end, and would pile up.
            trail[_LONGEST_TRAIL:] = [_labelled(block, document)]
        if block.kind != _ROW:
            header = None
        # A paragraph stays whole if it can, and code stays with the line that introduces it.
        introduced = block.kind == _CODE and has_body and sentences[-1].text.endswith(":")
        if size > PASSAGE_CHARS / 2 and size + len(block.marked) > PASSAGE_CHARS and not introduced:
            close()
        for sentence in _sentences(block):
            if size > PASSAGE_CHARS * 1.2:
                close()
            if header and not has_body:
                sentences.append(header)
            _add(sentences, sentence)
            size, has_body = size + len(sentence.marked), True
        if block.kind == _HEADER:
            header = sentences[-1]._replace(opens_block=False)
    close()
    return passages


def _add(sentences: list[Sentence], sentence: Sentence) -> None:
    before = sentences[-1] if sentences else None
    if is_shown(sentence.marked):
        if before and before.kind == _TERM and sentence.kind == _PROSE:
            # A definition goes on from its term, and is quoted with it.
            sentence = Sentence(sentence.kind, sentence.marked, False, sentence.spans)
        sentences.append(sentence)
    elif before and _can_carry(before, sentence):
        # A figure or a formula is cited by the words that lead up to it.
        runs_together = before.marked.endswith(GAP) and not before.text.endswith(_PAUSES)
        joint = unshown(";") + " " if runs_together else " "
        shift = len(before.marked) + len(joint)
        spans = tuple((start + shift, end + shift, to) for start, end, to in sentence.spans)
        marked = before.marked + joint + sentence.marked
        sentences[-1] = before._replace(marked=marked, spans=before.spans + spans)
    else:
        sentences.append(_findable(sentence))


def _can_carry(before: Sentence, sentence: Sentence) -> bool:
    is_short = len(before.text) + len(sentence.text) <= LONGEST_SENTENCE
    return is_short and before.kind in (_PROSE, _ITEM) and sentence.kind == _PROSE


def _findable(sentence: Sentence) -> Sentence:
    """A text directive needs something to look for."""
    if is_shown(sentence.marked):
        return sentence
    marked = f"{sentence.marked}{GAP}{NOWHERE}{GAP}"
    return sentence._replace(marked=marked)


def _abbreviates(before: str) -> bool:
    ends_in_long_word = len(before) > 4 and before[-5:].isalpha()
    return not ends_in_long_word and _ABBREVIATION.search(before) is not None


def _sentences(block: Block) -> list[Sentence]:
    if block.kind in (_PROSE, _ITEM):
        pieces = split_sentences(block.marked)
    else:
        pieces = _cut(block.marked, LONGEST_CODE)
    if block.spans:
        return list(_with_links(pieces, block))
    return [Sentence(block.kind, piece, at == 0) for at, piece in enumerate(pieces)]


def _with_links(pieces: list[str], block: Block) -> Iterator[Sentence]:
    """A link that runs over several sentences belongs to each."""
    size = len(block.marked)
    waiting = deque((start + size, end + size, target) for start, end, target in block.spans)
    right = 0
    for at, piece in enumerate(pieces):
        left = block.marked.index(piece, right)
        right = left + len(piece)
        spans = []
        while waiting and waiting[0][0] < right:
            start, end, target = waiting[0]
            if end > left:
                spans.append((max(start, left) - left, min(end, right) - left, target))
            if end > right:
                break
            waiting.popleft()
        yield Sentence(block.kind, piece, at == 0, tuple(spans))


def _cut(text: str, longest: int) -> list[str]:
    """Pieces of at most this length, cut at the widest break on offer. None is blank."""
    pieces = []
    start = 0
    while len(text) - start > longest:
        for gap in ("\n\n", "\n", " ", "，", "、", ""):
            at = text.rfind(gap, start + longest // 3, start + longest)
            if at >= 0:
                break
        pieces.append(text[start : at + len(gap.strip())])
        start = at + len(gap)
    pieces.append(text[start:])
    return [piece for piece in pieces if piece.strip(_BLANK)]


def _labelled(block: Block, document: Document) -> Block:
    return Block(
        block.kind, _label(block, document.title), block.level or _TERM_LEVEL, block.anchor
    )


def _label(block: Block, title: str) -> str:
    text = " ".join(block.text[:300].split())
    if block.kind == _TERM:
        name = text.partition("(")[0].strip()
        # The id of an API entry is often its full name, where the signature has the short one.
        return block.anchor if block.anchor.endswith("." + name.rpartition(" ")[2]) else name[:80]
    return "" if text == title else text[:150]
