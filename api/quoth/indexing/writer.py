"""Writing an index, and making it the live one."""

import math
import os
import secrets
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path

import tantivy
from filelock import FileLock
from msgspec import json

from quoth import files
from quoth.home import CURRENT, INDEXES, Home
from quoth.indexing.analysis import analyses
from quoth.indexing.meaning.vectors import write_vectors
from quoth.indexing.store import SCHEMA, STORE_FILE, Page, Site
from quoth.pages.cache import Form, Shelf, open_cache
from quoth.pages.model import Document
from quoth.pages.urls import page_key
from quoth.terminal import one_line, progress

_HEAP_BYTES = 100_000_000
_STUB_BYTES = 600
_LINKS_WEIGHT = 0.1
_STUB_WEIGHT = 0.15
# Of hundreds of alike PDFs some match any question by chance, so each must match it better.
_CROWD_WEIGHT = 0.08


def new_id() -> str:
    """A name for an index or a release. Later ones sort later."""
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds))
    return f"{stamp}-{nanoseconds // 10**6:03}{secrets.token_hex(2)}"


@contextmanager
def next_index(home: Home) -> Iterator[Path]:
    """A folder for an index that goes live if the block succeeds."""
    home.state_dir.mkdir(parents=True, exist_ok=True)
    # Or another run would prune this folder while it is being written.
    with FileLock(home.state_dir / "index.lock"):
        folder = home.state_dir / INDEXES / new_id()
        folder.mkdir(parents=True)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder)
            raise
        pointer = home.state_dir / CURRENT
        # The one that was live stays, in case a server is opening it just now.
        was_live = pointer.read_bytes() if pointer.is_file() else b""
        files.replace(pointer, folder.name.encode())
        for other in folder.parent.iterdir():
            if other != folder and os.fsencode(other.name) != was_live:
                shutil.rmtree(other, ignore_errors=True)


def write_index(
    folder: Path,
    site: Site,
    documents: list[Document],
    skipped: dict[str, str],
    home: Home,
    shelf: Shelf,
) -> int:
    """Returns the number of passages."""
    folder.mkdir(parents=True, exist_ok=True)
    inbound = Counter(key for document in documents for key in document.links)
    most_inbound = max((inbound[page_key(page.url)] for page in documents), default=0)
    vocabulary: set[str] = set()
    first = 0
    with (
        open_cache(shelf, Form.ANALYSED) as cache,
        closing(sqlite3.connect(folder / STORE_FILE)) as db,
        _terms(folder / "passages", text="position") as passage_terms,
        _terms(folder / "pages", text="freq", name="freq") as page_terms,
    ):
        db.executescript(SCHEMA)
        # In this order, so that the workers start before the bar's thread.
        pairs = zip(analyses(documents, cache), progress(documents, "Indexing"), strict=True)
        for number, (found, document) in enumerate(pairs):
            ids = range(first, first + len(found.passages))
            whole = [found.title * 2]
            for passage_id, headings, body in zip(ids, found.headings, found.bodies, strict=True):
                whole += (headings, body)
                _add(passage_terms, passage_id, text=(found.title + headings) * 2 + body)
            _add(page_terms, number, text="".join(whole), name=found.name)
            rows = zip(ids, found.sizes, map(bytes, found.passages), strict=True)
            db.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)
            page = Page(
                **document.facts(),
                latin=found.latin,
                first=ids.start,
                end=ids.stop,
                prior=_prior(inbound[page_key(document.url)], most_inbound, sum(found.sizes))
                - _CROWD_WEIGHT * math.log1p(document.crowd),
            )
            db.execute("INSERT INTO pages VALUES (?, ?)", (number, json.encode(page)))
            vocabulary.update(found.words.split())
            first = page.end
        cache.keep_only({document.path for document in documents})
        words = sorted(sorted(vocabulary), key=len)
        lists = [(length, " ".join(group)) for length, group in groupby(words, len)]
        db.executemany("INSERT INTO vocabulary VALUES (?, ?)", lists)
        db.execute("INSERT INTO site VALUES (?)", (json.encode(site),))
        reasons = {one_line(path): reason for path, reason in sorted(skipped.items())}
        db.execute("INSERT INTO skipped VALUES (?)", (json.encode(reasons),))
        db.commit()
    write_vectors(folder, home)
    return first


@contextmanager
def _terms(folder: Path, **fields: str) -> Iterator[tantivy.IndexWriter]:
    schema = tantivy.SchemaBuilder().add_integer_field("id", fast=True)
    for name, detail in fields.items():
        schema.add_text_field(name, tokenizer_name="whitespace", index_option=detail)
    folder.mkdir()
    with tantivy.Index(schema.build(), str(folder)).writer(_HEAP_BYTES, 1) as writer:
        yield writer


def _add(writer: tantivy.IndexWriter, number: int, **fields: str) -> None:
    document = tantivy.Document()
    document.add_integer("id", number)
    for name, terms in fields.items():
        document.add_text(name, terms)
    writer.add_document(document)


def _prior(inbound: int, most_inbound: int, size: int) -> float:
    """Before any question: pages that others link to are likelier answers, and stubs less so."""
    linked = math.log1p(inbound) / math.log1p(max(most_inbound, 10))
    return _LINKS_WEIGHT * linked - _STUB_WEIGHT * max(0.0, 1 - size / _STUB_BYTES)
