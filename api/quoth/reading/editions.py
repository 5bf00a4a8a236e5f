"""Which other pages a page says that it is a copy, a version or a translation of."""

from selectolax.lexbor import LexborHTMLParser


def read_relations(tree: LexborHTMLParser, meta: dict[str, str]) -> dict[str, str]:
    canonical = tree.head and tree.head.css_first("link[rel=canonical]")
    return {"canonical": (canonical and canonical.attrs.get("href")) or ""}
