"""Finding the statements on a site and its posts that a question asks for.

A statement is found by its wordings and its subject, such as a title or a tag. It is sure only if
they cover the whole question. Otherwise it is a guess, and real text that covers it comes first.
"""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from quoth.indexing.asking import Asking
from quoth.indexing.catalogue import MOST_LISTED, Catalogue, Listing, catalogue, words_of
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.labels import statements_for
from quoth.pages.languages import LATIN
from quoth.pages.statements import Topic

if TYPE_CHECKING:
    from quoth.indexing.retrieval import Scope

_FEW = 5
_MOST_NAMESAKES = 3  # A word in more titles is a subject of the site, and names no one post.
_LONGEST_QUESTION = 400
_CLAUSE_END = re.compile(r"[,;:!?.]\s| [-–—] ")

# Wordings, in the senses of labels/statements.toml. A `facet` is an author or a year, and a
# `subject` is a tag, or some words of tags and titles.
_BYLINE = "who written, who post, who page, when written, when post, when page, tagged post"
_POSTS = (
    "posts, post newest, post oldest, post every, post facet, post subject, "
    "written newest, written oldest, written facet, written about subject, every facet"
)
_PERIOD = "month this_year last_year since after before"


@dataclass(frozen=True)
class Stated:
    passage_ids: list[int]
    opening: str = ""
    closing: str = ""
    is_list: bool = False
    is_guess: bool = False  # It leads the answer, but is not sure.


class Asked(NamedTuple):
    text: str  # As it was typed.
    year: int
    page: Page | None  # "Who wrote this?" means the page that it is asked from.
    cited: Page | None  # "Who wrote it?" means the page that was last cited.


def find_stated(index: Index, scope: "Scope", question: Asked) -> Stated | None:
    whole, this_year, page, cited = question
    if len(whole) > _LONGEST_QUESTION:
        return None
    spoken = (index.site.lang, *(tag for tag in LATIN if LATIN[tag] in index.latins), "en")
    languages = dict.fromkeys(statements_for(tag)["says"]["lang"] for tag in spoken)
    known = catalogue(index, scope)
    tags = known.tags
    # A clause may be the whole question, beside a greeting or a reason for asking.
    for text in dict.fromkeys([whole, *_CLAUSE_END.split(whole)[:_FEW]]):
        for asked in (Asking(text, lang, tags) for lang in languages):
            at_hand = (page or cited) if asked.has("here") else (cited or page)
            stated = (
                _of_page(index, known, asked, at_hand)
                or _of_site(index, scope, known, asked)
                or _of_posts(index, scope, known, asked, this_year)
            )
            if stated and text == whole and not (stated.is_guess and asked.topic):
                return stated
            if stated and not _pages_with(index, scope, whole):
                return replace(stated, is_guess=True)
    return None


def _pages_with(index: Index, scope: "Scope", text: str) -> list[Page]:
    """The best pages with a passage that has every word of the text."""
    query = index.query(text)
    mass = sum(term.mass for term in query.terms if not term.is_light)
    within = scope.edition.passages if scope.edition else [range(len(index.sizes))]
    best = index.best_by_words(query, _FEW, within)
    return index.best_pages([at for at in best if index.matched(query, at) >= mass], _FEW)


def _of_page(index: Index, known: Catalogue, asked: Asking, at_hand: Page | None) -> Stated | None:
    """Who wrote a page, or when: the one whose whole title is asked, or else the one at hand."""
    if not asked.has(_BYLINE):
        return None
    is_of_site = asked.has("site") and not asked.has("page, post")
    pages = [at_hand] if at_hand and not is_of_site else []
    if rest := words_of(*asked.beyond(f"{_BYLINE} about")):
        titled = (page for page in known.posts if rest <= words_of(page.title))
        # "Who wrote Django?" is not about the post of that name.
        pages = [page for page in titled if _is_titled(index, page, asked)]
    told = [p for p in pages if (p.authors if asked.has("who") else p.date or p.modified)]
    return Stated([index.statement_id(Topic.BYLINE, told[0])]) if told else None


def _is_titled(index: Index, page: Page, asked: Asking) -> bool:
    title = index.terms_in(page, page.title)
    return len(title) > 1 and title <= index.terms_in(page, asked.text)


