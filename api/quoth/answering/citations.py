"""Numbered citations and live links. Every address comes from the index, none from the model."""

import re
from urllib.parse import quote, unquote, urlsplit

from quoth.answering.events import Citation, Source, Sources
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.pages.text_fragments import PageText
from quoth.pages.urls import is_pdf
from quoth.settings import origin_of

MOST_SOURCES = 5

_ADDRESS = re.compile(r"https?://[^\s<>\"'`]+")


class Citer:
    """One answer's citations. `origin` is "" unless the site is on another host than the API."""

    def __init__(self, index: Index, origin: str) -> None:
        self.cited: dict[str, Citation] = {}
        self.cited_pages: list[str] = []
        self._index = index
        self._origin = origin
        self._links: dict[tuple[str, int], str | None] = {}

    def url(self, page: Page) -> str:
        return self._index.site.address(page, self._origin)

    def passage_url(self, page: Page, anchor: str) -> str:
        return self.url(page) + (f"#{quote(anchor, safe='=')}" if anchor else "")

    def page_at(self, href: str) -> Page | None:
        """The indexed page that anybody's address names."""
        try:
            parts, origin = urlsplit(href), origin_of(href)
        except ValueError:
            return None
        if not origin and (parts.scheme or not parts.path):
            return None
        path = (parts.path or "/") + (parts.query and f"?{parts.query}")
        is_own = origin in ("", self._index.site.origin, self._origin)
        return self._index.page_at(path if is_own else origin + path)

    def sources(self, ranked: list[int]) -> Sources:
        best: dict[str, Page] = {}
        for page in map(self._index.page_of, ranked):
            best[page.url] = page
            if len(best) == MOST_SOURCES:
                break
        return Sources([Source(self.url(page), page.title) for page in best.values()])

    def cite(self, passage_id: int, first: int, last: int) -> Citation:
        """Cite a passage's sentences, from one position to another."""
        if self._index.passage(passage_id).sentences[last].is_reminder:
            passage_id, last = self._original(passage_id, last)
            first = last
        page, passage = self._index.page_of(passage_id), self._index.passage(passage_id)
        # A statement's words are not on the page, so there is nothing to point at.
        is_findable = not (self._index.is_statement(passage_id) or is_pdf(page.path))
        directive = self._directive(page, passage_id, first, last) if is_findable else ""
        url = self.passage_url(page, passage.anchor)
        if directive:
            url += f"{'' if passage.anchor else '#'}:~:text={directive}"
        cited = passage.sentences[first : last + 1]
        words = "".join(
            ("\n" if sentence.opens_block else " ") + sentence.text
            for sentence in cited
            if len(cited) == 1 or not sentence.is_reminder
        )
        section = passage.headings[-1] if passage.headings else ""
        number, date = len(self.cited) + 1, page.date[:10]
        citation = Citation(number, url, _title(page), words.strip(), section, date)
        self.cited_pages.append(self._index.site.address(page))
        return self.cited.setdefault(url if directive else f"{url} {words}", citation)

    def link(self, href: str, shown: list[int]) -> str | None:
        """Where a link in the answer may lead: to a page of the site, or where a passage does."""
        key = (href, len(shown))  # A later search may bring the passage that has it.
        if key not in self._links:
            self._links[key] = self._from_passage(href, shown) or self._own_page(href)
        return self._links[key]

    def _original(self, passage_id: int, reminder: int) -> tuple[int, int]:
        """Where a repeated sentence stands on its page, which may be in another section."""
        text = self._index.passage(passage_id).sentences[reminder].text
        start = self._index.page_of(passage_id).first
        earlier = [
            (number, at)
            for number, passage in enumerate(self._index.passages(start, passage_id), start)
            for at, sentence in enumerate(passage.sentences)
            if sentence.text == text and not sentence.is_reminder
        ]
        return earlier[-1] if earlier else (passage_id, reminder)

    def _directive(self, page: Page, passage_id: int, first: int, last: int) -> str:
        # What follows cannot take the browser's match, but the next sentence may be a suffix.
        passages = self._index.passages(page.first, min(page.end, passage_id + 2))
        offset = sum(len(passage.sentences) for passage in passages[: passage_id - page.first])
        text = PageText([sentence for each in passages for sentence in each.sentences])
        return text.directive(offset + first, offset + last)

    def _own_page(self, href: str) -> str | None:
        if (page := self.page_at(href)) is None:
            return None
        anchors = {passage.anchor for passage in self._index.passages(page.first, page.end)}
        anchor = unquote(urlsplit(href).fragment)
        return self.passage_url(page, anchor if anchor in anchors else "")

    def _from_passage(self, href: str, shown: list[int]) -> str | None:
        for passage_id in shown:
            for sentence in self._index.passage(passage_id).sentences:
                for _, target in sentence.links:
                    if unquote(href) == unquote(target):
                        return self._origin + target if target.startswith("/") else target
                for address in _ADDRESS.findall(sentence.text):
                    if unquote(href) in (unquote(address), unquote(address).rstrip(".,;:!?)]")):
                        return href
        return None


def _title(page: Page) -> str:
    """With its version, since the same page may say otherwise in another."""
    if not page.version or page.version in page.title.split():
        return page.title
    return f"{page.title} ({page.version})"
