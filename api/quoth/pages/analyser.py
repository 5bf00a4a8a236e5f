"""Text to search terms, the same way for pages and for questions.

Words are split by script, so no language has to be declared for Chinese or Thai to work.
"""

import re
import unicodedata
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import regex
import Stemmer

from quoth.pages.languages import is_stop_word
from quoth.pages.mentions import joined_verbs, symbols_in, with_keywords

_PAIRED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_TRIPLED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = _PAIRED + _TRIPLED  # For use in a character class.
_UNSPACED_RUN = regex.compile(rf"([{_PAIRED}]+)|([{_TRIPLED}]+)")
_LETTER = r"[\p{L}\p{N}\p{M}]"
_RUN = regex.compile(rf"(`)?({_LETTER}+(?:(?:_+|[.'-]){_LETTER}+)*)(\+\+|#(?!\w))?")
_PART = regex.compile(
    r"\d+(?:\.\d+)+|\p{Lu}+s(?!\p{Ll})|\p{Lu}{2,}(?=\p{Lu}\p{Ll})"
    r"|[\p{Lu}\d]*[^\p{Lu}_.'-]+|[\p{Lu}\d]+"
)
_PLAIN_WORD = regex.compile(r"[^\W_]+(?:\.\d+)*[+#]*")
_JOINERS = re.compile(r"[_'.-](?!(?<=\d\.)\d)")
_VERSION = re.compile(r"[vV](\d+)(?:\.\d+)+")
_HAN = regex.compile(r"\p{Han}")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
_SCRIPTS = regex.compile(
    r"(?P<russian>\p{Cyrillic})|(?P<arabic>\p{Arabic})|(?P<greek>\p{Greek})"
    r"|(?P<hindi>\p{Devanagari})|(?P<tamil>\p{Tamil})|(?P<armenian>\p{Armenian})"
)
_PLAIN = str.maketrans(
    {"’": "'", "\xad": "", "\u200b": " ", "ё": "е", "ł": "l", "ø": "o", "đ": "d", "ı": "i"}
)
# ASCII punctuation that is never inside a word.
_PUNCTUATION = bytes.maketrans(rb"""!"$%&()*,/:;<=>?@[\]^{|}~""", b" " * 25)
_LONGEST_WORD = 60
_PART_SHARE = 0.5
_MEMO_SIZE = 300_000

_Found = tuple[str, str]  # Terms, and words for the vocabulary. A space follows each.
_terms_of, _words_of = itemgetter(0), itemgetter(1)


class Word(NamedTuple):
    text: str  # Lower case, with its accents.
    share: float = 1.0  # Less than one for a piece of something longer.
    is_gram: bool = False  # From a script without spaces, so neither stemmed nor corrected.
    is_literal: bool = False  # Written as code or in capitals, like `with` or IT: never dropped.


def split_words(text: str) -> list[Word]:
    """An identifier comes whole and in parts: `read_text` gives readtext, read and text."""
    if text.isascii():
        return _spaced_words(text)
    pieces = _UNSPACED_RUN.split(unicodedata.normalize("NFKC", text).translate(_PLAIN))
    words = _spaced_words(pieces[0])
    for paired, tripled, spaced in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        words += _grams(paired, 2) if paired else _grams(tripled, 3)
        if paired and len(paired) > 1:
            words += [Word(character, _PART_SHARE, True) for character in _HAN.findall(paired)]
        words += _spaced_words(spaced)
    return words


def plain_words(text: str) -> list[str]:
    """For comparing names and wordings: folded, and neither stemmed nor dropped.

    2.1 and C++ are one word each, and green-tea is two.
    """
    return _PLAIN_WORD.findall(fold(text.lower()))


def fold(word: str) -> str:
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", word.casefold().translate(_PLAIN))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def term_of(word: Word, latin: str) -> str:
    """`latin` is the language of words in Latin script."""
    if word.is_gram:
        return word.text
    folded = fold(word.text)
    stem: str = _stemmer(_language(word.text, latin)).stemWord(folded)
    return stem or folded


def is_stop(word: Word, latin: str) -> bool:
    if word.is_gram:
        # Japanese writes its grammar in hiragana.
        return _HIRAGANA.fullmatch(word.text) is not None
    return not word.is_literal and is_stop_word(word.text, _language(word.text, latin))


