"""Ranking passages for a question."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import regex
import tantivy
from rapidfuzz import process
from rapidfuzz.distance import OSA

from quoth.home import Home
from quoth.indexing.editions import Edition, Editions
from quoth.indexing.meaning import embedder_for, may_read
from quoth.indexing.store import Page, Store, unreadable
from quoth.indexing.vectors import open_vectors
from quoth.labels import primary
from quoth.pages.analyser import Analyser, Word, fold, is_stop, split_words, term_of
from quoth.pages.languages import LIGHT_WORDS, latin_language

if TYPE_CHECKING:
    from quoth.indexing.embedder import Embedder

BYTES_PER_TOKEN = 4
LONGEST_MEANING = 300  # Characters of a question that the embedding model reads.

_CANDIDATES = 200
_PAGE_CANDIDATES = 100
_NEAREST = 30
_MOST_TERMS = 32
_MOST_PAIRS = 16
_MOST_PAIR_CHECKS = 25_000
_MOST_CORRECTIONS = 4
_SHORTEST_TYPO = 5
_LIGHT_RARITY = 0.3

_NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\w+")

_PAIRS_WEIGHT = 0.35
_PAGE_WEIGHT = 0.25
_NAME_WEIGHT = 0.2
_MEANING_WEIGHT = 0.5
_LANGUAGE_WEIGHT = 0.3


class Term(NamedTuple):
    forms: frozenset[str]  # One stem for each of the site's languages. Empty if it has none.
    weight: float
    rarity: float
    is_light: bool  # It frames the question, and does not say what it is about.
    is_name: bool = (
        False  # Its capital is not that of a sentence's first word, or of a German noun.
    )

    @property
    def mass(self) -> float:
        return self.weight * self.rarity


@dataclass(frozen=True)
class Query:
    """A question as weighted terms. It is never parsed as query syntax."""

    text: str
    terms: list[Term]
    pairs: list[tuple[str, str]]
    context: list[Term] = field(default_factory=list)
    earlier: str = ""  # The text that the context is mostly from.
    is_typing: bool = False  # It is unfinished, and goes by words alone.

    @property
    def talk(self) -> str:
        return f"{self.earlier[:LONGEST_MEANING]} {self.text[:LONGEST_MEANING]}".strip()

    @property
    def is_vague(self) -> bool:
        """Whether it has no topic of its own, like "Tell me more"."""
        return all(term.is_light for term in self.terms)

    def with_context(self, other: "Query", share: float) -> "Query":
        """Add another text's terms, which together count for at most this share of our own."""
        seen = {term.forms for term in self.terms + self.context}
        added = [term for term in other.terms if term.forms and term.forms not in seen]
        own = 0 if self.is_vague else sum(term.mass for term in self.terms if term.forms)
        scale = min(0.9, share * own / sum(term.mass for term in added)) if own and added else 0.9
        context = self.context + [term._replace(weight=term.weight * scale) for term in added]
        return Query(self.text, self.terms, self.pairs, context, self.earlier or other.text)


