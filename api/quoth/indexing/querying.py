"""Making a query: each word of a question is matched to the terms that the site has."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex

from quoth.indexing.query import Query, Term
from quoth.indexing.store import Store
from quoth.indexing.term_index import TermIndex
from quoth.indexing.tracebacks import without_frames
from quoth.indexing.vocabulary import SHORTEST_PART, Vocabulary
from quoth.pages.analyser import Word, fold, is_stop, split_words, term_of
from quoth.pages.languages import COMPOUNDING, LIGHT_WORDS
from quoth.pages.mentions import symbols_asked, with_hyphens, with_keywords

_MOST_TERMS = 32
_MOST_PAIRS = 16
_MOST_PAIR_CHECKS = 25_000
_MOST_GUESSES = 4
_MOST_KIN = 8
_MOST_REFERENCES = 3
_MOST_RELEASES = 30
_SHORTEST_TYPO = 5
_SHORTEST_STEM = 4
_SHORTEST_PREFIX = 6  # In a sentence, a shorter word is likelier whole than cut off.
_LONGEST_COMPOUND = 40
_LIGHT_RARITY = 0.3
_GUESS_SHARE = 0.8
_KIN_SHARE = 0.25  # Beside the word itself, where the site has that too.

_NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\w+")
_VERSION_MARK = regex.compile(r"(?i)(?<![\w./-])v(?=\d+\.\d)")
_VERSION = regex.compile(r"\d+(?:\.\d+)+")
_REFERENCE = regex.compile(r"(?<![\w/:.-])\w{1,12}(?:[/-]\w{1,12}){1,6}(?![\w/-])")
_NUMBER = regex.compile(r"\d{3}|\d\d\D+\d\d")


class QueryMaker:
    def __init__(self, store: Store, passages: TermIndex, latins: tuple[str, ...]) -> None:
        self._size = len(store.sizes)
        self._vocabulary = Vocabulary(store.vocabulary)
        self._passages = passages
        self._latins = latins
        self._compounding = [latin for latin in latins if latin in COMPOUNDING]

    def query(self, text: str, *, is_typing: bool = False) -> Query:
        """While a visitor is typing, the last word may be unfinished."""
        text = without_frames(text)
        words = self._words(text)
        telling = [word for word in words if not self._is_stop(word)]
        unfinished = None
        if is_typing and words and text[-1].isalnum():
            telling = telling or words[-1:]
            unfinished = words[-1]
        is_bare = len(words) == len(telling) <= 2
        matched = self._matched(telling, unfinished, is_bare)
        self._join(words[: _MOST_TERMS * 2], matched)

        names = self._names(text)
        distinct = {
            term.own or word: term._replace(is_name=word.text in names, word=word.text)
            for word, terms in matched.items()
            for term in terms
        }
        kept = [*self._symbols(text), *distinct.values()]
        kept.sort(key=lambda term: (not term.forms, -term.mass))
        stems = [min(t.own, default="") for w in telling[: _MOST_TERMS * 2] for t in matched[w]]
        pairs = [pair for pair in dict.fromkeys(pairwise(stems)) if all(pair)]
        affordable = self._affordable(pairs[:_MOST_PAIRS])
        references = self._references(text)
        return Query(
            text, kept[:_MOST_TERMS], affordable, is_typing=is_typing, references=references
        )

    def _words(self, text: str) -> list[Word]:
        # Two words in capitals may be NOT IN. More are shouted.
        text = text.lower() if text.isupper() and len(text.split()) > 2 else text
        text = with_hyphens(_VERSION_MARK.sub("", text), self._is_known)
        return split_words(with_keywords(text, self._is_keyword))

    def _names(self, text: str) -> set[str]:
        if text.istitle() or text.isupper() or "german" in self._latins:
            return set()
        return {name.lower() for name in _NAME.findall(text)}

    def _is_stop(self, word: Word) -> bool:
        # English is always among the stop languages, as visitors everywhere ask in it.
        return any(is_stop(word, latin) for latin in (*self._latins, "english"))

    def _is_keyword(self, text: str) -> bool:
        """Whether it is a stop word that the site writes as code."""
        return self._is_stop(Word(text)) and self._is_known(text)

    def _is_known(self, text: str) -> bool:
        return bool(self._counts([text]))

    def _symbols(self, text: str) -> list[Term]:
        count = self._passages.count
        return [
            Term(frozenset([symbol]), 1, self._rarity(count(symbol)), is_opaque=True)
            for symbol in symbols_asked(text, lambda symbol: count(symbol) > 0)
        ]

    def _references(self, text: str) -> tuple[tuple[str, ...], ...]:
        written = [each for each in _REFERENCE.findall(text) if _NUMBER.search(each)]
        spellings = (
            tuple(term_of(word, latin) for word in split_words(each) if not is_stop(word, latin))
            for each in written[:_MOST_REFERENCES]
            for latin in self._latins
        )
        return tuple(terms for terms in dict.fromkeys(spellings) if len(terms) > 1)

    def _matched(
        self, telling: list[Word], unfinished: Word | None, is_bare: bool
    ) -> dict[Word, list[Term]]:
        guesses = _MOST_GUESSES
        matched: dict[Word, list[Term]] = {}
        for word in dict.fromkeys(telling):
            term = self._term(word)
            if _VERSION.fullmatch(word.text):
                term = self._with_releases(term, word.text)
            elif word == unfinished:
                term = self._with_kin(term, self._continuations(fold(word.text)))
            elif _is_plain(word) and not term.is_light and len(matched) < _MOST_TERMS:
                term = self._with_kin(term, self._compounds(word))
            matched[word] = [term]
            if not term.forms and guesses and _is_plain(word):
                guesses -= 1
                matched[word] = (
                    self._corrected(word)
                    or self._parted(word)
                    or [self._completed(term, word, is_bare)]
                )
        return matched

    def _join(self, words: list[Word], matched: dict[Word, list[Term]]) -> None:
        """Let two words match the site's one, as "set up" does setup."""
        for pair in dict.fromkeys(pairwise(words)):
            # The parts of an identifier have come whole already.
            if not all(word in matched and word.share == 1 and _is_spelt(word) for word in pair):
                continue
            counts = self._counts([pair[0].text + pair[1].text])
            # A stemmer may take the second word for an ending of the first.
            if counts.keys().isdisjoint(self._term(pair[0]).own):
                for word in pair:
                    matched[word] = [self._with_kin(term, counts) for term in matched[word]]

    def _affordable(self, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """The rarest pairs. Two common words say least, and on a large site cost most to check."""
        checks = {pair: min(map(self._passages.count, pair)) for pair in pairs}
        pairs = sorted(pairs, key=checks.__getitem__)
        totals = list(accumulate(map(checks.__getitem__, pairs)))
        return pairs[: bisect_right(totals, _MOST_PAIR_CHECKS)]

    def _term(self, word: Word) -> Term:
        counts = self._found(term_of(word, latin) for latin in self._latins)
        # Most pairs of characters that the site lacks only straddle two words that it has.
        is_light = word.text in LIGHT_WORDS or (word.is_gram and not counts)
        is_light = is_light and not word.is_literal
        rarity = self._rarity(max(counts.values(), default=0))
        rarity *= _LIGHT_RARITY if is_light else 1
        is_keyword = word.is_literal and bool(counts) and self._is_stop(Word(word.text))
        return Term(frozenset(counts), word.share, rarity, is_light, is_opaque=is_keyword)

    def _counts(self, words: Iterable[str]) -> dict[str, int]:
        return self._found(term_of(Word(word), latin) for word in words for latin in self._latins)

    def _found(self, terms: Iterable[str]) -> dict[str, int]:
        """Those that the site has, and in how many passages."""
        return {term: count for term in set(terms) if (count := self._passages.count(term))}

    def _rarity(self, count: int) -> float:
        count = min(count, self._size)
        return math.log(1 + (self._size - count + 0.5) / (count + 0.5))

    def _with_kin(
        self, term: Term, counts: dict[str, int], share: float = 0, most: int = _MOST_KIN
    ) -> Term:
        """The term, also matching the commonest of these."""
        forms = sorted(counts.keys() - term.forms, key=lambda form: (-counts[form], form))[:most]
        if not forms:
            return term
        if not term.forms:
            rarity = min(term.rarity, self._rarity(sum(counts[form] for form in forms)))
            term = term._replace(rarity=rarity, is_opaque=True)
        share = share or (_KIN_SHARE if term.own else _GUESS_SHARE)
        # BM25 would make a rare compound count for more than the word that was asked for.
        kin = [(form, share * min(1, term.rarity / self._rarity(counts[form]))) for form in forms]
        return term._replace(kin=(*term.kin, *kin))

    def _with_releases(self, term: Term, number: str) -> Term:
        """2.4 is also 2.4.1, and never 2.40. An index of format 1 keeps the v of v2.4."""
        counts = self._found([f"v{number}"])
        for start in (f"{number}.", f"v{number}."):
            counts |= self._passages.starting_with(start, _MOST_RELEASES)
        return self._with_kin(term, counts, 1, _MOST_RELEASES)

    def _continuations(self, start: str) -> dict[str, int]:
        # The vocabulary has those words whose stems are shorter than what is typed.
        by_word = self._counts(self._vocabulary.completions(start))
        return by_word | self._passages.starting_with(start, _MOST_KIN)

    def _compounds(self, word: Word) -> dict[str, int]:
        """In English, a word inside another is too often chance: rate, generate."""
        terms = []
        for latin in self._compounding:
            # A stem is not always the start of its word, nor nearly all of it.
            for part in {fold(word.text), term_of(word, latin)}:
                compounds = self._vocabulary.compounds(part) if len(part) >= _SHORTEST_STEM else []
                terms += [term_of(Word(each), latin) for each in compounds]
        return self._found(terms)

    def _corrected(self, word: Word) -> list[Term]:
        """The commonest word of the site that is one slip of the hand away."""
        if len(word.text) < _SHORTEST_TYPO:
            return []
        matches = self._vocabulary.one_slip_from(fold(word.text))
        near = [self._term(Word(match, word.share * _GUESS_SHARE)) for match in matches]
        # The vocabulary also has words that are only in an address.
        return sorted((term for term in near if term.own), key=lambda term: term.rarity)[:1]

    def _parted(self, word: Word) -> list[Term]:
        """The two words that the site writes for this one, as "set up" for setup."""
        text, share = word.text, word.share * _GUESS_SHARE
        for cut in range(SHORTEST_PART, min(len(text) - 1, _LONGEST_COMPOUND)):
            # A stemmer takes off what links the parts of a compound, as in Jahr-es-gebühr.
            first, last = (self._term(Word(part, share)) for part in (text[:cut], text[cut:]))
            if first.own and last.own and self._are_parts(first, last):
                return [first._replace(is_opaque=True), last._replace(is_opaque=True)]
        return []

    def _are_parts(self, first: Term, last: Term) -> bool:
        """A carpet is no car and no pet, so in English the site must write them side by side."""
        pair = min(first.own), min(last.own)
        if self._compounding and min(map(len, pair)) >= _SHORTEST_STEM:
            return True
        return bool(self._passages.best(1, "text", {}, [pair]))

    def _completed(self, term: Term, word: Word, is_bare: bool) -> Term:
        if len(word.text) < (_SHORTEST_STEM if is_bare else _SHORTEST_PREFIX) or term.is_light:
            return term
        return self._with_kin(term, self._counts(self._vocabulary.completions(fold(word.text))))


def _is_spelt(word: Word) -> bool:
    return not word.is_gram and word.text.isalpha() and len(word.text) > 1


def _is_plain(word: Word) -> bool:
    """Whether it is long enough to be looked for in other words."""
    return _is_spelt(word) and len(word.text) >= _SHORTEST_STEM
