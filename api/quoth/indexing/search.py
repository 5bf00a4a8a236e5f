"""Ranking passages for a question."""

from typing import TYPE_CHECKING

from quoth.editions.choosing import Edition, Editions
from quoth.home import Home
from quoth.indexing.ages import Ages
from quoth.indexing.meaning import embedder_for, may_read
from quoth.indexing.meaning.vectors import open_vectors
from quoth.indexing.pins import Pins
from quoth.indexing.query import LONGEST_MEANING, Query, weights_of
from quoth.indexing.querying import QueryMaker
from quoth.indexing.store import Page, Store, unreadable
from quoth.indexing.term_index import TermIndex
from quoth.labels import primary
from quoth.pages.analyser import Analyser
from quoth.pages.languages import latin_language
from quoth.pages.urls import is_pdf

if TYPE_CHECKING:
    from quoth.indexing.meaning.embedder import Embedder

BYTES_PER_TOKEN = 4

_CANDIDATES = 200
_MOST_PDF_CANDIDATES = 3000
_PAGE_CANDIDATES = 100
_NEAREST = 30

_PAGE_WEIGHT = 0.25
_NAME_WEIGHT = 0.2
_MEANING_WEIGHT = 0.5
_LANGUAGE_WEIGHT = 0.3
_REFERENCE_WEIGHT = 1.0
_CITED_WEIGHT = 0.15
_BEFORE_SHARES = (0.5, 0.15)  # The question before, and the one before that.


