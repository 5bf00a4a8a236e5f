"""Which of the site's pages a link leads to."""

from functools import cache
from urllib.parse import urljoin, urlsplit

from quoth.pages.model import Block, Document, Kind
from quoth.pages.page_map import PageMap
from quoth.pages.spans import linked_length
from quoth.pages.urls import is_page_path, page_key

_DEEPEST_BASE_PATH = 3
_LONGEST_REST = 40
_LINKED_SHARE = 0.7
_LONGEST_DATE = 20  # In letters.


class SiteMap:
    def __init__(self, documents: list[Document], site_url: str) -> None:
        self._base_path = urlsplit(site_url).path.rstrip("/") + "/"
        self._pages = PageMap(documents)
        self._at = cache(self._page_at)

    def links_of(self, page: Document) -> list[str]:
        """The keys of what its links lead to, where that is surely in the site."""
        targets = {span.target.partition("#")[0] for block in page.blocks for span in block.spans}
        inside = (target for target in targets if target.startswith(self._base_path))
        keys = {page_key(target.removeprefix(self._base_path)) for target in inside}
        return sorted(keys - {page_key(page.url)})

    def likely_page(self, target: str) -> Document | None:
        """No setting may name the site's address, so a link's own may have any host and root."""
        return self._at(target.partition("#")[0])  # Most links differ only in their fragments.

    def _page_at(self, target: str) -> Document | None:
        if not target.startswith(("/", "http")):
            return None
        path = target if target.startswith("/") else "".join(target.split("/", 3)[3:])
        path, mark, query = path.partition("?")
        names = path.strip("/").split("/")
        urls = ("/".join(names[at:]) for at in range(min(len(names), _DEEPEST_BASE_PATH + 1)))
        # Or a link to any site's front page would lead to this one's.
        urls = (url + mark + query for url in urls if page_key(url) or target.startswith("/"))
        return next(filter(None, map(self._pages.get, urls)), None)

    def named(self, page: Document, href: str) -> Document | None:
        """The page that an address in this one's head names, on whichever host."""
        try:
            address = urlsplit(urljoin(self._base_path + page.url, href))
        except ValueError:
            return None
        path = address.path.removeprefix(self._base_path[:-1])
        other = self.likely_page(f"{path or '/'}?{address.query}")
        # One that leaves out a page's query still means that page.
        return page if other and page_key(other.url) == page_key(page.url) else other

    def is_page(self, target: str) -> bool:
        """A feed counts, as it too only lists pages."""
        is_feed = target.startswith("/") and target.endswith((".xml", ".rss", ".atom"))
        return self.likely_page(target) is not None or is_feed or is_page_path(target)

    def is_signpost(self, block: Block) -> bool:
        """Whether a block is little but links to the site's pages."""
        if not block.spans:
            return False
        first = block.spans[0]
        if first.target and first.end - first.start == len(block.text):
            return block.kind != Kind.CODE and self.is_page(first.target)
        if len(block.text) > 2 * linked_length(block) + _LONGEST_REST:
            return False
        links = [span for span in block.spans if span.target and self.is_page(span.target)]
        if not links or block.kind == Kind.CODE:
            return False
        linked = sum(_letters_in(block.text[span.start : span.end]) for span in links)
        whole = _letters_in(block.text)
        if linked >= _LINKED_SHARE * whole:
            return True
        pages = filter(None, (self.likely_page(span.target) for span in links))
        # An archive gives each post's date beside its link.
        is_dated = any(page.date and page.date[:4] in block.text for page in pages)
        return is_dated and whole - linked <= _LONGEST_DATE


def _letters_in(text: str) -> int:
    return sum(map(str.isalpha, text))