class Index(Store):
    """A home's live index. Raises QuothError if it cannot be read."""

    def __init__(self, home: Home) -> None:
        super().__init__(folder := home.current_index())
        try:
            self._passages = _Terms(folder / "passages")
            self._pages = _Terms(folder / "pages")
            # No model is fetched for a site in a language that it does not read.
            self.embedder = embedder_for(home) if may_read(home, self.pages) else None
            model = home.settings.embedding_model
            self._vectors = open_vectors(folder, model) if self.embedder else None
        except (ValueError, EOFError, OSError) as error:
            raise unreadable(folder, error) from None
        self.latins = tuple(sorted({page.latin for page in self.pages}))
        self.analysers = {latin: Analyser(latin) for latin in self.latins}
        self.editions = Editions(self)

    def query(self, text: str, *, is_typing: bool = False) -> Query:
        telling = self._telling(text)
        has_names = not text.istitle() and not text.isupper() and "german" not in self.latins
        names = {name.lower() for name in _NAME.findall(text)} if has_names else set()
        corrections = _MOST_CORRECTIONS
        terms: dict[Word, Term] = {}
        for word in dict.fromkeys(telling):
            term = self._term(word)
            if not term.forms and corrections and _may_be_typo(word):
                corrections -= 1
                term = self._corrected(word) or term
            terms[word] = term._replace(is_name=word.text in names)
        distinct = {term.forms or word: term for word, term in terms.items()}
        kept = sorted(distinct.values(), key=lambda term: (not term.forms, -term.mass))
        stems = [min(terms[word].forms, default="") for word in telling[: _MOST_TERMS * 2]]
        pairs = [pair for pair in dict.fromkeys(pairwise(stems)) if all(pair)]
        return Query(
            text, kept[:_MOST_TERMS], self._affordable(pairs[:_MOST_PAIRS]), is_typing=is_typing
        )

    def search(self, query: Query, edition: Edition | None = None) -> list[int]:
        """Passage ids, best first, from one edition or else from all."""
        passages = edition.passages if edition and edition.hidden else None
        pages = edition.pages if edition and edition.hidden else None
        weights = {form: t.weight for t in query.context + query.terms for form in t.forms}
        scores = self._passages.best(_CANDIDATES, "text", weights, query.pairs, passages)
        if cosines := self.nearness(query, list(scores), _NEAREST):
            scores = _fuse(scores, cosines)
            if edition:
                scores = {at: s for at, s in scores.items() if edition.allows(self.page_of(at))}
        by_text = self._pages.best(_PAGE_CANDIDATES, "text", weights, within=pages)
        by_name = self._pages.best(_PAGE_CANDIDATES, "name", weights, within=pages)
        language = primary(edition.language) if edition else ""
        for passage_id in scores:
            number = self.page_number(passage_id)
            scores[passage_id] += (
                _PAGE_WEIGHT * by_text.get(number, 0)
                + _NAME_WEIGHT * by_name.get(number, 0)
                + self.pages[number].prior
            )
            if language and primary(self.pages[number].lang) == language:
                scores[passage_id] += _LANGUAGE_WEIGHT
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def best_by_words(self, query: Query, limit: int, within: list[range]) -> list[int]:
        """A quick look at some ranges of passages, by the question's own words alone."""
        weights = {form: term.weight for term in query.terms for form in term.forms}
        return list(self._passages.best(limit, "text", weights, within=within))

    def matched(self, query: Query, passage_id: int) -> float:
        """The mass of the question's terms that a passage has, with its title and headings."""
        page, passage = self.page_of(passage_id), self.passage(passage_id)
        texts = (page.title, *passage.headings, *(s.text for s in passage.sentences))
        found = self.terms_in(page, " ".join(texts))
        return sum(term.mass for term in query.terms if term.forms & found)

    def nearness(self, query: Query, passage_ids: list[int], more: int = 0) -> dict[int, float]:
        """How close in meaning these passages are, and the `more` closest, if they have vectors."""
        embedder = self.embedder_for(query, next(iter(passage_ids), None))
        if self._vectors is None or not embedder:
            return {}
        asked = embedder.remembered(query.talk).whole
        if not query.is_vague:
            asked = (asked + embedder.remembered(query.text[:LONGEST_MEANING]).whole) / 2
        if more:
            cosines = self._vectors @ asked
            nearest = (-cosines).argpartition(min(more, len(cosines) - 1))[:more].tolist()
            passage_ids = [*nearest, *passage_ids]
        rows = self._vectors[passage_ids]
        found = zip(
            passage_ids, embedder.likeness(rows, asked).tolist(), rows.any(axis=1), strict=True
        )
        return {at: likeness for at, likeness, has_vector in found if has_vector}

    def embedder_for(self, query: Query, best: int | None) -> "Embedder | None":
        """The model, if it reads both this question and the passage that best matches its words."""
        if query.is_typing or not (self.embedder and (query.terms or query.context)):
            return None
        texts = [(query.text, latin_language(query.text, "en"))]
        if best is not None:
            sample = " ".join(sentence.text for sentence in self.passage(best).sentences)
            texts.append((sample, self.page_of(best).latin))
        return self.embedder if all(self.embedder.reads(*each) for each in texts) else None

    def mass_of(self, word: str) -> float:
        """How much one word of a question says."""
        return sum(self._term(each).mass for each in self._telling(word))

    def terms_in(self, page: Page, text: str) -> set[str]:
        """The terms of a text, read in a page's language."""
        return set(self.analysers[page.latin].terms(text).split())

    def best_pages(self, passage_ids: list[int], limit: int) -> list[Page]:
        numbers = list(dict.fromkeys(map(self.page_number, passage_ids)))
        return [self.pages[number] for number in numbers[:limit]]

    def _telling(self, text: str) -> list[Word]:
        # English is always among the stop languages, as visitors everywhere ask in it.
        words = split_words(text.lower() if text.isupper() and " " in text else text)
        latins = (*self.latins, "english")
        return [word for word in words if not any(is_stop(word, latin) for latin in latins)]

    def _affordable(self, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """The rarest pairs. Two common words say least, and on a large site cost most to check."""
        checks = {pair: min(map(self._passages.count, pair)) for pair in pairs}
        pairs = sorted(pairs, key=checks.__getitem__)
        totals = list(accumulate(map(checks.__getitem__, pairs)))
        return pairs[: bisect_right(totals, _MOST_PAIR_CHECKS)]

    def _term(self, word: Word) -> Term:
        stems = {term_of(word, latin) for latin in self.latins}
        counts = {stem: self._passages.count(stem) for stem in stems}
        found = max(counts.values(), default=0)
        rarity = math.log(1 + (len(self.sizes) - found + 0.5) / (found + 0.5))
        # Most pairs of characters that the site lacks only straddle two words that it has.
        is_light = (
            word.text in LIGHT_WORDS or (word.is_gram and not found)
        ) and not word.is_literal
        rarity *= _LIGHT_RARITY if is_light else 1
        return Term(frozenset(stem for stem in stems if counts[stem]), word.share, rarity, is_light)

    def _corrected(self, word: Word) -> Term | None:
        """The commonest word of the site that is one slip of the hand away."""
        typed = fold(word.text)
        near = [
            self._term(Word(match, word.share * 0.8))
            for length in (len(typed) - 1, len(typed), len(typed) + 1)
            for match, _, _ in process.extract(
                typed, self.vocabulary(length), scorer=OSA.distance, score_cutoff=1
            )
        ]
        return min(near, key=lambda term: term.rarity, default=None)


class _Terms:
    def __init__(self, folder: Path) -> None:
        # tantivy takes a lock file even to read, and a release may be read-only or another user's.
        # The searcher maps every file at once, so the links are not needed afterwards.
        with TemporaryDirectory(prefix="quoth-index-") as temporary:
            links = Path(temporary, "open")
            links.mkdir()
            for file in folder.resolve().iterdir():
                if file.suffix != ".lock":
                    (links / file.name).symlink_to(file)
            try:
                index = tantivy.Index.open(str(links))
                index.config_reader("manual")
                self._schema = index.schema
                self._searcher = index.searcher()
            finally:
                # Or a thread of tantivy's may make the lock again while the folder is emptied.
                links.rename(links.with_name("closed"))

    def count(self, term: str) -> int:
        return self._searcher.doc_freq("text", term)

    def best(
        self,
        limit: int,
        name: str,
        weights: dict[str, float],
        pairs: Iterable[tuple[str, str]] = (),
        within: list[range] | None = None,
    ) -> dict[int, float]:
        """BM25 scores in one field by id, best first, scaled so that the best is 1."""
        make = tantivy.Query
        weighted = [(make.term_query(self._schema, name, t, "freq"), w) for t, w in weights.items()]
        weighted += [(make.phrase_query(self._schema, name, [*p]), _PAIRS_WEIGHT) for p in pairs]
        query = make.boolean_query(
            [(tantivy.Occur.Should, make.boost_query(*clause)) for clause in weighted]
        )
        if within is not None:
            query = make.boolean_query(
                [(tantivy.Occur.Must, query), (tantivy.Occur.Must, self._among(within))]
            )
        hits = self._searcher.search(query, limit, count=False).hits
        ids: list[Any] = self._searcher.fast_field_values("id", [address for _, address in hits])
        top = hits[0][0] if hits else 1
        return {at or 0: score / top for at, (score, _) in zip(ids, hits, strict=True)}

    def _among(self, ids: list[range]) -> tantivy.Query:
        """Matches these ids, and adds nothing to their scores."""
        make, integer = tantivy.Query, tantivy.FieldType.Integer
        runs = [make.range_query(self._schema, "id", integer, r[0], r[-1]) for r in ids if r]
        either = make.boolean_query([(tantivy.Occur.Should, run) for run in runs])
        return make.const_score_query(either, 0)


def _may_be_typo(word: Word) -> bool:
    return not word.is_gram and word.text.isalpha() and len(word.text) >= _SHORTEST_TYPO


def _fuse(by_words: dict[int, float], cosines: dict[int, float]) -> dict[int, float]:
    """A passage with no vector keeps its score for words, so it neither gains nor loses."""
    if not cosines:
        return by_words
    low, high = min(cosines.values()), max(cosines.values())
    floor = min(by_words.values(), default=0) if len(by_words) == _CANDIDATES else 0
    fused = dict(by_words)
    for at, cosine in cosines.items():
        meaning = (cosine - low) / (high - low or 1)
        fused[at] = (1 - _MEANING_WEIGHT) * by_words.get(at, floor) + _MEANING_WEIGHT * meaning
    return fused
