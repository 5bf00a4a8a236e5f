"""Headings and labels that head nothing, once a page has lost what is not its own."""

from collections import Counter
from itertools import chain, pairwise

from quoth.pages.model import Block, Document, Kind, Region
from quoth.pages.spans import is_mostly_links
from quoth.reading.site.template import HEADS

_MARGIN = Region.MARGIN  # Python 3.11 is slow to look it up, and it is wanted for every block.
_END = Block(Kind.HEADING, "")


def stock_heads(pages: list[Document]) -> set[str]:
    """Headings and labels that several pages have, such as "See also". They state nothing."""
    heads = ({block.text for block in page.blocks if block.kind in HEADS} for page in pages)
    return {text for text, count in Counter(chain.from_iterable(heads)).items() if count > 1}


def mark_idle_headings(blocks: list[Block], stock: set[str]) -> None:
    """A heading or a label goes with all that it headed."""
    kept: list[Block] = []
    dropped: Block | None = None  # The first since the last that is kept.
    for block in [*blocks, _END]:
        if block.region >= _MARGIN:
            dropped = dropped or block
            continue
        while dropped and kept and _heads_nothing(kept[-1], block):
            if _stays(kept[-1], dropped, stock, is_at_end=block is _END):
                break
            kept.pop().region = Region.MARGIN
        kept.append(block)
        dropped = None


def _stays(head: Block, dropped: Block, stock: set[str], *, is_at_end: bool) -> bool:
    """Whether it is an author's last line, which the theme follows whatever it is."""
    if head.region != Region.OWN:
        return head.region == Region.AUTHORED
    is_theme = dropped.region == Region.TEMPLATE or (is_at_end and dropped.region == _MARGIN)
    return is_theme and head.text not in stock and not is_mostly_links(head)


def demote_bare_headings(page: Document, stock: set[str]) -> None:
    """A heading with nothing under it is a statement in large type, and can be quoted as one."""
    for block, following in pairwise([*page.blocks[1:], _END]):
        is_own = block.level and block.text != page.title and block.text not in stock
        if is_own and _heads_nothing(block, following):
            block.kind, block.level = Kind.PROSE, 0


def _heads_nothing(last: Block, following: Block) -> bool:
    if last.kind != Kind.HEADING:
        return last.kind in HEADS and following.kind in HEADS
    is_peer = (following.nest, following.level) <= (last.nest, last.level)
    return following.kind == Kind.HEADING and is_peer
