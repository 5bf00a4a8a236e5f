"""A page's part of the index, which depends on no other page and so can be cached."""

from itertools import chain
from typing import NamedTuple

import orjson

from quoth.indexing.store import encode
from quoth.pages.analyser import Analyser
from quoth.pages.cache import Cache, text_key
from quoth.pages.languages import latin_language
from quoth.pages.model import Document, Kind, prose_sample, unmarked
from quoth.pages.passages import split_passages
from quoth.pages.urls import page_key

_HEADING = Kind.HEADING


class Analysis(NamedTuple):
    latin: str
    title: str  # As terms, like the next three.
    name: str
    headings: list[str]  # By passage, like the next three.
    bodies: list[str]
    sizes: list[int]
    words: str  # For the vocabulary, with spaces between them.
    passages: list[bytes]  # As they are stored.


class Analyses:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._by_language: dict[str, Analyser] = {}

    def of(self, document: Document) -> Analysis:
        key = text_key(document)
        if kept := self._cache.get(document.path, key):
            # The passages are JSON already, which never has a line break of its own.
            terms, *passages = kept.split(b"\n")
            return Analysis._make([*orjson.loads(terms), passages])
        analysis = self._analyse(document)
        lines = [orjson.dumps(analysis[:-1]), *analysis.passages]
        self._cache.put(document.path, key, b"\n".join(lines))
        return analysis

    def _analyse(self, document: Document) -> Analysis:
        latin = latin_language(prose_sample(document.blocks), document.lang)
        if latin not in self._by_language:
            self._by_language[latin] = Analyser(latin)
        analyser = self._by_language[latin]
        passages = split_passages(document)
        bodies = [
            " ".join([marked for kind, marked, _, _ in passage.sentences if kind != _HEADING])
            for passage in passages
        ]
        labels = list(dict.fromkeys(chain([document.title], *(p.headings for p in passages))))
        texts = [page_key(document.url), *map(analyser.with_keywords, labels), *bodies]
        (name, *terms), words = analyser.analyse(texts)
        by_label = dict(zip(labels, terms, strict=False))
        return Analysis(
            latin=latin,
            title=by_label[document.title],
            name=name,
            headings=["".join(map(by_label.__getitem__, p.headings)) for p in passages],
            bodies=terms[len(labels) :],
            sizes=[len(unmarked(body).encode()) for body in bodies],
            words=words,
            passages=list(map(encode, passages)),
        )
