"""The words that one page adds to the vocabulary, against which a question's slips are mended."""

from quoth.pages.analyser import Word, fold, is_stop, split_words
from quoth.pages.model import CODE_OFF, CODE_ON, GAP, GLUED, with_signs

_LONGEST_WORD = 60
_MEMO_SIZE = 300_000
# ASCII punctuation that is never inside a word.
_PUNCTUATION = bytes.maketrans(rb"""!"$%&()*,/:;<=>?@[\]^{|}~""", b" " * 25)


class Wording:
    def __init__(self, latin: str) -> None:
        """`latin` is the language of words in Latin script."""
        self._latin = latin
        self._by_token: dict[bytes, list[str]] = {}

    def of(self, marked: str) -> set[str]:
        """Folded, and without stop words."""
        if GLUED in marked:
            marked = with_signs(marked).replace(GLUED, " ")
        plain = marked.replace(CODE_ON, " `").replace(CODE_OFF, " ").replace(GAP, " ").encode()
        tokens = set(plain.translate(_PUNCTUATION).replace(b". ", b" ").split())
        if len(self._by_token) > _MEMO_SIZE:
            self._by_token.clear()
        for token in tokens.difference(self._by_token):
            self._by_token[token] = self._words(token)
        return set().union(*map(self._by_token.__getitem__, tokens))

    def _words(self, token: bytes) -> list[str]:
        is_plain = token.isalpha() and token[1:].islower()
        words = [Word(token.decode().lower())] if is_plain else split_words(token.decode())
        return [
            fold(word.text)
            for word in words
            if word.text.isalpha()
            and not word.is_gram
            and len(word.text) <= _LONGEST_WORD
            and not is_stop(word, self._latin)
        ]
