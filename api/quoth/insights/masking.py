"""Taking email addresses and keys out of what visitors write, before it is stored."""

import re

_EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d]{2,}")
_NAMED = re.compile(
    r"""(?ix)
    ( (?:(?:api|access|secret|private)[_-]?key | token | secret | passw(?:or)?d)
      ["']?\s?[:=]\s?["']?
    | \b(?:bearer|basic)\s(?=\S{0,40}[\d=])
    | ://[^\s/:@]{0,100}:(?=[^\s/@]{1,200}@) )
    [^\s"'@,;]{6,}"""
)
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
    text = _EMAIL.sub("[email]", _NAMED.sub(r"\1[key]", text))
    return _LONG_RUN.sub(lambda run: "[key]" if _looks_random(run[0]) else run[0], text)


def _looks_random(run: str) -> bool:
    """Long names and paths are made of words. Keys keep switching case, or to digits and back."""
    return len(_SWITCH.findall(run)) >= max(5, len(run) / 8)
