"""Taking email addresses and keys out of what visitors write, before it is stored."""

import re

import regex

# Chinese, Japanese and Thai put no space between an address and the words around it.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]]"
_EMAIL = regex.compile(
    rf"(?V1)(?<![{_LETTER}.+%'\-])[{_LETTER}.+%'\-]++@(?:[{_LETTER}\-]++\.)+[{_LETTER}--\d]{{2,}}"
)
# Where the address itself is in such a script, its ends can only be guessed.
_UNSPACED_EMAIL = regex.compile(
    rf"(?V1)(?:[{_LETTER}.+\-]{{1,64}}|\w{{1,6}})@(?:[\w\-]{{1,30}}\.){{1,4}}"
    r"(?:[A-Za-z]{2,}|\p{L}{2})"
)
_NAMED = re.compile(
    r"""(?ix)
    ( (?:(?:api|access|secret|private)[_-]?key | token | secret | passw(?:or)?d)
      ["']?\s{0,10}[:=]\s{0,10}["']?
    | \b(?:bearer|basic)\s(?=\S{0,40}[\d=]) )
    [^\s"',;\u3000-\u9fff\uff00-\uffef]{6,}"""
)
_IN_ADDRESS = re.compile(r"(://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)")
_PREFIXED = re.compile(
    r"(?<![\w-])(?:(?:sk|pk|rk|xox[a-z]|glpat|pypi)[-_]|(?:gh[pousr]|github_pat|hf|npm)_|AKIA|ASIA"
    r"|AIza|eyJ)(?=[\w.-]{0,80}[\dA-Z]|ant-|[\w-]{28})[\w.-]{12,}",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)", re.S)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/=_-]{24,}")
_SWITCH = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))")


def mask(text: str) -> str:
    for pattern in (_PRIVATE_KEY, _PREFIXED):
        text = pattern.sub("[key]", text)
    for pattern in (_IN_ADDRESS, _NAMED):
        text = pattern.sub(r"\1[key]", text)
    if "@" in text:
        text = _UNSPACED_EMAIL.sub("[email]", _EMAIL.sub("[email]", text))
    return _LONG_RUN.sub(lambda run: "[key]" if _looks_random(run[0]) else run[0], text)


def _looks_random(run: str) -> bool:
    """Long names and paths are made of words. Keys keep switching case, or to digits and back."""
    return len(_SWITCH.findall(run)) >= max(5, len(run) / 8)
