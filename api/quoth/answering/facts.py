"""Questions on what the site and its pages are, answered from the index's statements.

Statements are not ranked with a page's text, where their titles would crowd it out. One answers
only when it accounts for every word of the question.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from quoth.answering.citations import Citer
from quoth.answering.events import Citation, Text
from quoth.answering.wording import Wording
from quoth.indexing.catalogue import Catalogue, catalogue
from quoth.indexing.retrieval import Scope
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.labels import statements_for
from quoth.pages.languages import LATIN
from quoth.pages.model import Kind
from quoth.pages.statements import Topic
from quoth.pages.to_markdown import escape, to_markdown

MOST_LISTED = 20

_FEW_LISTED = 5
_LONGEST_QUESTION = 400
_MOST_OPENING_CHARS = 450
_NAMING_SHARE = 0.7  # Of a title's words, for a question to name the page without saying "post".
_OF_POSTS = ("post", "posts", "written", "byline", "newest", "oldest", "every", "here", "filler")
_OF_SITE = ("site", "about", "who", "here", "written", "filler")
_OF_CONTACT = ("contact", "email", "phone", "whose", "contact_filler", "site", "here", "filler")


@dataclass(frozen=True)
class Stated:
    """Passages that answer a question outright."""

    passage_ids: list[int] = field(default_factory=list)
    opening: str = ""
    closing: str = ""
    is_list: bool = False
    is_fallback: bool = False  # The site's own words are better, if any answer clearly.


def look_up(
    index: Index, scope: Scope, question: str, now: float, earlier: str = ""
) -> Stated | None:
    """`earlier` is the question before, which "Who wrote it?" leans on."""
    if len(question) > _LONGEST_QUESTION:
        return None
    for lang, latin in LATIN.items():
        if latin not in (*index.latins, "english") or statements_for(lang)["says"]["lang"] != lang:
            continue
        asked = Wording(question, lang)
        if earlier and _names_no_page(asked) and not asked.has("here"):
            asked = Wording(f"{earlier[:_LONGEST_QUESTION]} {question}", lang)
        finder = _Finder(index, scope, asked, statements_for(lang)["says"])
        this_year = datetime.fromtimestamp(now, UTC).year
        if (
            stated := finder.contact()
            or finder.byline()
            or finder.site()
            or finder.posts(this_year)
        ):
            return stated
    return None


def quote(index: Index, stated: Stated, citer: Citer) -> Iterator[Text | Citation]:
    """Each passage with its citation, and a list as one block quotation."""
    gap = "> "
    if stated.opening:
        yield Text(f"> {escape(stated.opening)}")
        gap = "\n>\n> "
    for passage_id in stated.passage_ids:
        passage = index.passage(passage_id)
        first = last = passage.citable[0]
        size = len(passage.sentences[first].text)
        while not stated.is_list and last < passage.citable[-1] and size < _MOST_OPENING_CHARS:
            last += 1
            size += len(passage.sentences[last].text)
        shown = [s for s in passage.sentences[first : last + 1] if s.kind != Kind.HEADING]
        markdown = "".join(to_markdown(shown)).replace("\n", "\n> ")
        yield Text(f"{gap}- {markdown}" if stated.is_list else gap + markdown)
        yield citer.cite(passage_id, first, last)
        gap = "\n> " if stated.is_list else "\n\n> "
    if stated.closing:
        yield Text(f"\n>\n> {escape(stated.closing)}")


def _names_no_page(asked: Wording) -> bool:
    """Whether it asks who or when, and leaves out of what."""
    is_bare = not asked.rest(*_OF_POSTS) and not asked.has("newest", "oldest", "posts", "site")
    return is_bare and asked.has("byline") and asked.has("written", "post")


class _Finder:
    """Each public method answers one kind of question, or returns None."""

    def __init__(self, index: Index, scope: Scope, asked: Wording, says: dict[str, str]) -> None:
        self._index, self._scope, self._asked, self._says = index, scope, asked, says

    @cached_property
    def _known(self) -> Catalogue:
        return catalogue(self._index, self._scope)

    def contact(self) -> Stated | None:
        asked = self._asked
        if not (asked.has("contact") or (asked.has("email", "phone") and asked.has("whose"))):
            return None
        known = self._known
        written = Counter(author for page in known.posts for author in page.authors)
        owners = [author for author, count in written.items() if 2 * count > len(known.posts)]
        if not asked.rest(*_OF_CONTACT) <= asked.terms_of(self._index.site.name, *owners):
            return None
        schemes: tuple[str, ...] = ("mailto:", "tel:")
        if asked.has("email") != asked.has("phone"):
            schemes = ("mailto:",) if asked.has("email") else ("tel:",)
        direct = [p for p in known.reachable if any(c.startswith(schemes) for c in p.contacts)]
        if len(schemes) == 1:
            return Stated(self._statements(Topic.CONTACT, direct[:1])) if direct else None
        found = [page.first for page in known.contact[:1]]
        found += self._statements(Topic.CONTACT, known.reachable[:1])
        return Stated(found, is_fallback=not (direct or known.contact)) if found else None

    def site(self) -> Stated | None:
        """What the site is, or whose."""
        asked = self._asked
        if not asked.has("about", "who") or asked.has("method"):
            return None
        rest = asked.rest(*_OF_SITE)
        is_named = bool(rest) and rest == asked.terms_of(self._index.site.name)
        is_meant = not rest and (asked.has("site") or _names_no_page(asked))
        if not (is_named or is_meant) or (asked.has("written") and not asked.has("who")):
            return None
        found = [page.first for page in self._known.about[:1]]
        if not asked.has("who"):
            edition = self._scope.edition
            front = self._index.editions.home(edition) if edition else self._index.page_at("")
            if self._known.described:
                found[:0] = self._statements(Topic.SITE, self._known.described[:1])
            elif front:
                found.insert(0, front.first)
        return Stated(found, is_fallback=not asked.has("site")) if found else None

    def byline(self) -> Stated | None:
        """Who wrote a page, or when."""
        asked = self._asked
        if not (asked.has("byline") and asked.has("written", "post")):
            return None
        if _names_no_page(asked):
            is_of_page = not asked.has("year") and not self._asks_how()
            pages = [self._scope.page] if self._scope.page and is_of_page else []
        else:
            pages = self._titled()
        if asked.has("who", beside=pages[0].title if pages else ""):
            pages = [page for page in pages if page.authors]
        else:
            pages = [page for page in pages if page.date or page.modified]
        if len(pages) > 1:
            return self._list(sorted(pages, key=lambda page: page.date, reverse=True), MOST_LISTED)
        return Stated(self._statements(Topic.BYLINE, pages)) if pages else None

    def posts(self, this_year: int) -> Stated | None:
        """The newest or oldest post, or a list, of the whole site or of a year, author or tag."""
        asked = self._asked
        years = asked.take_years(this_year)
        is_ranked, is_plural = asked.has("newest", "oldest"), asked.has("posts")
        is_asked = is_ranked or asked.has("posts", "written") or (years and asked.has("every"))
        if not is_asked or self._asks_how():
            return None
        wanted = asked.rest(*_OF_POSTS, "site", "months")
        counts = {term for term in wanted if term.isdecimal() and is_ranked and is_plural}
        wanted -= counts
        names_posts = asked.has("post", "posts", "written", "site")
        if (wanted and not names_posts) or not (wanted or years or is_ranked or is_plural):
            return None
        posts = self._matching(wanted, years)
        if not posts:
            return None
        if is_ranked and not is_plural:
            end = "oldest" if asked.has("oldest") else "newest"
            found = self._statements(Topic.BYLINE, [posts[-1 if end == "oldest" else 0]])
            return Stated(found, self._says[end], is_fallback=not names_posts)
        most = _FEW_LISTED if is_ranked else MOST_LISTED
        if counts:
            most = min(max(*map(int, counts), 1), MOST_LISTED)
        return self._list(posts, most, from_oldest=asked.has("oldest"))

    def _asks_how(self, beside: str = "") -> bool:
        asks_method = self._asked.has("method", beside=beside) and not self._asked.has("many")
        return asks_method or self._asked.has("negation", beside=beside)

    def _matching(self, wanted: set[str], years: range | None) -> list[Page]:
        """Posts that these terms describe, or failing that, posts with them in the title."""
        asked, posts = self._asked, self._known.posts
        if years is not None:
            posts = [page for page in posts if int(page.date[:4]) in years]
        if months := asked.months():
            posts = [page for page in posts if int(page.date[5:7]) in months]
        if not wanted or wanted == asked.terms_of(self._index.site.name):
            return posts
        # "What is written in Rust?" is about Rust, and not about posts with that tag.
        may_name_subject = asked.has("post", "posts", "tagged") or (
            asked.has("whose") and not asked.has("byline")
        )

        def unexplained(page: Page) -> set[str]:
            tags = map(asked.terms_of, (*page.tags, page.category) if may_name_subject else ())
            named = [terms for terms in tags if terms <= wanted]
            return wanted.difference(asked.terms_of(*page.authors), *named)

        left = [(page, unexplained(page)) for page in posts]
        found = [page for page, terms in left if not terms]
        if found or not may_name_subject or asked.has("tagged"):
            return found
        return [page for page, terms in left if terms <= asked.terms_of(page.title)]

    def _titled(self) -> list[Page]:
        """The pages whose title the question names best."""
        asked = self._asked
        rest, every = asked.rest(*_OF_POSTS, "site", "method", "many"), asked.rest()
        shares = []
        for page in self._index.pages:
            if not ((page.date or page.authors or page.modified) and self._scope.allows(page)):
                continue
            title = asked.terms_of(page.title)
            if not (title & every and rest <= title and asked.has("byline", beside=page.title)):
                continue
            if asked.has("newest", "oldest", beside=page.title) or self._asks_how(page.title):
                continue
            share = len(title & every) / len(title)
            is_post = bool(rest and page.date) and asked.has("post", beside=page.title)
            # "Who wrote Django?" is not about the page of that name.
            is_title = asked.is_quoting or asked.has("page") or (page.date and len(title) > 1)
            if is_post or (is_title and share >= _NAMING_SHARE):
                shares.append((share, page))
        best = max((share for share, _ in shares), default=0)
        return [page for share, page in shares if share == best or best < _NAMING_SHARE]

    def _list(self, posts: list[Page], most: int, *, from_oldest: bool = False) -> Stated:
        shown = posts[-most:] if from_oldest else posts[:most]
        cut = self._says["cut"].format(shown=len(shown), count=len(posts))
        return Stated(
            self._statements(Topic.BYLINE, shown),
            opening=self._says["all"].format(count=len(posts)),
            closing=cut if len(shown) < len(posts) else "",
            is_list=True,
        )

    def _statements(self, topic: Topic, pages: list[Page]) -> list[int]:
        return [self._index.statement_id(topic, page) for page in pages]
