"""What came of reading each page, kept so that only a page that has changed is read again."""

import codecs
from contextlib import suppress
from functools import cached_property

from msgspec import Struct, json

from quoth import workers
from quoth.pages.cache import Cache, digest
from quoth.pages.model import Document, Skipped
from quoth.pages.urls import is_pdf
from quoth.reading.html.charsets import declared_encoding
from quoth.reading.html.stylesheets import Source, Stylesheets
from quoth.reading.pdf.reader import read_pdf
from quoth.reading.reader import Entry, read_document
from quoth.terminal import progress

_TOO_SLOW = "unreadable in time: it nests very deep, or has a costly CSS selector"
# In seconds of CPU. Real pages take about a twentieth of this.
_PAGE_S, _PAGE_S_PER_MB, _SHEET_S_PER_MB = 2, 3, 30
_PDF_S, _PDF_S_PER_MB = 20, 10
_PDF_TOO_SLOW = "unreadable in time: it draws too much"
_CRASHED = "unreadable: it is damaged, or needs too much memory"
_LOST = "\ufffd"


class Outcome(Struct):
    document: Document | None
    reason: str = ""  # Why there is no document.
    is_garbled: bool = False
    # By path, the digests of the very bytes that were read, since a file may change at any moment.
    # With none, the outcome holds only for this build.
    files: dict[str, str] = {}


def read_all(
    source: Source, entries: list[Entry], site_url: str, selector: str, cache: Cache
) -> dict[str, Outcome]:
    """By path. The source must be picklable, for the workers. Raises QuothError."""

    def inputs(entry: Entry) -> bytes:
        return repr((entry, site_url, selector)).encode()

    outcomes, changed, now = {}, [], _Files(source)
    for entry in entries:
        kept = cache.get(entry.path, inputs(entry))
        outcomes[entry.path] = json.decode(kept, type=Outcome) if kept else Outcome(None)
        if not now.match(outcomes[entry.path].files):
            changed.append(entry)
    with workers.results(_Recorder(source, site_url, selector), changed) as results:
        for entry, result in zip(progress(changed, "Reading pages"), results, strict=True):
            record = result if isinstance(result, bytes) else json.encode(_lost(entry, result))
            cache.put(entry.path, inputs(entry), record)
            outcomes[entry.path] = json.decode(record, type=Outcome)
    return outcomes


def _lost(entry: Entry, ended: workers.Ended) -> Outcome:
    """A PDF can crash its library. When a page's worker dies, the machine is at fault."""
    if is_pdf(entry.path):
        return Outcome(None, _PDF_TOO_SLOW if ended.is_late else _CRASHED)
    if not ended.is_late:
        raise ended.error(entry.path)
    return Outcome(None, _TOO_SLOW)


class _Files:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.digests: dict[str, str] = {}  # Of each when it was read, or why it could not be.

    def read(self, path: str) -> bytes:
        try:
            content = self._source(path)
        except Skipped as skipped:
            self.digests[path] = str(skipped)
            raise
        self.digests[path] = digest(content)
        return content

    def match(self, then: dict[str, str]) -> bool:
        for path in then:
            if path not in self.digests:
                with suppress(Skipped):
                    self.read(path)
        return bool(then) and then.items() <= self.digests.items()


class _Recorder:
    """Reads a page into its outcome, as JSON."""

    def __init__(self, source: Source, site_url: str, selector: str) -> None:
        self._files, self._site_url, self._selector = _Files(source), site_url, selector

    @cached_property
    def _sheets(self) -> Stylesheets:
        return Stylesheets(self._sheet, self._site_url)

    def __call__(self, entry: Entry) -> bytes:
        self._sheets.consulted.clear()
        try:
            outcome = self._read(self._files.read(entry.path), entry)
        except Skipped as skipped:
            outcome = Outcome(None, str(skipped))
        except MemoryError:
            return json.encode(Outcome(None, _CRASHED))
        paths = (entry.path, *sorted(self._sheets.consulted))
        outcome.files = {path: self._files.digests.get(path, "") for path in paths}
        return json.encode(outcome)

    def _read(self, content: bytes, entry: Entry) -> Outcome:
        if is_pdf(entry.path):
            workers.allow(_PDF_S + _PDF_S_PER_MB * len(content) / 10**6)
            return Outcome(read_pdf(content, entry))
        workers.allow(_PAGE_S + _PAGE_S_PER_MB * len(content) / 10**6)
        document = read_document(content, entry, self._site_url, self._selector, self._sheets)
        return Outcome(document, is_garbled=_is_garbled(document, content))

    def _sheet(self, path: str) -> bytes:
        css = self._files.read(path)
        workers.extend(_SHEET_S_PER_MB * len(css) / 10**6)
        return css


def _is_garbled(document: Document, html: bytes) -> bool:
    return (
        not html.isascii()
        and any(_LOST in block.text for block in document.blocks)
        and _LOST.encode() not in html
        and not declared_encoding(html)
        and not html.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    )
