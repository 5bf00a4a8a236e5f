"""A question as statements are searched with it: synonyms are one word, such as `newest`."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

from quoth.labels import statements_for
from quoth.pages.analyser import is_stop, split_words
from quoth.pages.languages import LATIN, LIGHT_WORDS


class Asking:
    """The synonyms are under `asks` in labels/statements.toml. POST in capitals is none of them."""

    def __init__(self, question: str, lang: str, tags: set[str]) -> None:
        """A word that is one of the site's `tags` is a subject, even a light one such as Go."""
        self.text = question
        self.says = statements_for(lang)["says"]
        words = split_words(question.lower() if question.isupper() else question)
        known, light = _senses(lang), LIGHT_WORDS - tags
        senses = [set() if word.is_literal else known.get(word.text, set()) for word in words]
        for at, (first, second) in enumerate(pairwise(words)):
            if together := known.get(f"{first.text}_{second.text}"):
                senses[at] = senses[at + 1] = together
        self._words = [
            (word.text, found)
            for word, found in zip(words, senses, strict=True)
            if found or not (word.text in light or is_stop(word, LATIN[lang]))
        ]
        self.senses: set[str] = set().union(*senses)
        self.topic = [word for word, found in self._words if not found]
        names = statements_for(lang)["asks"]["month"].split()
        self.months = [names.index(word.text) + 1 for word in words if word.text in names]

    def has(self, wordings: str) -> bool:
        """Whether it has all the words of any one wording, as in "who written, who post"."""
        return any(set(wording.split()) <= self.senses for wording in wordings.split(","))

    def beyond(self, senses: str) -> list[str]:
        """Its words that have none of these senses, nor one that suits any question."""
        said = {"what", "your", "here", "filler", *senses.replace(",", "").split()}
        return [word for word, found in self._words if not found & said]


@cache
def _senses(lang: str) -> dict[str, set[str]]:
    senses = defaultdict(set)
    for sense, words in statements_for(lang)["asks"].items():
        for word in words.split():
            senses[word].add(sense)
    return dict(senses)