class Analyser:
    """Analyses long texts quickly, by remembering the result for each token and each word."""

    def __init__(self, latin: str) -> None:
        self._latin = latin
        self._by_token = cache(self._analyse_token)
        self._by_word = cache(self._analyse_word)

    def terms(self, text: str) -> str:
        """The terms in order, without stop words, each followed by a space.

        Those that are no single word of the text come last: login for "log in", and symbols.
        """
        return self.analyse([text])[0][0]

    def heading_terms(self, heading: str) -> str:
        return self.terms(self.with_keywords(heading))

    def with_keywords(self, heading: str) -> str:
        """So that the keyword of a heading such as "if" or "The for loop" is kept."""
        return with_keywords(heading, lambda word: not self._by_word(Word(word))[0])

    def analyse(self, texts: list[str]) -> tuple[list[str], str]:
        """Each text's terms, and the folded words of them all, with spaces between."""
        # An `lru_cache` would make all of this a fifth slower.
        if self._by_token.cache_info().currsize > _MEMO_SIZE:
            self._by_token.cache_clear()
            self._by_word.cache_clear()
        terms, words = [], set[str]()
        for text in texts:
            # The fewer ways to write a word, the more often it is remembered.
            plain = text.replace("` ", " ").encode().translate(_PUNCTUATION).replace(b". ", b" ")
            found = list(map(self._by_token, plain.split()))
            words.update(map(_words_of, found))
            found += [self._by_word(Word(verb)) for verb in joined_verbs(text)]
            found += [(f"{symbol} ", "") for symbol in symbols_in(text)]
            terms.append("".join(map(_terms_of, found)))
        return terms, "".join(sorted(words))

    def _analyse_token(self, token: bytes) -> _Found:
        if token.isalpha() and token[1:].islower():
            return self._by_word(Word(token.decode().lower()))
        found = list(map(self._by_word, split_words(token.decode())))
        return "".join(map(_terms_of, found)), "".join(map(_words_of, found))

    def _analyse_word(self, word: Word) -> _Found:
        if len(word.text) > _LONGEST_WORD or is_stop(word, self._latin):
            return "", ""
        is_spelt = word.text.isalpha() and not word.is_gram
        return f"{term_of(word, self._latin)} ", f"{fold(word.text)} " if is_spelt else ""


def _language(word: str, latin: str) -> str:
    script = None if word.isascii() else _SCRIPTS.match(word)
    return (script and script.lastgroup) or latin


def _grams(run: str, size: int) -> list[Word]:
    return [Word(run[at : at + size], 1.0, True) for at in range(max(1, len(run) - size + 1))]


def _spaced_words(text: str) -> list[Word]:
    words = []
    for code, word, signs in _RUN.findall(text):
        if signs:
            words.append(Word(word.lower() + signs))
        elif len(word) <= _LONGEST_WORD * 4:
            words += _whole_and_parts(word, bool(code))
    return words


def _whole_and_parts(word: str, in_code: bool) -> list[Word]:
    if "'" in word:
        if word.lower().endswith("n't"):
            return []
        # Either side can be the word itself: l'index, Quoth's, you're.
        head, *tails = word.split("'")
        word = head if len(tails[0]) <= 2 else max(head, *tails, key=len)
    if word.isalpha() and (word[1:].islower() or word.isupper() or len(word) == 1):
        return [Word(word.lower(), 1.0, False, in_code or (len(word) > 1 and word.isupper()))]
    if version := _VERSION.fullmatch(word):
        return [Word(word[1:]), Word(f"v{version[1]}", _PART_SHARE)]
    parts = _PART.findall(word)
    if len(parts) == 1:
        return [Word(word.lower())]
    wholes = [word]
    if "." in word:
        wholes += [piece for piece in word.split(".") if len(_PART.findall(piece)) > 1]
    joined = _JOINERS.sub("", " ".join(wholes)).lower().split()
    return [*map(Word, joined), *(Word(part.lower(), _PART_SHARE) for part in parts)]


@cache
def _stemmer(language: str) -> Any:
    return Stemmer.Stemmer(language, 0)
