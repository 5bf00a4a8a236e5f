"""A page as it was read, in a form that can be cached or sent from another process."""

import codecs
from dataclasses import dataclass
from typing import Any

import orjson

from quoth.pages.cache import digest
from quoth.pages.model import Block, Document, Kind, Skipped
from quoth.reading.charsets import declared_encoding
from quoth.reading.reader import Entry, read_document
from quoth.reading.stylesheets import Source, Stylesheets

_LOST = "\ufffd"
_KINDS = {int(kind): kind for kind in Kind}


@dataclass(frozen=True)
class Record:
    document: Document | None
    reason: str  # Why there is no document.
    is_garbled: bool


class Recorder:
    """Reads pages into records. Each opens with a line that gives the digests of its files."""

    def __init__(self, source: Source, site_url: str, selector: str) -> None:
        self._source, self._site_url, self._selector = source, site_url, selector
        self._sheets = Stylesheets(self._sheet, site_url)
        self._sheet_digests: dict[str, str] = {}

    def record(self, entry: Entry) -> bytes:
        html, document, reason = None, None, ""
        self._sheets.consulted.clear()
        try:
            html = self._source(entry.path)
            document = read_document(html, entry, self._site_url, self._selector, self._sheets)
        except Skipped as skipped:
            reason = str(skipped)
        # Of the very bytes that were read, since a file may change at any moment.
        own = "" if html is None else digest(html)
        sheets = [(path, self._sheet_digests.get(path)) for path in sorted(self._sheets.consulted)]
        is_garbled = bool(document and html and _is_garbled(document, html))
        body = orjson.dumps([document, reason, is_garbled], default=list)
        return b"%b\n%b" % (orjson.dumps([own, sheets]), body)

    def _sheet(self, path: str) -> bytes:
        css = self._source(path)
        self._sheet_digests[path] = digest(css)
        return css


class Freshness:
    """Tells whether the files that a record was made from are still the same."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._sheet_digests: dict[str, str | None] = {}

    def holds(self, path: str, record: bytes) -> bool:
        own, sheets = orjson.loads(record[: record.index(b"\n")])
        return own == self._digest(path) and all(then == self._sheet(name) for name, then in sheets)

    def _sheet(self, path: str) -> str | None:
        if path not in self._sheet_digests:
            self._sheet_digests[path] = self._digest(path)
        return self._sheet_digests[path]

    def _digest(self, path: str) -> str | None:
        try:
            return digest(self._source(path))
        except Skipped:
            return None


def decode(record: bytes) -> Record:
    fields, reason, is_garbled = orjson.loads(memoryview(record)[record.index(b"\n") + 1 :])
    return Record(fields and _document(fields), reason, is_garbled)


def _document(fields: dict[str, Any]) -> Document:
    fields["blocks"] = [
        Block(_KINDS[kind], marked, level, anchor, tuple(map(tuple, spans)) if spans else ())
        for kind, marked, level, anchor, spans in fields["blocks"]
    ]
    fields["links"], fields["teased"] = frozenset(fields["links"]), tuple(fields["teased"])
    return Document(**fields)


def _is_garbled(document: Document, html: bytes) -> bool:
    return (
        any(_LOST in block.marked for block in document.blocks)
        and _LOST.encode() not in html
        and not declared_encoding(html)
        and not html.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        and not html.isascii()
    )
