"""Which PDFs a site's pages link to, and what each takes from those pages."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from urllib.parse import unquote, urlsplit

from quoth.editions.versions import SLOT
from quoth.labels import primary
from quoth.pages.model import Block, Document, Facts, Kind, Region, has_text
from quoth.pages.spans import letters
from quoth.pages.urls import page_key

_REPEATS = "duplicate of the site's pages"
_LONGEST_TITLE = 200
_DEEPEST_BASE_PATH = 3
_FEWEST_FOR_TEMPLATE = 10
_TELLING_CHARS = 40
_COPIED_SHARE = 0.7
_WORD = re.compile(r"[^\W\d]{3,}")
_FILE_NOTE = re.compile(r"(?i)\s*[(\[][^()\[\]]*(?:\bpdf|\d ?[km]b)\b[^()\[\]]*[)\]]$")
_NO_NAME = re.compile(
    r"(?i)(?:\b(?:click|here|download|view|open|read|this|the|as|link|pdf)\b|\W)*"
)


@dataclass(frozen=True)
class Link:
    page: Document
    words: str


def find_links(
    pages: list[Document], pdfs: Sequence[Facts], site_url: str
) -> dict[str, list[Link]]:
    """By the PDF's path. The pages must still have their menus and footers."""
    if not pdfs:
        return {}
    paths = {_plain(pdf.url): pdf.path for pdf in pdfs}
    targets = defaultdict(list)
    for page in pages:
        # A host may serve a PDF at an address that does not say so.
        others = (
            (block.text[span.start : span.end], span.target)
            for block in page.blocks
            for span in block.spans
            if span.target and block.region != Region.FOREIGN and ".pdf" not in span.target.lower()
        )
        for words, target in (*page.pdf_links, *others):
            targets[target.partition("#")[0]].append(Link(page, words))
    stated = (address for page in pages for address in page.relations.values())
    roots = _roots([*targets, *stated], pages, site_url)
    found: dict[str, list[Link]] = defaultdict(list)
    for target, links in targets.items():
        for url in (_plain(target[len(root) :]) for root in roots if target.startswith(root)):
            if path := paths.get(url) or paths.get(url.partition("?")[0]):
                found[path] += links
    return found


def _plain(url: str) -> str:
    return unicodedata.normalize("NFC", unquote(url))


def _roots(targets: list[str], pages: list[Document], site_url: str) -> set[str]:
    """How links spell the site's root. If no setting says, links to most of its pages show it."""
    site = urlsplit(site_url)
    roots = {site.path.rstrip("/") + "/"}
    if site.netloc:
        return roots
    keys = {page_key(page.url) for page in pages} - {""}
    reached = defaultdict(set)
    for target in targets:
        start = 1 if target.startswith("/") else 3
        names = target.split("/")
        for at in range(start, min(len(names), start + _DEEPEST_BASE_PATH + 1)):
            if (key := page_key("/".join(names[at:]))) in keys:
                reached["/".join(names[:at]) + "/"].add(key)
    most = max(map(len, reached.values()), default=0)
    return roots | {root for root in reached if 2 * len(reached[root]) > max(most, 2)}


def settle_pdfs(
    pdfs: list[Document], links: dict[str, list[Link]], pages: list[Document], vouched: set[str]
) -> dict[str, str]:
    """Name each, and leave it with its own blocks. Returns why some have none, by path."""
    names = {pdf.path: list(_names(pdf, links[pdf.path])) for pdf in pdfs}
    shared = Counter(name for each in names.values() for name in set(each))
    for pdf in pdfs:
        # A title that several have is their template's, or a link's such as "Route sheet".
        name = min(names[pdf.path], key=lambda name: shared[name] > 2)
        pdf.title = f"{name[:_LONGEST_TITLE]} (PDF)"
        _place(pdf, [link.page for link in links[pdf.path]])
    reasons = _copies(pdfs, pages, vouched) if pdfs else {}
    _drop_template([pdf for pdf in pdfs if pdf.path not in reasons])
    _count_crowds(pdfs)
    return {pdf.path: _REPEATS for pdf in pdfs if not has_text(pdf.blocks)} | reasons


def _names(pdf: Document, links: list[Link]) -> Iterator[str]:
    """The best first."""
    file = posixpath.basename(pdf.path)
    said = Counter(_FILE_NOTE.sub("", " ".join(link.words.split())) for link in links)
    heading = [block.text for block in pdf.blocks[:1] if block.kind == Kind.HEADING]
    for name in (pdf.title, *(words for words, _ in said.most_common()), *heading):
        if not (_NO_NAME.fullmatch(name) or name.endswith(file)):
            yield name
    yield posixpath.splitext(file)[0]


def _place(pdf: Document, pages: list[Document]) -> None:
    """In the version whose folder it is in, and in a linking page's language if its text agrees."""
    folders = pdf.path.split("/")
    pdf.version = next((page.version for page in pages if page.version in folders[:-1]), "")
    pdf.place = "/".join(SLOT if name == pdf.version else name for name in folders)
    # Text that shows no language is taken for English, so that guess gives way.
    agreeing = (page.lang for page in pages if primary(page.lang) == pdf.lang)
    pdf.lang = next(agreeing, pages[0].lang if pdf.lang == "en" else pdf.lang)


def _copies(pdfs: list[Document], pages: list[Document], vouched: set[str]) -> dict[str, str]:
    """A page is a better place to be sent to than the PDF that was printed from it."""
    known = {letters(block.text) for page in pages for block in page.blocks}
    firsts: dict[tuple[str, ...], Document] = {}
    reasons = {}
    for pdf in pdfs:
        first = firsts.setdefault((pdf.version, *(block.text for block in pdf.blocks)), pdf)
        if first is not pdf and first.path not in reasons:
            first.copies.append(pdf.path)
            reasons[pdf.path] = f"duplicate of {first.path}"
        elif pdf.path not in vouched:
            texts = [(block, letters(block.text)) for block in pdf.blocks]
            repeats = [text for _, text in texts if text in known]
            if sum(map(len, repeats)) >= _COPIED_SHARE * sum(len(text) for _, text in texts):
                pdf.blocks = [b for b, text in texts if text not in known or not _is_telling(b)]
                if len(repeats) == len(texts):
                    reasons[pdf.path] = _REPEATS
    return reasons


def _drop_template(pdfs: list[Document]) -> None:
    """What many of them say in the same words is kept in the first."""
    counts = Counter(
        text for pdf in pdfs for text in {b.text for b in pdf.blocks if _is_telling(b)}
    )
    seen: set[tuple[str, str]] = set()
    for pdf in pdfs:
        common = {
            (pdf.version, b.text) for b in pdf.blocks if counts[b.text] >= _FEWEST_FOR_TEMPLATE
        }
        pdf.blocks = [block for block in pdf.blocks if (pdf.version, block.text) not in seen]
        seen |= common


def _count_crowds(pdfs: list[Document]) -> None:
    """A route sheet is in much the same words as hundreds of others, and a club's rules are not."""
    words = [set(_WORD.findall(" ".join(b.text for b in pdf.blocks).lower())) for pdf in pdfs]
    counts = Counter(word for each in words for word in each)
    for pdf, own in zip(pdfs, words, strict=True):
        pdf.crowd = median_low([counts[word] for word in own] or [1])


def _is_telling(block: Block) -> bool:
    """A step or a row stays with its fellows, and a short line repeats by chance."""
    return block.kind == Kind.PROSE and len(block.text) >= _TELLING_CHARS
