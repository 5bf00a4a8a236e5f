"""Choosing what to read for a question, given the conversation and the page it came from."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from quoth.answering.claude.selection import best_sections, whole_site
from quoth.answering.history import Turn
from quoth.answering.question import Question
from quoth.answering.starters import starter_topic
from quoth.editions.choosing import Wish
from quoth.editions.naming import named_language, named_versions
from quoth.indexing.conversation import in_conversation
from quoth.indexing.query import Query
from quoth.indexing.retrieval import Found, Scope, retrieve
from quoth.indexing.search import Index
from quoth.indexing.statements import Asked
from quoth.indexing.store import Page

# Ways to point at the current page, in the panel's languages.
_THIS_PAGE = re.compile(
    r"""(?ix) \b(?: summar(?:i[sz]e|y) (?=\W*$ | \s(?:of\s)?(?:this|it|the\spage)\b) | tl;?dr
    | (?:what(?:['’]s|\sis)|explain)\sthis(?:\s(?:all\s)?about)?(?=\W*$)
    | (?:this|current)\s(?:page|post|article|guide|tutorial)
    | diese[rnm]?\s(?:seite|artikel) | zusammen(?:fassen|fassung)?(?=\W*$)
    | (?:est[ae]|nest[ae]|dest[ae])\s(?:página|artículo|artigo)
    | cet(?:te)?\s(?:page|article) | эт\w+\s(?:страниц|стать)\w+ | (?:هذه\sالصفحة) )\b
    | このページ | この記事 | 本页 | [这此]个?页面? | 这篇文章"""
)
_THIS_SITE = re.compile(
    r"(?i)what(?:['’]s| is) (?:this|the) (?:site|website|blog)(?: about| for)?\W*"
)
_SUMMARISE = re.compile(
    r"(?i)\b(?:summar|explain|say|mean|about|r[eé]sum|fasse|zusammen|кратко|перескаж|لخ)\w*"
    r"|を?要約(?:して)?|总结|概括"
)
# What other texts count for, against the question's own words.
_SELECTION_SHARE = 2.6
_VERSION_SHARE = 0.5


@dataclass(frozen=True)
class Context(Found):
    index: Index
    query: Query
    page: Page | None
    wants_overview: bool  # Of the current page, with no topic of its own.
    stands_alone: bool

    @cached_property
    def sent(self) -> list[int]:
        """The passages for the model, in the order that it reads them."""
        stated = self.stated.passage_ids if self.stated else []
        leading = [*stated, *(self.pinned or self.likened)]
        return self._whole or best_sections(
            self.index, self.query, self.scope, self.ranked, leading
        )

    @property
    def is_whole(self) -> bool:
        return bool(self._whole)

    @cached_property
    def _whole(self) -> list[int]:
        return whole_site(self.index, self.scope, self.pinned)


def gather(
    index: Index, question: Question, turns: list[Turn], tokens: int, now: float = 0
) -> Context:
    selection = (question.selection or "").strip()
    wish, text, version = wish_for(index, question, turns)
    page = index.page_at(question.page) if question.page else None
    asked_from, topic = page, starter_topic(text)
    if _THIS_SITE.fullmatch(text):
        page, topic = index.editions.home(index.editions.choose(*wish)), ""
    if topic is None and page and _THIS_PAGE.search(text):
        topic = _SUMMARISE.sub(" ", _THIS_PAGE.sub(" ", text))
    about_page = page is not None and topic is not None
    query = index.query(text if topic is None else topic)
    if selection:
        query = query.with_context(index.query(selection), _SELECTION_SHARE)
    cited = index.page_at(turns[-1].cited) if turns and turns[-1].cited else None
    if not about_page:
        query = in_conversation(index, query, [turn.question for turn in turns], cited)
        if cited and not (query.terms or query.context):
            page, about_page = cited, True
    if version:
        # Pages outside the versioned tree, such as release notes, tell versions apart by it.
        query = query.with_context(index.query(version), _VERSION_SHARE)
    is_wordless = not (query.terms or query.context)
    scope = Scope(tokens, page, about_page or is_wordless, selection, wish)
    asked = Asked(question.question, datetime.fromtimestamp(now, UTC).year, asked_from, cited)
    return Context(
        **vars(retrieve(index, query, scope, asked)),
        index=index,
        query=query,
        page=asked_from,
        wants_overview=about_page and is_wordless,
        stands_alone=not (about_page or selection or turns),
    )


def ranking(index: Index, text: str) -> list[int]:
    """The ranking for a question that comes from no page and no conversation."""
    question = Question.model_construct(question=text)
    wish, rest, _ = wish_for(index, question, [])
    return retrieve(index, index.query(rest), Scope(wish=wish)).ranked


def wish_for(index: Index, question: Question, turns: list[Turn]) -> tuple[Wish, str, str]:
    """The edition asked for, the question less the words for it, and its word for the version.

    What the question names comes first, then what earlier ones named, then the asking page's.
    """
    versions, language = index.editions.at(question.page) if question.page else ({}, "")
    language = language or question.lang or ""
    for turn in turns:
        versions |= named_versions(index.editions, turn.question, index.site.name).versions
        language = named_language(index.editions, turn.question)[0] or language
    named = named_versions(index.editions, question.question, index.site.name)
    asked_for, text = named_language(index.editions, named.rest)
    return Wish(versions | named.versions, asked_for or language), text, named.label
