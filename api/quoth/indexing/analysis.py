"""A page's part of the index, which depends on no other page and so can be cached."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Raw, Struct, json

from quoth import workers
from quoth.pages.analyser import Analyser
from quoth.pages.cache import Cache, text_key
from quoth.pages.languages import latin_language
from quoth.pages.model import Document, Kind, prose_sample
from quoth.pages.passages import split_passages
from quoth.pages.spans import searchable
from quoth.pages.urls import page_key

_HEADING = Kind.HEADING


class Analysis(Struct, array_like=True):
    latin: str
    title: str  # As terms, like the next three.
    name: str
    headings: list[str]  # By passage, like the next three.
    bodies: list[str]
    sizes: list[int]
    passages: list[Raw]  # As they are stored.
    words: str  # For the vocabulary, with spaces between them.


def analyses(documents: list[Document], cache: Cache) -> Iterator[Analysis]:
    """Each page's in turn. Raises QuothError."""
    keys = {page.path: text_key(page) for page in documents}
    changed = [page for page in documents if not cache.has(page.path, keys[page.path])]
    # No page is slow to analyse, so a single worker would only make this one wait.
    farmed = changed if workers.count_for(changed) > 1 else []
    awaited, analyse = {page.path for page in farmed}, _Analyse()
    with workers.results(analyse, farmed) as results:
        for page in documents:
            kept = cache.get(page.path, keys[page.path])
            value = next(results) if page.path in awaited else kept or analyse(page)
            if isinstance(value, workers.Ended):
                raise value.error(page.path)
            if not kept:
                cache.put(page.path, keys[page.path], value)
            yield json.decode(value, type=Analysis)


class _Analyse:
    def __init__(self) -> None:
        self._by_language: dict[str, Analyser] = {}

    def __call__(self, document: Document) -> bytes:
        latin = latin_language(prose_sample(document.blocks), document.lang)
        if latin not in self._by_language:
            self._by_language[latin] = Analyser(latin)
        analyser = self._by_language[latin]
        passages = split_passages(document)
        # A notice is found where it stands, and not in each passage that it is repeated in.
        bodies = [
            [s for s in p.sentences if s.kind != _HEADING and not (s.is_reminder and s.is_notice)]
            for p in passages
        ]
        labels = list(dict.fromkeys(chain([document.title], *(p.headings for p in passages))))
        texts = [page_key(document.url), *map(analyser.with_keywords, labels)]
        texts += [" ".join(map(searchable, body)) for body in bodies]
        (name, *terms), words = analyser.analyse(texts)
        by_label = dict(zip(labels, terms, strict=False))
        analysis = Analysis(
            latin=latin,
            title=by_label[document.title],
            name=name,
            headings=["".join(map(by_label.__getitem__, p.headings)) for p in passages],
            bodies=terms[len(labels) :],
            sizes=[len(" ".join([s.text for s in body]).encode()) for body in bodies],
            passages=[Raw(json.encode(passage)) for passage in passages],
            words=words,
        )
        return json.encode(analysis)
