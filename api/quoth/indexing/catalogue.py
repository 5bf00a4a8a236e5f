"""A site's pages by what they are: its posts, and the pages about the site itself."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from quoth.indexing.store import Page, Store
from quoth.pages.analyser import fold, split_words
from quoth.pages.statements import Topic
from quoth.pages.urls import is_elsewhere, is_pdf, page_key

if TYPE_CHECKING:
    from quoth.indexing.retrieval import Scope
    from quoth.indexing.search import Index

MOST_LISTED = 20

_ABOUT = re.compile(
    r"(?i)about([- _]?(me|us|this[- ](site|blog)|the[- ](author|site|blog)))?|who[- ]we[- ]are"
    r"|about-author|(ü|ue|u)ber([- ](mich|uns))?|[aà][- ]propos|sobre([- ](m[ií]m?|n[oó]s\w*))?"
    r"|acerca([- ]de)?|о нас|обо мне|关于"
)
_CONTACT = re.compile(
    r"(?i)contact([- _]?(me|us))?|get[- ]in[- ]touch|kontakt|contacto|contato|контакты|お問い合わせ"
)
_DEEPEST_LANDMARK = 2  # Folders, such as a language's and `pages/`.


@dataclass(frozen=True)
class Catalogue:
    posts: list[Page]  # Newest first.
    about: list[Page]  # Likeliest first, like the rest.
    contact: list[Page]
    described: list[Page]  # Their description is the site's.
    reachable: list[Page]  # Their contacts are the site's.

    @property
    def statements(self) -> list[tuple[Topic, Page]]:
        """What there is to say of the site as a whole."""
        described = [(Topic.SITE, page) for page in self.described[:1]]
        return described + [(Topic.CONTACT, page) for page in self.reachable[:1]]

    @property
    def authors(self) -> Counter[str]:
        return Counter(author for page in self.posts for author in page.authors)

    @property
    def owners(self) -> list[str]:
        """Those who wrote most of the posts."""
        return [author for author, count in self.authors.items() if 2 * count > len(self.posts)]

    @property
    def tags(self) -> set[str]:
        return {tag.lower() for page in self.posts for tag in (*page.tags, page.category)}


@dataclass(frozen=True)
class Listing:
    """Which posts are wanted, whether a visitor's words say so or the model's tool."""

    query: str = ""  # Words of the title, the tags or the category.
    order: str = ""
    author: str = ""  # A name, or a part of one.
    tag: str = ""  # Or a category.
    since: str = ""  # The start of a date in ISO 8601. It is included, like `until`.
    until: str = ""

    def among(self, posts: list[Page], index: "Index") -> list[Page]:
        author, tag = words_of(self.author), words_of(self.tag)
        return [
            page
            for page in posts
            if page.date >= self.since and page.date[: len(self.until)] <= self.until
            if not author or any(author <= words_of(name) for name in page.authors)
            if not tag or tag in map(words_of, (*page.tags, page.category))
            if not self.query or self.is_in(index, page, page.title, page.category, *page.tags)
        ]

    def is_in(self, index: "Index", page: Page, *names: str) -> bool:
        """Whether these names of a page have all of the query's words."""
        if terms := index.terms_in(page, self.query):
            return terms <= index.terms_in(page, " ".join(names))
        # A stop word, such as IT, can only be a whole name.
        return not self.query or words_of(self.query) in map(words_of, names)

    def first(self, posts: list[Page], most: int = MOST_LISTED) -> list[Page]:
        """Of these posts, which are newest first, those to show, in the order wanted."""
        return (posts[::-1] if self.order == "oldest" else posts)[: min(most, MOST_LISTED)]


@lru_cache(maxsize=20_000)
def words_of(*texts: str) -> frozenset[str]:
    """An identifier counts by its parts, so that green-tea is green tea."""
    words = split_words(" ".join(texts).lower().replace("-", " ").replace("_", " "))
    return frozenset(fold(word.text) for word in words)


_WHOLE: WeakKeyDictionary[Store, Catalogue] = WeakKeyDictionary()


def catalogue(index: Store, scope: "Scope") -> Catalogue:
    """Only what the scope allows: one version, and one translation of each page."""
    if index not in _WHOLE:
        _WHOLE[index] = _whole(index)
    whole = _WHOLE[index]
    allowed = {name: list(filter(scope.allows, pages)) for name, pages in vars(whole).items()}
    return Catalogue(**allowed)


def _whole(index: Store) -> Catalogue:
    about, contact = _named(index.pages, _ABOUT), _named(index.pages, _CONTACT)
    front = index.page_at("")
    own = [*contact, *about, *filter(None, [front])]
    # Some generators date every page, but these are no posts.
    own_paths = {page.path for page in own}
    posts = [page for page in index.pages if page.date and page.path not in own_paths]
    posts.sort(key=lambda page: page.date, reverse=True)

    # What most pages have is the theme's, and so the site's. The rest may be anyone's.
    common = Counter(address for page in index.pages for address in page.contacts)
    themed = sum(not (is_pdf(page.path) or is_elsewhere(page.url)) for page in index.pages)
    sitewide = {address for address, count in common.items() if 2 * count > themed}
    reachable = [page for page in own if page.contacts]
    reachable += [page for page in index.pages if sitewide and set(page.contacts) == sitewide]
    reachable.sort(key=lambda page: not page.contacts[0].startswith(("mailto:", "tel:")))
    described = [page for page in (index.front, front) if page and page.description]
    return Catalogue(posts, about, contact, described, reachable)


def _named(pages: list[Page], name: re.Pattern[str]) -> list[Page]:
    found = []
    for page in pages:
        *folders, last = page_key(page.url).split("/")
        if len(folders) <= _DEEPEST_LANDMARK and (
            name.fullmatch(last) or name.fullmatch(page.title)
        ):
            found.append(page)
    return sorted(found, key=lambda page: len(page.url))
