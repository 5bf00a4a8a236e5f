"""Keeping each piece of a site once: no copies, listings, compilations or boilerplate."""

from collections import Counter, defaultdict

from quoth.pages.languages import tag_key
from quoth.pages.model import GAP, Document, Kind, squash
from quoth.pages.urls import page_key
from quoth.reading.addresses import Addresses
from quoth.reading.likeness import share_in

_TELLING_CHARS = 40  # Shorter blocks repeat by chance.
_PIECE = 16
_COPIED_SHARE = 0.7


def find_copies(documents: list[Document], site_url: str) -> dict[str, Document]:
    """The page to keep in place of each copy, by the copy's path."""
    originals = _by_canonical(documents, site_url)
    outlines = Counter(map(_outline, documents))
    alike = (page for page in documents if outlines[_outline(page)] > 1)
    first: dict[int, Document] = {}
    for document in sorted(alike, key=lambda page: (page.path.count("/"), len(page.path))):
        if document.path not in originals:
            content = hash((_outline(document), *(block.text for block in document.blocks)))
            if first.setdefault(content, document) is not document:
                originals[document.path] = first[content]
    return {copy: originals.get(kept.path, kept) for copy, kept in originals.items()}


def find_listings(documents: list[Document]) -> set[str]:
    """Pages whose headings lead to other pages, with only a teaser or a copy under each."""
    by_key = {page_key(document.url): document for document in documents}
    listings, lenders = set(), _Lenders()
    for document in documents:
        teased = [by_key[key] for key in dict.fromkeys(document.teased) if key in by_key]
        # A post's own heading may lead back to the listing that holds it.
        key = page_key(document.url)
        teased = [p for p in teased if len(p.teased) <= len(document.teased) or key not in p.teased]
        if not teased:
            continue
        texts = [block.text for block in document.blocks if block.kind != Kind.HEADING]
        headings = len(document.blocks) - len(texts)
        size = sum(map(len, texts))
        titles = {squash(b.text) for b in document.blocks if b.kind == Kind.HEADING}
        named = [page for page in teased if squash(page.title) in titles]
        teasers = len(named) >= max(2, headings - 2) and size < 600 * len(named)
        if teasers or (named and lenders.borrowed(texts, named) > size / 2):
            listings.add(document.path)
    return listings


def find_compilations(documents: list[Document]) -> set[str]:
    """Pages that mostly repeat, whole, two or more smaller pages of their own edition."""
    editions = defaultdict(list)
    for document in documents:
        # On a page that declares no language it is a guess, so only a marked one sets it apart.
        is_marked = document.place != page_key(document.path)
        editions[_edition(document) if is_marked else None].append(document)
    return {path for pages in editions.values() for path in _compilations(pages)}


def _compilations(documents: list[Document]) -> set[str]:
    sized = [(_telling(document), document) for document in documents]
    sized.sort(key=lambda pair: sum(pair[0].values()))
    owners: dict[int, int] = {}
    totals = []
    compilations = set()
    for number, (sizes, document) in enumerate(sized):
        totals.append(sum(sizes.values()))
        taken: Counter[int] = Counter()
        for text, size in sizes.items():
            if text in owners:
                taken[owners[text]] += size
        # Short pages share stock sentences, so they count only if their title is repeated too.
        headings = _headings(document) if len(taken) >= 2 else set()
        whole = [
            sized[owner][1].title in headings
            for owner, size in taken.items()
            if size >= 0.6 * totals[owner] and (size > 1000 or sized[owner][1].title in headings)
        ]
        # Manuals include shared text too. Without the others' titles, little may be its own.
        share = 0.85 if sum(whole) >= 2 else 0.98
        if len(whole) >= 2 and taken.total() >= share * totals[number]:
            compilations.add(document.path)
        else:
            for text in sizes:
                owners.setdefault(text, number)
    return compilations


def drop_boilerplate(documents: list[Document]) -> None:
    """On pages that do not mark their content, what most of them share is the theme's."""
    unmarked = [document for document in documents if not document.has_landmark]
    # A page counts once, however many versions repeat it.
    places: defaultdict[str, set[str]] = defaultdict(set)
    for page in unmarked:
        places[page.place or page.path].update(block.text for block in page.blocks)
    counts = Counter(text for texts in places.values() for text in texts)
    shared = {text for text, count in counts.items() if count >= max(3, 0.6 * len(places))}
    for document in unmarked:
        kept, gap = [], ""
        for block in document.blocks:
            if block.text in shared and block.kind in (Kind.PROSE, Kind.ITEM, Kind.ROW):
                gap = GAP
            else:
                kept.append(block._replace(marked=gap + block.marked))
                gap = ""
        document.blocks = kept


def _edition(document: Document) -> tuple[str, str]:
    """Each version and translation keeps its own copy of a page, for its readers' citations."""
    return document.version, tag_key(document.lang)


def _outline(document: Document) -> tuple[tuple[str, str], str, int]:
    """What copies share, that can be told without going through their text."""
    return _edition(document), document.title, len(document.blocks)


def _by_canonical(documents: list[Document], site_url: str) -> dict[str, Document]:
    """A canonical link is only a claim: a template may give every page the same one."""
    addresses = Addresses(documents, site_url)
    claims = [
        (document, named)
        for document in documents
        if (named := addresses.canonical(document)) and _edition(named) == _edition(document)
    ]
    named_by = Counter(named.path for _, named in claims)
    texts = {named.path: named for _, named in claims}
    known = {path: {block.text for block in named.blocks} for path, named in texts.items()}
    originals = {}
    for document, named in claims:
        is_sole_claim = named_by[named.path] == 1
        if _adds_nothing(document, known[named.path]) or (
            is_sole_claim and share_in(document, named) >= _COPIED_SHARE
        ):
            originals[document.path] = named
    return {copy: kept for copy, kept in originals.items() if kept.path not in originals}


def _adds_nothing(document: Document, known: set[str]) -> bool:
    texts = [block.text for block in document.blocks if block.kind != Kind.HEADING]
    own = sum(len(text) for text in texts if text not in known)
    return own < min(_TELLING_CHARS, sum(map(len, texts)) / 4)


def _headings(document: Document) -> set[str]:
    return {block.text for block in document.blocks if block.kind == Kind.HEADING}


def _telling(document: Document) -> dict[int, int]:
    # Taking its marks out never makes a text longer.
    long = (block for block in document.blocks if len(block.marked) >= _TELLING_CHARS)
    texts = (block.text for block in long if block.kind != Kind.HEADING)
    return {hash(text): len(text) for text in texts if len(text) >= _TELLING_CHARS}


class _Lenders:
    """Pieces of the text of pages that others may repeat. Each page is cut up only once."""

    def __init__(self) -> None:
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        self._known: set[str] = set()

    def borrowed(self, texts: list[str], pages: list[Document]) -> int:
        """How much of the text is found in these pages, judged by a sample of each block."""
        for page in (page for page in pages if page.path not in self._known):
            self._known.add(page.path)
            lent = squash("".join(block.text for block in page.blocks))
            for at in range(0, len(lent), _PIECE):
                self._holders[lent[at : at + _PIECE]].add(page.path)
        paths, borrowed = {page.path for page in pages}, 0
        for text in texts:
            sample = squash(text[:400])
            pieces = (sample[at : at + _PIECE] for at in range(len(sample) - _PIECE + 1))
            if any(not paths.isdisjoint(self._holders.get(piece, ())) for piece in pieces):
                borrowed += len(text)
        return borrowed