class Index(Store):
    """A home's live index. Raises QuothError if it cannot be read."""

    def __init__(self, home: Home) -> None:
        super().__init__(folder := home.current_index())
        try:
            self._passages = TermIndex(folder / "passages")
            self._pages = TermIndex(folder / "pages")
            # No model is fetched for a site in a language that it does not read.
            self.embedder = embedder_for(home) if may_read(home, self.pages) else None
            # A server sets these later, if the build has left them to it.
            self.vectors = open_vectors(folder, home, self.embedder) if self.embedder else None
        except (ValueError, EOFError, OSError) as error:
            raise unreadable(folder, error) from None
        self.latins = tuple(sorted({page.latin for page in self.pages}))
        self.analysers = {latin: Analyser(latin) for latin in self.latins}
        passages = [(page, range(page.first, page.end)) for page in self.pages]
        in_pdfs = sum(len(ids) for page, ids in passages if is_pdf(page.path))
        self._pdf_room = min(in_pdfs, _MOST_PDF_CANDIDATES)  # Further candidates.
        self.editions = Editions(passages, self.sizes, self.page_at, self.site.base_path)
        self.ages = Ages(self, self.analysers)
        self._maker = QueryMaker(self, self._passages, self.latins)
        self.pins = Pins(self, home.settings.pinned)

    def query(self, text: str, *, is_typing: bool = False) -> Query:
        return self._maker.query(text, is_typing=is_typing)

    def search(self, query: Query, edition: Edition | None = None) -> list[int]:
        """Passage ids, best first, from one edition or else from all."""
        scores = self.scores(query, edition)
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def scores(self, query: Query, edition: Edition | None) -> dict[int, float]:
        return self.ages.favouring_current(query, self.relevance(query, edition))

    def relevance(self, query: Query, edition: Edition | None) -> dict[int, float]:
        """Scores that take no account of a passage's age."""
        scores = self._matches(query, edition)
        # The more a question says for itself, the less those before it count.
        for share, earlier in zip(_BEFORE_SHARES, query.before, strict=False):
            theirs = self._matches(earlier, edition)
            best = max(theirs.values(), default=0)
            for at in scores.keys() & theirs.keys():
                if min(scores[at], theirs[at]) > 0:
                    scores[at] *= 1 + share / len(query.topic) * (theirs[at] / best) ** 2
        return scores

    def _matches(self, query: Query, edition: Edition | None) -> dict[int, float]:
        passages = edition.passages if edition and edition.hidden else None
        pages = edition.pages if edition and edition.hidden else None
        weights = weights_of(query.context + query.terms)
        scores = self._candidates(weights, query, passages)
        if cosines := self.nearness(query, list(scores), _NEAREST):
            scores = _fuse(scores, cosines)
            if edition:
                scores = {at: s for at, s in scores.items() if edition.allows(self.page_of(at))}
        if query.references:
            for at in self._passages.best(_CANDIDATES, "text", {}, query.references, passages):
                scores[at] = scores.get(at, 0) + _REFERENCE_WEIGHT
        by_text = self._pages.best(_PAGE_CANDIDATES + self._pdf_room, "text", weights, within=pages)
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
            if query.cited and self.pages[number].path == query.cited:
                scores[passage_id] += _CITED_WEIGHT
        return scores

    def _candidates(
        self, weights: dict[str, float], query: Query, within: list[range] | None
    ) -> dict[int, float]:
        """Hundreds of alike PDFs would take every place, so they compete with their priors."""
        limit = _CANDIDATES + self._pdf_room
        scores = self._passages.best(limit, "text", weights, query.pairs, within)
        if len(scores) <= _CANDIDATES:
            return scores
        ranked = sorted(scores, key=lambda at: -scores[at] - self.page_of(at).prior)
        return {at: scores[at] for at in ranked[:_CANDIDATES]}

    def best_by_words(self, query: Query, limit: int, within: list[range]) -> list[int]:
        """A quick look at some ranges of passages, by the question's own words alone."""
        weights = weights_of(query.terms)
        return list(self._passages.best(limit, "text", weights, within=within))

    def matched(self, query: Query, passage_id: int) -> float:
        """The mass of the question's terms that a passage has, with its title and headings."""
        page, passage = self.page_of(passage_id), self.passage(passage_id)
        texts = (page.title, *passage.headings, *(s.text for s in passage.sentences))
        found = self.terms_in(page, " ".join(texts))
        return sum(term.mass for term in query.terms if term.forms & found)

    def nearness(self, query: Query, passage_ids: list[int], more: int = 0) -> dict[int, float]:
        """How close in meaning these passages are, and the `more` closest, if they have vectors."""
        best = next(iter(passage_ids), None)
        if self.vectors is None or not (embedder := self.embedder_for(query, best)):
            return {}
        asked = embedder.remembered(query.talk).whole
        if not query.is_vague:
            asked = (asked + embedder.remembered(query.text[:LONGEST_MEANING]).whole) / 2
        if more:
            cosines = embedder.likeness(self.vectors, asked)
            nearest = (-cosines).argpartition(min(more, len(cosines) - 1))[:more].tolist()
            passage_ids = [*nearest, *passage_ids]
        rows = self.vectors[passage_ids]
        found = zip(
            passage_ids, embedder.likeness(rows, asked).tolist(), rows.any(axis=1), strict=True
        )
        return {at: likeness for at, likeness, has_vector in found if has_vector}

    def embedder_for(self, query: Query, best: int | None) -> "Embedder | None":
        """The model, if it reads both this question and the passage that best matches its words."""
        if not (self.embedder and query.has_meaning):
            return None
        texts = [(query.text, latin_language(query.text, "en"))]
        if best is not None:
            sample = " ".join(sentence.text for sentence in self.passage(best).sentences)
            texts.append((sample, self.page_of(best).latin))
        return self.embedder if all(self.embedder.reads(*each) for each in texts) else None

    def has_term(self, term: str) -> bool:
        return self._passages.count(term) > 0

    def terms_in(self, page: Page, text: str) -> set[str]:
        """The terms of a text, read in a page's language."""
        return set(self.analysers[page.latin].terms(text).split())

    def best_pages(self, passage_ids: list[int], limit: int) -> list[Page]:
        numbers = list(dict.fromkeys(map(self.page_number, passage_ids)))
        return [self.pages[number] for number in numbers[:limit]]


def _fuse(by_words: dict[int, float], cosines: dict[int, float]) -> dict[int, float]:
    """A passage with no vector keeps its score for words, so it neither gains nor loses."""
    low, high = min(cosines.values()), max(cosines.values())
    fused = dict(by_words)
    for at, cosine in cosines.items():
        meaning = (cosine - low) / (high - low or 1)
        fused[at] = (1 - _MEANING_WEIGHT) * by_words.get(at, 0) + _MEANING_WEIGHT * meaning
    return fused
