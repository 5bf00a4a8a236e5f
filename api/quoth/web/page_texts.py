"""Whole pages as Markdown, rendered once and without holding up other requests."""

import asyncio

from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.pages.to_markdown import page_markdown
from quoth.web.memo import Memo

_KEPT_BYTES = 32 * 2**20
_PASSAGES_AT_A_TIME = 50


class PageTexts:
    def __init__(self, index: Index) -> None:
        self._index = index
        # Rendering holds the interpreter's lock, so a second thread would only slow the loop.
        self._memo: Memo[str] = Memo(_KEPT_BYTES, at_once=1)

    async def markdown(self, page: Page) -> str:
        return await self._memo.get(page.url, lambda: self._render(page))

    async def _render(self, page: Page) -> str:
        # The index has one SQLite connection, which stays on the loop's thread.
        passages = []
        for first in range(page.first, page.end, _PASSAGES_AT_A_TIME):
            passages += self._index.passages(first, min(first + _PASSAGES_AT_A_TIME, page.end))
            await asyncio.sleep(0)
        return await asyncio.to_thread(page_markdown, page.title, passages)
