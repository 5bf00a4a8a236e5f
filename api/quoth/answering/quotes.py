"""Answering with the site's own sentences, and no model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from quoth.answering.citations import Citer
from quoth.answering.context import Context
from quoth.answering.events import Citation, Text
from quoth.indexing.search import Index, Term
from quoth.pages.model import Kind, Passage
from quoth.pages.to_markdown import to_markdown

_PASSAGES_READ = 12
_MOST_EXCERPTS = 3
_EXCERPT_CHARS = 450
# Shares of the question's weight, by rarity of its words, that the text has to cover.
_STRONG_SHARE = 0.56
_WEAK_SHARE = 0.3
_FAINT_SHARE = 0.22
_FEW_PASSAGES = 200
_MOST_OTHER_TITLE_TERMS = 4
_WHAT_IS = re.compile(
    r"(?i)^\W*(what('s|’s| is| are)|was (ist|sind)|qué (es|son)|qu.est-ce|o que (é|são))\b"
    r"|что такое|什么是|是什么|とは|ما (هو|هي)"
)


@dataclass(frozen=True)
class Excerpt:
    passage_id: int
    passage: Passage
    first: int
    last: int
    score: float = 1.0
    share: float = 1.0

    @property
    def is_strong(self) -> bool:
        return self.share >= _STRONG_SHARE

    @property
    def text(self) -> str:
        return " ".join(s.text for s in self.passage.sentences[self.first : self.last + 1])


def choose(index: Index, context: Context) -> list[Excerpt]:
    """The best excerpts, best first. None if nothing comes close."""
    if context.wants_overview:
        return _overview(index, context.ranked)
    ranks = {passage_id: rank for rank, passage_id in enumerate(context.ranked[:_PASSAGES_READ])}
    # A page's opening says what its subject is, though later passages repeat the words more.
    for page in index.best_pages(context.ranked, 2):
        ranks.setdefault(page.first, _PASSAGES_READ)
    candidates = [_best_excerpt(index, context, *ranked) for ranked in ranks.items()]
    if opening := _definition(index, context):
        candidates = [opening, *(e for e in candidates if e.passage_id != opening.passage_id)]
    close = [excerpt for excerpt in candidates if excerpt.share >= _WEAK_SHARE]
    if not close:
        return [e for e in candidates[:1] if _is_related(index, context, e)]
    candidates = close
    candidates.sort(key=lambda excerpt: excerpt.score, reverse=True)
    distinct = {excerpt.text: excerpt for excerpt in reversed(candidates)}
    chosen = [excerpt for excerpt in candidates if distinct[excerpt.text] is excerpt]
    return [excerpt for excerpt in chosen if excerpt.score >= 0.8 * chosen[0].score][
        :_MOST_EXCERPTS
    ]


def quote(excerpts: list[Excerpt], citer: Citer) -> Iterator[Text | Citation]:
    """Each excerpt as a block quotation, followed by its citation."""
    for number, excerpt in enumerate(excerpts):
        sentences = list(excerpt.passage.sentences[excerpt.first : excerpt.last + 1])
        if sentences[0].kind == Kind.ROW:
            above = excerpt.passage.sentences[: excerpt.first]
            opener = next((s for s in reversed(above) if s.kind != Kind.ROW), sentences[0])
            sentences[:0] = [opener] if opener.kind == Kind.HEADER else []
        if all(s.kind != Kind.ITEM or not s.opens_block for s in sentences[1:]):
            # One item makes no list.
            sentences = [
                s._replace(kind=Kind.PROSE) if s.kind == Kind.ITEM else s for s in sentences
            ]
        markdown = "".join(to_markdown(sentences)).replace("\n", "\n> ")
        yield Text(("\n\n> " if number else "> ") + markdown)
        yield citer.cite(excerpt.passage_id, excerpt.first, excerpt.last)


def _definition(index: Index, context: Context) -> Excerpt | None:
    """For "What is X?", the opening of the page that is named after X, if a leading one is."""
    query = context.query
    if not _WHAT_IS.search(query.text) or query.leans or query.is_vague:
        return None
    titles = {p.first: index.terms_in(p, p.title) for p in index.best_pages(context.ranked, 5)}
    named = [first for first, terms in titles.items() if _share(query.terms, terms) > 0.99]
    if not named:
        return None
    first = min(named, key=lambda first: len(titles[first]))
    if len(titles[first]) > len(query.terms) + _MOST_OTHER_TITLE_TERMS:
        return None
    excerpt = _best_excerpt(index, context, first, rank=0, from_top=True)
    return replace(excerpt, score=excerpt.score + 0.3)


def _is_related(index: Index, context: Context, excerpt: Excerpt) -> bool:
    """For a question in words that the site lacks: it may still name the subject, or mean it."""
    page, query = index.page_of(excerpt.passage_id), context.query
    asked = {form for term in query.terms if not term.is_light for form in term.forms}
    headings = (index.terms_in(page, text) for text in (page.title, *excerpt.passage.headings))
    if any(terms and 2 * len(asked & terms) >= len(terms) for terms in headings):
        return True
    # A small site lacks most words, so lacking one says little.
    is_faint = len(index.sizes) <= _FEW_PASSAGES and excerpt.share >= _FAINT_SHARE
    if is_faint and asked & index.terms_in(page, excerpt.text):
        return True
    return index.means_the_same(query, excerpt.passage_id)


def _overview(index: Index, passage_ids: list[int]) -> list[Excerpt]:
    """The opening of each of a page's first sections."""
    openings: dict[tuple[str, ...], Excerpt] = {}
    for passage_id in passage_ids:
        passage = index.passage(passage_id)
        prose = [at for at in passage.citable if passage.sentences[at].kind == Kind.PROSE]
        at = (prose or passage.citable)[0]
        openings.setdefault(passage.headings, Excerpt(passage_id, passage, at, at))
    return list(openings.values())[: _MOST_EXCERPTS + 1]


