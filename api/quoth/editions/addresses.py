"""Translations that name each other's addresses by hreflang, whatever their paths."""

from collections.abc import Callable

from quoth.pages.languages import tag_key
from quoth.pages.model import Document

HREFLANG = "hreflang:"  # Followed by a language tag, this is a key of a page's relations.

Naming = Callable[[Document, str], Document | None]  # The page that an address on a page names.


def join_alternates(documents: list[Document], named: Naming) -> None:
    """Give them one place."""
    alternates = {
        document.path: {
            other.path: other
            for relation, href in document.relations.items()
            if relation.startswith(HREFLANG) and (other := named(document, href))
        }
        for document in documents
    }
    joined: dict[str, str] = {}
    for document in documents:
        for other in alternates[document.path].values():
            # Some themes send every page to the other language's home, which names none back.
            is_mutual = document.path in alternates[other.path]
            is_translation = tag_key(other.lang) != tag_key(document.lang)
            if is_mutual and is_translation and other.version == document.version:
                known = joined.get(document.place, document.place)
                joined[document.place] = min(known, other.place)
    for document in documents:
        document.place = joined.get(document.place, document.place)
