"""Punctuation and stop words where they say something: `?.`, "the if statement" and "log in"."""

import re
from collections.abc import Callable

import regex

_SIGN = r"[!#$%&*+\-./:<=>?@\\^|~]"
# It opens with a plain set of characters, for which `re` can skip ahead quickly.
_WRITTEN = re.compile(
    rf"""(?x) {_SIGN} (?<!{_SIGN}.) (?:
        (?<=`.) (?=`)
      | (?<![\w)"”’].) {_SIGN}{{1,3}} (?!{_SIGN})
      | {_SIGN}{{1,2}} (?<!://) (?<!\.\.\.) (?=\w)
    )"""
)
_APART = re.compile(rf"""(?<![^\s(])(?P<quote>[`'"‘“])?(?P<signs>{_SIGN}{{1,5}})(?![^\s,)`'"’”])""")
_SENTENCE_MARKS = "?.!"
_IN_PROSE = re.compile(r".|[?.!]+|-+>?|=+>|:-?[/|*]|\*+")

_CONSTRUCT = r"(?:statement|loop|keyword|clause)s?\b"
_KIND = (
    rf"(?:{_CONSTRUCT}|(?:operator|symbol|sign|syntax|block|command|builtin|expression"
    r"|function|method|condition|directive|tag|element)s?\b)"
)
_LEAD = r"(?:use|using|does|is|what's|explain|about|between|of|vs\.?)"
_LEADS = re.compile(rf"(?i)(?:^|\b(?:{_LEAD}|the|an?|and)\s)$")
_NAMES_KIND = re.compile(rf"(?i)\s{_KIND}")
_POINTER = (
    r"(?:an?|the|th[ie]s|these|those|that|it|them|my|your|our|which|what|any|some|i|you|me)\b"
)
_KEYWORD = re.compile(
    rf"""(?ix) (?<!\w) (?: ^ (?P<alone> [^\W\d]+ ) $
    | ['"‘“„«] (?P<quoted> [^\W\d]+ ) ['"’”“»] (?!\w)
    | \b (?:the|an?) \s (?P<named> [^\W\d]+ ) (?= \s{_KIND} )
    | (?: ^ | \b(?:{_LEAD}|do|nested|write) \s ) (?!{_POINTER})
      (?P<construct> [^\W\d]+ ) (?= \s{_CONSTRUCT} | \s{_KIND}$ )
    | \b {_LEAD} \s (?!{_POINTER})
      (?P<asked> [^\W\d]+ ) (?= (?:\s(?:do|mean|work))? (?: \W*$ | \sin\s ) ) )"""
)
# English verbs that are also written as one word with a stop word, as in login. Looking for the
# stop word first is three times as fast.
_PHRASAL = regex.compile(
    r" (?P<particle>in|on)\b"
    r"(?<=\b(?P<verb>(?i:log|sign|check|opt|plug|add|built|walk|drop))(?:s|[gp]?(?:ed|ing))? ..)"
)


def joined_verbs(text: str) -> list[str]:
    """login for "logging in", and the like."""
    return [verb.lower() + particle for particle, verb in _PHRASAL.findall(text)]


def with_hyphens(question: str, is_known: Callable[[str], bool]) -> str:
    """Logging in has little to do with logs. As log-in, it counts whole, and less in parts."""
    for match in reversed(list(_PHRASAL.finditer(question))):
        if is_known(match["verb"].lower() + match["particle"]):
            question = f"{question[: match.end('verb')]}-{question[match.start('particle') :]}"
    return question


def symbols_in(text: str) -> list[str]:
    """The operators that a page writes, such as `?.`. A single sign counts only as code."""
    return list(dict.fromkeys(_WRITTEN.findall(text)))


def symbols_asked(question: str, is_known: Callable[[str], bool]) -> list[str]:
    """The known symbols that a question is about."""
    found = []
    for match in _APART.finditer(question):
        signs, before, after = match["signs"], question[: match.start()], question[match.end() :]
        is_last = not (after.strip() or match["quote"])
        spellings = [signs]
        if is_last and signs[-1] in _SENTENCE_MARKS:
            spellings = [signs, signs[:-1]] if len(signs) > 1 else []
        is_named = match["quote"] or _LEADS.search(before[-20:]) or _NAMES_KIND.match(after)
        meant = (each for each in spellings if is_named or not _IN_PROSE.fullmatch(each))
        found += [each for each in meant if is_known(each)][:1]
    return list(dict.fromkeys(found))


def with_keywords(text: str, is_keyword: Callable[[str], bool]) -> str:
    """The text with a backtick before each keyword that it speaks of, as in "the if statement"."""

    def marked(match: re.Match[str]) -> str:
        name = match.lastgroup or 0
        if not is_keyword(match[name].lower()):
            return match[0]
        return f"{match.string[match.start() : match.start(name)]} `{match[name]} "

    return _KEYWORD.sub(marked, text.strip())