def _best_excerpt(
    index: Index, context: Context, passage_id: int, rank: int, *, from_top: bool = False
) -> Excerpt:
    passage, page = index.passage(passage_id), index.page_of(passage_id)
    query = context.query
    terms = query.terms + query.context
    terms_in = partial(index.terms_in, page)

    heading = terms_in(passage.headings[-1] if passage.headings else page.title)
    above = terms_in(" ".join((page.title, *passage.headings)))
    found = {at: terms_in(passage.sentences[at].marked) for at in passage.citable}
    anywhere = above.union(*found.values())
    # Under a heading that asks the same question, the answer starts at the top.
    asked = {form for term in terms for form in term.forms}
    on_topic = _share(terms, heading) * len(heading & asked) / (len(heading) or 1)
    opens_section = passage.sentences[0].kind in (Kind.HEADING, Kind.TERM) or (
        passage_id == page.first
    )

    def score(at: int) -> float:
        sentence = passage.sentences[at]
        near = found[at] | found.get(at - 1, set()) | above
        value = 0.6 * _share(terms, found[at]) + 0.4 * _share(terms, found[at] | above)
        value += 0.2 * _share(terms, near) - 0.002 * len(found[at])
        if opens_section and at == passage.citable[0]:
            value += on_topic**2
        # Such as a link's title in a list of further reading.
        is_scrap = sentence.kind in (Kind.PROSE, Kind.ITEM) and sentence.text[-1].isalnum()
        if (
            is_scrap
            or len(found[at]) < 3
            or sentence.kind == Kind.HEADER
            or sentence.text.endswith("?")
        ):
            value *= 0.8
        return value

    naming = (at for at in found if from_top and _share(terms, found[at]) > 0.99)
    best = next(naming, max(found, key=score))
    first, last = _widen(passage, best)
    shown = above.union(*(found.get(at, ()) for at in range(first, last + 1)))
    own = query.context if query.context and query.is_vague else query.terms
    share = (_share(own, shown) + _share(own, anywhere)) / 2
    if query.leans:
        share = min(share, (share + _share(terms, anywhere)) / 2)
    standing = 0.7 / (1 + rank / 2) + 0.3 * _share(terms, anywhere)
    return Excerpt(passage_id, passage, first, last, score(best) + standing, share)


def _share(terms: list[Term], found: set[str]) -> float:
    covered = sum(term.mass for term in terms if not term.forms.isdisjoint(found))
    return covered / (sum(term.mass for term in terms) or 1)


def _widen(passage: Passage, at: int) -> tuple[int, int]:
    """Take in what a sentence needs to make sense: its lead-in, and what it introduces."""
    sentences = passage.sentences
    first = last = at
    if at > passage.citable[0] and sentences[at].kind not in (Kind.ROW, Kind.TERM):
        before = sentences[at - 1]
        leads_in = sentences[at].kind == Kind.CODE and before.kind in (Kind.PROSE, Kind.ITEM)
        if leads_in or (not sentences[at].opens_block and len(before.text) < _EXCERPT_CHARS / 3):
            first -= 1
    size = sum(len(sentence.text) for sentence in sentences[first : last + 1])
    listing = False
    for following in sentences[at + 1 :]:
        current = sentences[last]
        announced = current.kind in (Kind.TERM, Kind.HEADER) or (
            current.kind != Kind.CODE and current.text.endswith((":", "：", "?"))
        )
        listing = following.kind in (Kind.ITEM, Kind.ROW) and (announced or listing)
        illustrates = following.kind == Kind.CODE and current.kind in (Kind.PROSE, Kind.ITEM)
        goes_on = not following.opens_block and size + len(following.text) < _EXCERPT_CHARS
        is_short = size < 2 * _EXCERPT_CHARS
        if not (is_short and (announced or listing or illustrates or goes_on)):
            break
        last, size = last + 1, size + len(following.text)
    return first, last
