"""Questions on what the site and its pages are, answered from the index's statements.

Statements are not ranked with a page's text, where their titles would crowd it out. One answers
only when it accounts for every word of the question.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from quoth.answering.citations import Citer
from quoth.answering.events import Citation, Text
from quoth.indexing.catalogue import catalogue
from quoth.indexing.retrieval import Scope
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.labels import statements_for
from quoth.pages.analyser import Word, is_stop, split_words, term_of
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


def look_up(index: Index, scope: Scope, question: str, earlier: str = "") -> Stated | None:
    """`earlier` is the question before, which "Who wrote it?" leans on."""
    if len(question) > _LONGEST_QUESTION:
        return None
    for lang, latin in LATIN.items():
        if latin in (*index.latins, "english") and statements_for(lang)["says"]["lang"] == lang:
            asked = _Asked(index, scope, question, lang)
            if earlier and asked.is_bare_byline and not asked.has("here"):
                asked = _Asked(index, scope, f"{earlier[:_LONGEST_QUESTION]} {question}", lang)
            if stated := asked.contact() or asked.site() or asked.byline() or asked.posts():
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


class _Asked:
    """A question, read in one language."""

    def __init__(self, index: Index, scope: Scope, question: str, lang: str) -> None:
        self._index, self._scope, self._latin = index, scope, LATIN[lang]
        self._says = statements_for(lang)["says"]
        self._asks = {name: text.split() for name, text in statements_for(lang)["asks"].items()}
        self._words = split_words(question.lower() if question.isupper() else question)

    def has(self, *kinds: str, beside: str = "") -> bool:
        """Whether it has a word of these kinds, other than in this title. POST is not one."""
        typed = [word.text for word in self._words if not word.is_literal]
        for word in split_words(beside):
            if word.text in typed:
                typed.remove(word.text)
        return any(text in self._asks[kind] for kind in kinds for text in typed)

    @property
    def is_bare_byline(self) -> bool:
        is_bare = not self._rest(*_OF_POSTS) and not self.has("newest", "oldest", "posts", "site")
        return is_bare and self.has("byline") and self.has("written", "post")

    def contact(self) -> Stated | None:
        is_asked = self.has("contact") or (self.has("email", "phone") and self.has("whose"))
        if not is_asked:
            return None
        known = catalogue(self._index, self._scope)
        authors = {author for page in known.posts for author in page.authors}
        names = [self._index.site.name, *(authors if len(authors) == 1 else ())]
        if not self._terms(self._rest(*_OF_CONTACT)) <= self._terms_of(*names):
            return None
        schemes: tuple[str, ...] = ("mailto:", "tel:")
        if self.has("email") != self.has("phone"):
            schemes = ("mailto:",) if self.has("email") else ("tel:",)
        direct = [p for p in known.reachable if any(c.startswith(schemes) for c in p.contacts)]
        if len(schemes) == 1:
            return Stated(self._statements(Topic.CONTACT, direct[:1])) if direct else None
        found = [page.first for page in known.contact[:1]]
        found += self._statements(Topic.CONTACT, known.reachable[:1])
        return Stated(found, is_fallback=not (direct or known.contact)) if found else None

    def site(self) -> Stated | None:
        rest = self._terms(self._rest(*_OF_SITE))
        name = self._terms_of(self._index.site.name)
        is_named = bool(rest) and rest == name
        if not (self.has("about", "who") and (is_named or (self.has("site") and not rest))):
            return None
        if self.has("method") or (self.has("written") and not self.has("who")):
            return None
        known = catalogue(self._index, self._scope)
        found = [page.first for page in known.about[:1]]
        if not self.has("who"):
            found[:0] = self._statements(Topic.SITE, known.described[:1])
            front = self._index.page_at("")
            if front and not known.described and self._scope.allows(front):
                found.insert(0, front.first)
        return Stated(found, is_fallback=not self.has("site")) if found else None

    def byline(self) -> Stated | None:
        """Who wrote a page, or when."""
        if not (self.has("byline") and self.has("written", "post")):
            return None
        if self.is_bare_byline:
            pages = [self._scope.page] if self._scope.page and not self.has("method") else []
        else:
            pages = self._titled()
        if self.has("who", beside=pages[0].title if pages else ""):
            pages = [page for page in pages if page.authors]
        else:
            pages = [page for page in pages if page.date or page.modified]
        if len(pages) > 1:
            return self._list(sorted(pages, key=lambda page: page.date, reverse=True), MOST_LISTED)
        return Stated(self._statements(Topic.BYLINE, pages)) if pages else None

    def posts(self) -> Stated | None:
        """The newest or oldest post, or a list, of the whole site or of a year, author or tag."""
        is_ranked = self.has("newest", "oldest")
        if not (is_ranked or self.has("posts", "written")):
            return None
        if self.has("negation") or (self.has("method") and not self.has("many")):
            return None
        rest = self._rest(*_OF_POSTS, "site", "months")
        counts = [word for word in rest if word.text.isdecimal() and len(word.text) <= 2]
        if not (is_ranked and self.has("posts")):
            counts = []
        wanted = self._terms([word for word in rest if word not in counts])
        names_posts = self.has("post", "posts", "written", "site")
        if (wanted and not names_posts) or not (wanted or is_ranked or self.has("posts")):
            return None
        posts = self._matching(wanted)
        if not posts:
            return None
        if is_ranked and not self.has("posts"):
            end = "oldest" if self.has("oldest") else "newest"
            found = self._statements(Topic.BYLINE, [posts[-1 if end == "oldest" else 0]])
            return Stated(found, self._says[end], is_fallback=not names_posts)
        most = _FEW_LISTED if is_ranked else MOST_LISTED
        if counts:
            most = min(max(int(counts[0].text), 1), MOST_LISTED)
        return self._list(posts, most, from_oldest=self.has("oldest"))

    def _matching(self, wanted: set[str]) -> list[Page]:
        """Posts that these terms describe, or failing that, posts with them in the title."""
        posts = catalogue(self._index, self._scope).posts
        typed = {word.text for word in self._words}
        months = [at for at, name in enumerate(self._asks["months"], 1) if name in typed]
        if months:
            posts = [page for page in posts if int(page.date[5:7]) in months]
        wanted = wanted if wanted != self._terms_of(self._index.site.name) else set()

        def unexplained(page: Page) -> set[str]:
            tags = [self._terms_of(tag) for tag in (*page.tags, page.category)]
            whole_tags = [terms for terms in tags if terms <= wanted]
            return wanted.difference(self._terms_of(page.date[:4], *page.authors), *whole_tags)

        left = [(page, unexplained(page)) for page in posts] if wanted else []
        found = [page for page, terms in left if not terms] if wanted else posts
        if found or not self.has("post", "posts"):
            return found
        return [page for page, terms in left if terms <= self._terms_of(page.title)]

    def _titled(self) -> list[Page]:
        """The pages whose title the question names best."""
        rest, every = self._terms(self._rest(*_OF_POSTS, "site")), self._terms(self._rest())
        shares = []
        for page in self._index.pages:
            if not ((page.date or page.authors or page.modified) and self._scope.allows(page)):
                continue
            title = self._terms_of(page.title)
            if not (title & every and rest <= title and self.has("byline", beside=page.title)):
                continue
            share = len(title & every) / len(title)
            is_post = bool(rest) and self.has("post", beside=page.title)
            is_other = self.has("newest", "oldest", "method", "negation", beside=page.title)
            if not is_other and (is_post or share >= _NAMING_SHARE):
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

    def _rest(self, *kinds: str) -> list[Word]:
        """The words that are of none of these kinds, and say something."""
        framing = {text for kind in kinds for text in self._asks[kind]}
        return [
            word
            for word in self._words
            if (word.is_literal or word.text not in framing) and not is_stop(word, self._latin)
        ]

    def _terms(self, words: list[Word]) -> set[str]:
        return {term_of(word, self._latin) for word in words}

    def _terms_of(self, *texts: str) -> set[str]:
        words = split_words(" ".join(texts))
        return self._terms([word for word in words if not is_stop(word, self._latin)])
