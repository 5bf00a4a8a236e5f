"""What a page says about itself."""

from typing import Any

from selectolax.lexbor import LexborHTMLParser


def read_facts(tree: LexborHTMLParser, meta: dict[str, str]) -> dict[str, Any]:
    """Values for fields of Facts. `meta` has the content of each meta tag, by name."""
    return {"description": " ".join(meta.get("description", "").split())[:300]}
