"""A question's words, sorted into those that ask for a kind of fact and those that say of what."""

from datetime import MAXYEAR, MINYEAR

from quoth.labels import statements_for
from quoth.pages.analyser import Word, is_stop, split_words, term_of
from quoth.pages.languages import LATIN


class Wording:
    """A kind of word is a key under `asks` in labels/statements.toml."""

    def __init__(self, question: str, lang: str) -> None:
        self.is_quoting = any(mark in question for mark in '"“„«')
        self._latin = LATIN[lang]
        self._asks = {name: text.split() for name, text in statements_for(lang)["asks"].items()}
        self._words = split_words(question.lower() if question.isupper() else question)

    def has(self, *kinds: str, beside: str = "") -> bool:
        """Whether it has a word of these kinds, other than in this title. POST is not one."""
        typed = [word.text for word in self._words if not word.is_literal]
        for word in split_words(beside):
            if word.text in typed:
                typed.remove(word.text)
        return any(text in self._asks[kind] for kind in kinds for text in typed)

    def rest(self, *kinds: str) -> set[str]:
        """The terms of the words that are of none of these kinds."""
        framing = {text for kind in kinds for text in self._asks[kind]}
        return self._terms([w for w in self._words if w.is_literal or w.text not in framing])

    def terms_of(self, *texts: str) -> set[str]:
        return self._terms(split_words(" ".join(texts)))

    def months(self) -> list[int]:
        typed = {word.text for word in self._words}
        return [at for at, name in enumerate(self._asks["months"], 1) if name in typed]

    def take_years(self, this_year: int) -> range | None:
        """The years that it asks about. The words that name them no longer count."""
        named = [w for w in self._words if len(w.text) == 4 and w.text.isdecimal()]
        if named:
            first, last = min(int(w.text) for w in named), max(int(w.text) for w in named)
        elif self.has("year") and self.has("past", "here"):
            first = last = this_year - 1 if self.has("past") else this_year
            named = [word for word in self._words if word.text in self._asks["past"]]
        else:
            return None
        if self.has("before"):
            first, last = MINYEAR, first - 1
        elif self.has("after"):
            first, last = last + 1, MAXYEAR
        elif self.has("since"):
            last = MAXYEAR
        bounds = {
            text for kind in ("before", "after", "since", "year") for text in self._asks[kind]
        }
        self._words = [w for w in self._words if w not in named and w.text not in bounds]
        return range(first, last + 1)

    def _terms(self, words: list[Word]) -> set[str]:
        return {term_of(word, self._latin) for word in words if not is_stop(word, self._latin)}
