"""The shapes that a page takes on its way into the index."""

from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any

from msgspec import Struct


class Mark(IntEnum):
    CODE = 0
    LINK = 1
    # What we say, but a browser cannot find: a formula in words, or a cell that is repeated.
    # With no length, it is the place of something left out that the browser may still show.
    UNFINDABLE = 2
    FOOTNOTE = 3


class Span(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A stretch of a text.

    A link's target is percent-encoded. It is an http, https, mailto or tel address, or else a path
    from the host's root, with the site's base path. A path may lead to a file that is not indexed.
    """

    start: int
    end: int
    mark: Mark
    target: str = ""


class Kind(IntEnum):
    HEADING = 0
    TERM = 1  # The signature that opens an API entry.
    LABEL = 2  # It names what follows, and opens no section: a caption, or a line in bold.
    PROSE = 3
    ITEM = 4  # The first block of a list's item.
    CODE = 5
    HEADER = 6  # A table's header. In it and in a row, a tab parts each column from the next.
    ROW = 7


class Region(IntEnum):
    """Whose a block is, as its own page shows and then the whole site. The first three are kept."""

    OWN = 0
    AUTHORED = 1  # The generator says that the author wrote it.
    DOUBTFUL = 2  # It may be the theme's, but nothing declares it so.
    MARGIN = 3  # The page declares it to be outside its content.
    TEMPLATE = 4  # Many pages have it in the same place.
    TEASER = 5  # It only introduces another page.
    FOREIGN = 6  # Readers wrote it.


class Block(Struct, array_like=True, omit_defaults=True, gc=False):
    kind: Kind
    text: str
    spans: tuple[Span, ...] = ()  # In order of their starts.
    place: int = 0  # The same for blocks that a theme puts in the same spot, on any page.
    region: Region = Region.OWN
    nest: int = 0  # How many API entries, tabs and folds it is in. Their sections end with them.
    depth: int = 0  # How many list items it is in.
    marker: str = ""  # "3." or "-", if it opens an item.
    level: int = 0  # A heading's. The heading of an entry, a tab or a fold has none.
    anchor: str = ""
    is_notice: bool = False  # Part of a warning or a note.


def has_text(blocks: list[Block]) -> bool:
    return any(block.kind != Kind.HEADING for block in blocks)


def prose_sample(blocks: list[Block]) -> str:
    """Enough running text to tell its language."""
    own = [block for block in blocks[:300] if block.region < Region.MARGIN]
    prose = (block for block in own[:30] if block.kind in (Kind.PROSE, Kind.ITEM))
    return " ".join(block.text[:500] for block in prose)


class Sentence(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The smallest thing that can be cited: a sentence, a table row or a piece of code."""

    kind: Kind
    text: str
    opens_block: bool
    spans: tuple[Span, ...] = ()
    depth: int = 0
    marker: str = ""  # Only the sentence that opens an item has it.
    is_notice: bool = False
    # It is repeated from earlier on the page, as what follows needs it: a table's header, the
    # item that a list is in, or the notice that opens a section.
    is_reminder: bool = False

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each link's words and its target."""
        links = (span for span in self.spans if span.mark == Mark.LINK)
        return [(self.text[span.start : span.end], span.target) for span in links]


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """About a thousand characters that never cross a heading."""

    headings: tuple[str, ...]
    anchor: str
    sentences: tuple[Sentence, ...]

    @property
    def citable(self) -> list[int]:
        """Positions of the sentences that are not headings."""
        heading = Kind.HEADING
        return [at for at, sentence in enumerate(self.sentences) if sentence.kind != heading]


class Card(Struct, frozen=True, array_like=True, gc=False):
    """Blocks of a page, from `start` up to `end`, that may only introduce another page."""

    start: int
    end: int
    lead: int  # The block that links to it, or that follows a link with no words.
    target: str


@dataclass(slots=True)
class Facts:
    """What is known of a page, from its generator through to the index.

    A new fact is a field here, with a default for the indexes that were written without it.
    """

    path: str
    url: str  # Like `path`, relative to the site's root, so that an index works on any host.
    title: str = ""
    lang: str = ""
    description: str = ""
    date: str = ""  # In ISO 8601, like `modified`.
    modified: str = ""
    authors: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    category: str = ""
    contacts: list[str] = field(default_factory=list)  # Addresses, such as a footer's mailto.
    version: str = ""  # Empty outside the site's versioned tree.
    place: str = ""  # The same for all of a page's versions and translations.
    starters: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)  # Paths of pages skipped in its favour.
    menu_names: list[str] = field(default_factory=list)  # What navigation links call it.

    def facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FACT_NAMES}


_FACT_NAMES = [fact.name for fact in fields(Facts)]


@dataclass(slots=True, kw_only=True)
class Document(Facts):
    """A page as read from its HTML. Only its facts and its text are stored."""

    blocks: list[Block]
    relations: dict[str, str] = field(default_factory=dict)  # Its canonical address, and the like.
    datelines: list[list[str]] = field(default_factory=list)  # Evidence for `settle_dates`.
    links: list[str] = field(default_factory=list)  # Keys of the other pages that it links to.
    cards: list[Card] = field(default_factory=list)
    pdf_links: list[tuple[str, str]] = field(default_factory=list)  # Their words and targets.
    crowd: int = 0  # Of a PDF: about how many are like it, itself included.


class Skipped(Exception):
    """A page that stays out of the index. The message says why."""
