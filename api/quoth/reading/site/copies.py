"""Keeping each piece of a site once: no copy of a page, and no compilation of pages."""

from collections import Counter, defaultdict
from urllib.parse import urlsplit

from quoth.editions.likeness import share_in
from quoth.pages.languages import tag_key
from quoth.pages.model import Block, Document, Kind, Region
from quoth.reading.site.links import SiteMap

_TELLING_CHARS = 40  # Shorter blocks repeat by chance.
_COPIED_SHARE = 0.7


def find_copies(documents: list[Document], site: SiteMap, site_url: str) -> dict[str, Document]:
    """The page to keep in place of each copy, by the copy's path."""
    originals = _by_canonical(documents, site, site_url)
    alike: defaultdict[object, list[Document]] = defaultdict(list)
    for page in sorted(documents, key=lambda page: (page.path.count("/"), len(page.path))):
        if page.path not in originals:
            firsts = alike[edition_of(page), page.title, *(block.text for block in _body(page))]
            if first := next((each for each in firsts if not _days_differ(each, page)), None):
                originals[page.path] = first
            else:
                firsts.append(page)
    return {copy: originals.get(kept.path, kept) for copy, kept in originals.items()}


def find_compilations(documents: list[Document]) -> set[str]:
    """Pages that mostly repeat, whole, two or more smaller pages of their own edition."""
    return {path for pages in by_edition(documents) for path in _compilations(pages)}


def _compilations(documents: list[Document]) -> set[str]:
    sized = [(_telling(document), document) for document in documents]
    sized.sort(key=lambda pair: sum(pair[0].values()))
    owners: dict[str, int] = {}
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


def edition_of(document: Document) -> tuple[str, str]:
    """Each version and translation keeps its own copy of a page, for its readers' citations."""
    return document.version, tag_key(document.lang)


def by_edition(documents: list[Document]) -> list[list[Document]]:
    editions = defaultdict(list)
    for page in documents:
        editions[edition_of(page)].append(page)
    return list(editions.values())


def _days_differ(one: Document, other: Document) -> bool:
    """Two posts may say just the same, such as that there is no market this week."""
    return bool(one.date and other.date) and one.date[:10] != other.date[:10]


def _body(document: Document) -> list[Block]:
    return [block for block in document.blocks if block.region < Region.MARGIN]


def _by_canonical(documents: list[Document], site: SiteMap, site_url: str) -> dict[str, Document]:
    """A canonical link is only a claim: a template may give every page the same one."""
    links = [
        (page, named, urlsplit(href).netloc)
        for page in documents
        if (href := page.relations.get("canonical")) and (named := site.named(page, href))
    ]
    # A page that names itself shows where the site lives, with no setting.
    hosts = {"", urlsplit(site_url).netloc} | {host for page, named, host in links if named is page}
    claims = [
        (page, named)
        for page, named, host in links
        if host in hosts and named is not page and edition_of(named) == edition_of(page)
    ]
    named_by = Counter(named.path for _, named in claims)
    known: dict[str, set[str]] = {}
    originals = {}
    for page, named in claims:
        if named.path not in known:
            known[named.path] = {block.text for block in _body(named)}
        is_much_alike = named_by[named.path] == 1 and share_in(page, named) >= _COPIED_SHARE
        if is_much_alike or _adds_nothing(page, known[named.path]):
            originals[page.path] = named
    return {copy: kept for copy, kept in originals.items() if kept.path not in originals}


def _adds_nothing(document: Document, known: set[str]) -> bool:
    texts = [block.text for block in _body(document) if block.kind != Kind.HEADING]
    own = sum(len(text) for text in texts if text not in known)
    return own < min(_TELLING_CHARS, sum(map(len, texts)) / 4)


def _headings(document: Document) -> set[str]:
    return {block.text for block in document.blocks if block.kind == Kind.HEADING}


def _telling(document: Document) -> dict[str, int]:
    texts = [block.text for block in document.blocks if not block.level]
    return {text: size for text in texts if (size := len(text)) >= _TELLING_CHARS}