def _of_site(index: Index, scope: "Scope", known: Catalogue, asked: Asking) -> Stated | None:
    """What the site is, whose it is, and how to reach them."""

    def stating(topic: Topic, pages: list[Page], scheme: str = "") -> list[int]:
        having = [page for page in pages if scheme in " ".join(page.contacts)]
        return [index.statement_id(topic, page) for page in having[:1]]

    def opening(pages: list[Page]) -> list[int]:
        return [page.first for page in pages[:1]]

    front = index.editions.home(scope.edition) if scope.edition else index.page_at("")
    described = stating(Topic.SITE, known.described) or opening([front] if front else [])
    contacts = opening(known.contact) + stating(Topic.CONTACT, known.reachable)
    reaching = "contact reach address how who site"
    statements = [
        ("contact, reach your, reach site", reaching, contacts),
        ("email your, email site", reaching, stating(Topic.CONTACT, known.reachable, "mailto:")),
        ("phone your, phone site", reaching, stating(Topic.CONTACT, known.reachable, "tel:")),
        ("contact email, contact phone, email phone your", reaching, contacts),
        ("site about, site what here, site what your", "", described + opening(known.about)),
        ("who site, who written", "", opening(known.about)),
    ]
    if asked.topic and words_of(*asked.topic) == words_of(index.site.name):
        statements.append(("what, about", "", described + opening(known.about)))
    name = words_of(index.site.name, *known.owners)
    for wordings, also, passage_ids in statements:
        rest = words_of(*asked.beyond(f"{wordings} {also}"))
        if passage_ids and asked.has(wordings) and rest <= name:
            return Stated(passage_ids, is_guess=not asked.has("site, contact, your"))
    return None


def _of_posts(
    index: Index, scope: "Scope", known: Catalogue, asked: Asking, this_year: int
) -> Stated | None:
    """The newest or oldest post, or a list, of the whole site or of a year, author or subject."""
    if not asked.has("post, posts, written, tagged, every, newest, oldest"):
        return None
    is_ranked = asked.has("newest, oldest")
    counts = [word for word in asked.topic if is_ranked and re.fullmatch(r"[1-9]\d{0,2}", word)]
    listing = _listing(
        known, asked, [word for word in asked.topic if word not in counts], this_year
    )
    is_dated, subject = listing.since or listing.until, listing.tag or listing.query
    # No filter can stand for a word such as "not" or "how".
    if asked.beyond(f"{_POSTS} who when site tagged {_PERIOD if is_dated else ''}") != asked.topic:
        return None
    named = {"facet": is_dated or listing.author, "subject": subject}
    asked.senses |= {sense for sense, value in named.items() if value}
    is_sure, posts = asked.has(_POSTS), listing.among(known.posts, index)
    if not is_sure:
        posts = [] if counts else _maybe_meant(index, asked, listing, posts)
    elif not posts and listing.query:
        is_sure = asked.has("who about, when about")
        posts = replace(listing, query="").among(known.posts, index)
        if asked.has("about"):
            paths = {page.path for page in _pages_with(index, scope, listing.query)}
            posts = [page for page in posts if page.path in paths]
        # An odd word, such as a greeting, need not keep the newest post back.
        elif not asked.has("post newest, post oldest, posts newest, posts oldest"):
            return None
    if not posts:
        return None
    says, is_one = asked.says, not (counts or asked.has("posts, every"))
    most = int(counts[0]) if counts else _FEW if is_ranked else MOST_LISTED
    shown = listing.first(posts, 1 if is_ranked and is_one else most)
    found = [index.statement_id(Topic.BYLINE, page) for page in shown]
    if is_one and (is_ranked or (len(posts) == 1 and asked.has("who, when"))):
        return Stated(found, says[listing.order] if is_ranked else "", is_guess=not is_sure)
    cut = says["cut"].format(shown=len(shown), count=len(posts)) if len(shown) < len(posts) else ""
    found = found[::-1] if listing.order == "oldest" else found
    return Stated(found, says["all"].format(count=len(posts)), cut, True, not is_sure)


def _maybe_meant(index: Index, asked: Asking, listing: Listing, posts: list[Page]) -> list[Page]:
    """For a question that does not speak of posts: "What's new?", or "When did 4.0 come out?"."""
    if asked.has("newest, oldest"):
        return [] if asked.has("subject") else posts
    if not asked.has("who written subject, when written subject, tagged subject"):
        return []
    titled = [page for page in posts if listing.is_in(index, page, page.title)]
    return titled if len(titled) <= _MOST_NAMESAKES else []


def _listing(known: Catalogue, asked: Asking, topic: list[str], this_year: int) -> Listing:
    """The filter that these words name: years, an author, and then a subject."""
    years = [int(word) for word in topic if re.fullmatch(r"\d{4}", word)]
    words = words_of(*topic) - set(map(str, years))
    author = max((words_of(name) & words for name in known.authors), key=len, default=frozenset())
    subject = " ".join(sorted(words - author))
    is_tag = asked.has("tagged") and words - author in map(words_of, known.tags)
    tag, query = (subject, "") if is_tag else ("", subject)
    listing = Listing(query, "oldest" if asked.has("oldest") else "newest", " ".join(author), tag)
    relative = {"this_year": this_year, "last_year": this_year - 1}
    years += [year for sense, year in relative.items() if asked.has(sense)]
    if not years:
        return listing
    months = [f"-{month:02}" for month in asked.months] or [""]
    first, last = f"{min(years):04}{months[0]}", f"{max(years):04}{months[-1]}"
    # Dates are compared as text, where these sort after and before all the days of a year or month.
    since = f"{first}-99" if asked.has("after") else first
    until = f"{last}-00" if asked.has("before") else last
    if asked.has("before") == asked.has("since, after"):
        return replace(listing, since=since, until=until)
    return replace(listing, until=until) if asked.has("before") else replace(listing, since=since)
