"""Search as you type: the sections that best match what a visitor has written so far."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import regex

from quoth.answering.citations import Citer
from quoth.answering.context import wish_for
from quoth.answering.question import Question
from quoth.indexing.query import Query
from quoth.indexing.retrieval import Scope, retrieve
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.pages.analyser import UNSPACED, plain_words
from quoth.pages.model import Passage, Sentence
from quoth.pages.spans import searchable

_MOST_SUGGESTIONS = 5
_MOST_NAMED = 3  # So that a word in many titles leaves room for its best sections.
_LONGEST_TEXT = 200
_PASSAGES_READ = 60
_EXCERPT_LENGTH = 160
_LEAD_LENGTH = 40  # Of the excerpt, before its first match.
_LETTER = rf"[^\W{UNSPACED}]"
_WORD = regex.compile(rf"{_LETTER}+(?:[.-]{_LETTER}+)*(?:\+\+|#)?")
_NAMES: WeakKeyDictionary[Index, list[tuple[str, Page]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Suggestion:
    url: str
    title: str
    section: str  # Empty at the top of a page.
    excerpt: str  # Plain text.
    marks: tuple[str, ...]  # The words of those three that matched, as they are written there.


def suggest(index: Index, text: str, page: str | None, origin: str) -> list[Suggestion]:
    """Pages with these words in their name, then sections with them in their heading, then others.

    All are in the version and language of the page at the path `page`.
    `origin` is "" unless the site is on another host than the API.
    """
    question = Question.model_construct(question=text[:_LONGEST_TEXT], page=page)
    wish, rest, _ = wish_for(index, question, [])
    query = index.query(rest, is_typing=True)
    citer = Citer(index, origin)
    found: dict[str, Suggestion] = {}
    best = retrieve(index, query, Scope(wish=wish))
    ranked = sorted(best.ranked[:_PASSAGES_READ], key=lambda at: not _is_headed(index, query, at))
    for passage_id in _named(index, rest, best.scope) + ranked:
        source, passage = index.page_of(passage_id), index.passage(passage_id)
        url = citer.passage_url(source, passage.anchor)
        if url in found:
            continue
        new = _suggestion(index, query, source, passage, url)
        # Two that read the same are of no more use than one.
        if all(replace(new, url=each.url) != each for each in found.values()):
            found[url] = new
        if len(found) == _MOST_SUGGESTIONS:
            break
    return list(found.values())


def _named(index: Index, text: str, scope: Scope) -> list[int]:
    """The openings of the pages whose title or menu name has every typed word, shortest first."""
    if index not in _NAMES:
        names = [(_spaced(n), page) for page in index.pages for n in (page.title, *page.menu_names)]
        _NAMES[index] = sorted(names, key=lambda pair: (len(pair[0]), -pair[1].prior))
    words = [f" {word} " for word in plain_words(text)]
    if not words:
        return []
    if text[-1].isalnum():
        words[-1] = words[-1].rstrip()
    matching = _NAMES[index]
    for word in words:
        matching = [pair for pair in matching if word in pair[0]]
    openings = dict.fromkeys(page.first for _, page in matching if scope.allows(page))
    return list(openings)[:_MOST_NAMED]


def _spaced(name: str) -> str:
    return f" {' '.join(plain_words(name))} "


def _is_headed(index: Index, query: Query, passage_id: int) -> bool:
    heading = index.passage(passage_id).headings[-1:]
    terms = index.terms_in(index.page_of(passage_id), "".join(heading))
    return all(term.forms & terms for term in query.terms)


def _suggestion(index: Index, query: Query, page: Page, passage: Passage, url: str) -> Suggestion:
    def mass_in(sentence: Sentence) -> float:
        terms = index.terms_in(page, searchable(sentence))
        return sum(term.mass for term in query.terms if term.forms & terms)

    best = max(passage.citable, key=lambda at: mass_in(passage.sentences[at]))
    text = " ".join(" ".join(each.text for each in passage.sentences[best:]).split())
    first = next(iter(_marks(index, query, page, passage.sentences[best].text)), "")
    excerpt = _around(text, text.find(first))
    section = passage.headings[-1] if passage.headings else ""
    marks = _marks(index, query, page, f"{page.title} {section} {excerpt}")
    return Suggestion(url, page.title, section, excerpt, tuple(marks))


def _marks(index: Index, query: Query, page: Page, text: str) -> list[str]:
    forms = {form for term in query.terms for form in term.forms}
    words = dict.fromkeys(_WORD.findall(text))
    # As code, so that a keyword is not dropped for a stop word.
    marks = [word for word in words if forms & index.terms_in(page, f"`{word}")]
    # Symbols, and pieces of a script without spaces, are indexed just as they are written.
    return marks + sorted(form for form in forms if form in text and not _WORD.match(form))


def _around(text: str, at: int) -> str:
    """The text from its start if that shows the match, cut between words where there are any."""
    if at > _EXCERPT_LENGTH - _LEAD_LENGTH:
        start = at - _LEAD_LENGTH
        text = "…" + text[max(start, text.find(" ", start, at) + 1) :]
    if len(text) <= _EXCERPT_LENGTH:
        return text
    space = text.rfind(" ", _EXCERPT_LENGTH - _LEAD_LENGTH // 2, _EXCERPT_LENGTH)
    return text[: space if space > 0 else _EXCERPT_LENGTH] + "…"
