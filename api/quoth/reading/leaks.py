"""Themes make a description from a page's text, hidden parts and all."""

import re

from selectolax.lexbor import LexborNode

from quoth.reading.regions import CODE, UNSEEN, remove

# In scripts that have no spaces, each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_NUMBER = re.compile(r"\d+")
_PHRASE_WORDS = 3
_LONGEST_CHECKED = 2000


def repeats_unseen(text: str, body: LexborNode) -> bool:
    """Whether the text has a phrase or a number that is on the page only with its hidden parts."""
    if not text or body.css_first(f"[{UNSEEN}]") is None:
        return False
    page = body.clone()
    remove(page.css(CODE))
    whole = page.text(separator=" ")
    remove(page.css(f"[{UNSEEN}]"))
    shown = page.text(separator=" ")
    unseen_numbers = set(_NUMBER.findall(whole)) - set(_NUMBER.findall(shown))
    if not unseen_numbers.isdisjoint(_NUMBER.findall(text)):
        return True
    words = _words(text[:_LONGEST_CHECKED])
    starts = range(max(1, len(words) - _PHRASE_WORDS + 1))
    phrases = ["".join(words[at : at + _PHRASE_WORDS]) for at in starts]
    whole, shown = "".join(_words(whole)), "".join(_words(shown))
    return any(phrase not in shown and phrase in whole for phrase in phrases)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
