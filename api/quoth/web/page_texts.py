"""Whole pages as Markdown, rendered once and without holding up other requests."""

import asyncio

from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.pages.to_markdown import page_markdown

_KEPT_CHARS = 16_000_000
_PASSAGES_AT_A_TIME = 50


class PageTexts:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._kept: dict[str, str] = {}  # By address, oldest first.
        # Rendering holds the interpreter's lock, so a second thread would only slow the loop.
        self._turn = asyncio.Lock()

    async def markdown(self, page: Page) -> str:
        async with self._turn:
            if page.url not in self._kept:
                while sum(map(len, self._kept.values())) > _KEPT_CHARS:
                    del self._kept[next(iter(self._kept))]
                self._kept[page.url] = await self._render(page)
            return self._kept[page.url]

    async def _render(self, page: Page) -> str:
        # The index has one SQLite connection, which stays on the loop's thread.
        passages = []
        for first in range(page.first, page.end, _PASSAGES_AT_A_TIME):
            passages += self._index.passages(first, min(first + _PASSAGES_AT_A_TIME, page.end))
            await asyncio.sleep(0)
        return await asyncio.to_thread(page_markdown, page.title, passages)
