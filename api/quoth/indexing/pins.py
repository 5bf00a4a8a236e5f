"""Questions that the owner has tied to a section of the site."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

import regex

from quoth.editions.choosing import Edition
from quoth.indexing.rewording import sameness, wording_of
from quoth.indexing.store import Page, Store
from quoth.pages.analyser import fold, plain_words
from quoth.pages.mentions import symbols_in
from quoth.pages.model import Passage
from quoth.settings import Pin, origin_of
from quoth.terminal import one_line

if TYPE_CHECKING:
    from quoth.indexing.search import Index

logger = logging.getLogger("quoth")

_DIRECTIVE = ":~:text="
_FEWEST_WORDS = 5
# Far fewer than the stop words, among which are "not", "where", "on" and "from".
_SMALL_WORDS = {
    "english": "a an the my your our i we you is are am do does please thanks thank hi hello",
    "german": "der die das den dem ein eine einen mein meine ich ist sind bitte danke hallo",
    "spanish": "el la los las un una mi mis es son por favor gracias hola",
    "french": "le la les l un une mon ma mes je j est sont svp merci bonjour",
    "portuguese": "o os as um uma meu minha eu sao por favor obrigado obrigada ola",
}
_APOSTROPHE = regex.compile(r"(?<=\w)['’](?:(?:s|m|re)\b|(?=t\b))")

_wording = lru_cache(maxsize=5000)(wording_of)


class Pins:
    """A pin whose page or section is gone does nothing.

    To change an index's pins, give it new ones. Only wordings that are new cost any time.
    """

    def __init__(self, index: "Index", pins: Iterable[Pin]) -> None:
        self._index = index
        self._latin = (index.pages or [index.front])[0].latin
        texts = [(text, pin) for pin in pins for text in pin.questions]
        self._keys = [(self._key(text), pin) for text, pin in texts]
        self._wordings = [(_wording(text, self._latin, index.embedder), pin) for text, pin in texts]

    def section_for(self, question: str, edition: Edition) -> list[int]:
        """The passages pinned to this very wording, in the visitor's edition."""
        asked = self._key(question)
        return self._first_section((pin for key, pin in self._keys if key == asked), edition)

    def section_like(self, question: str, edition: Edition) -> list[int]:
        """The passages of the pin that is most like this question. They may not answer it."""
        if not self._wordings:
            return []
        embedder, is_known = self._index.embedder, self._index.has_term
        asked = wording_of(question, self._latin, embedder)
        scored = [(sameness(asked, each, embedder, is_known), pin) for each, pin in self._wordings]
        scored.sort(key=lambda pair: -pair[0])
        return self._first_section((pin for likeness, pin in scored if likeness), edition)

    def _first_section(self, pins: Iterable[Pin], edition: Edition) -> list[int]:
        index = self._index
        for pin in pins:
            page = page_of(index, pin.url)
            for copy in filter(None, (index.editions.copy_in(edition, page), page)):
                if edition.allows(copy) and (section := section_of(index, copy, pin.url)):
                    return section
        return []

    def _key(self, text: str) -> list[str]:
        """The same for texts that differ only in case, punctuation and small words."""
        small = f"{_SMALL_WORDS['english']} {_SMALL_WORDS.get(self._latin, '')}".split()
        words = plain_words(_APOSTROPHE.sub("", text.lower()))
        telling = [word for word in words if word not in small] or words
        return [*telling, *sorted(symbols_in(text))] or [text.strip()]


def page_of(store: Store, url: str) -> Page | None:
    """A path may start at the host's root or at the site's. Another site's is whole."""
    if page := store.page_at(url):
        return page
    if store.site.origin and origin_of(url) not in ("", store.site.origin):
        return None
    path = urlsplit(url)._replace(scheme="", netloc="").geturl()
    return store.page_at(path) or store.page_at(path.removeprefix("/"))


def section_of(store: Store, page: Page, url: str) -> list[int]:
    """The passages under the address's anchor, from the one that its text directive names."""
    anchor, _, directive = urlsplit(url).fragment.partition(_DIRECTIVE)
    section = _under(store, page, unquote(anchor))
    if not directive:
        return list(section)
    terms = directive.partition("&")[0].split(",")
    start = _holder(section, terms)
    return [] if start is None else [at for at in section if at >= start]


def url_to_pin(store: Store, url: str, words: str) -> str:
    """An address whose pin opens with these words' passage. An anchor may have many under it."""
    if not (page := page_of(store, url)):
        return url
    section = _under(store, page, unquote(urlsplit(url).fragment))
    wanted = _holder(section, [_term(words)])
    if wanted is None or wanted == min(section):
        return url
    split, count = words.split(), _FEWEST_WORDS
    while _holder(section, [term := _term(" ".join(split[:count]))]) != wanted:
        count *= 2
    return f"{url}{'' if '#' in url else '#'}{_DIRECTIVE}{term}"


def warn_of_lost_pins(store: Store, pins: Iterable[Pin]) -> None:
    for pin in pins:
        page = page_of(store, pin.url)
        if not (page and section_of(store, page, pin.url)):
            logger.warning(
                'The pin for "%s" does nothing: %s %s. Change its url in quoth.toml, or remove it.',
                one_line(pin.questions[0]),
                one_line(pin.url),
                "names a section that its page lacks" if page else "is not an indexed page",
            )


def _under(store: Store, page: Page, anchor: str) -> dict[int, Passage]:
    """The passages under an anchor. With no anchor, all of the page's."""
    passages = dict(enumerate(store.passages(page.first, page.end), page.first))
    if not anchor:
        return passages
    # A heading with no text of its own has no passage, so its anchor is known only by its words.
    slug = _slug(anchor)
    named = {
        at: each.headings[:depth]
        for at, each in passages.items()
        for depth, heading in enumerate((page.title, *each.headings))
        if _slug(heading) == slug
    }
    # Tabs, and entries with no id, have headings of their own but their section's anchor.
    if anchored := [at for at, each in passages.items() if each.anchor == anchor]:
        start, trail = anchored[0], passages[anchored[0]].headings
        while any(passages[at].headings[: len(trail)] != trail for at in anchored):
            trail = trail[:-1]
        trail = min(trail, named.get(start) or trail, key=len)
    elif named:
        start, trail = next(iter(named.items()))
    else:
        return {}
    under = takewhile(
        lambda at: passages[at].headings[: len(trail)] == trail, range(start, page.end)
    )
    return {at: passages[at] for at in under}


def _holder(section: dict[int, Passage], terms: list[str]) -> int | None:
    """The first passage with a directive's start, and with the most of its other terms."""
    start = _slug(unquote(next((term for term in terms if not term.endswith("-")), "")))
    wanted = [_slug(unquote(term)) for term in terms]
    texts = {at: _slug("".join(s.text for s in each.sentences)) for at, each in section.items()}
    holders = (at for at, text in texts.items() if start in text)
    return max(holders, key=lambda at: sum(term in texts[at] for term in wanted), default=None)


def _term(words: str) -> str:
    return quote(words, safe="").replace("-", "%2D")


def _slug(text: str) -> str:
    return "".join(regex.findall(r"[^\W_]", fold(text.lower())))
