"""Which other pages a page says that it is a copy, a version or a translation of."""

from selectolax.lexbor import LexborHTMLParser

from quoth.pages.model import Document
from quoth.pages.urls import page_key
from quoth.settings import Settings


def read_relations(tree: LexborHTMLParser, meta: dict[str, str]) -> dict[str, str]:
    canonical = tree.head and tree.head.css_first("link[rel=canonical]")
    return {"canonical": (canonical and canonical.attrs.get("href")) or ""}


def settle(documents: list[Document], site_url: str, settings: Settings) -> None:
    """Give each page its version and place. This may reorder the documents."""
    for document in documents:
        document.place = page_key(document.path)
