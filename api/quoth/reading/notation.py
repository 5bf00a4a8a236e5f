"""Putting into words what a page shows by other means."""

from selectolax.lexbor import LexborHTMLParser

from quoth.reading.tables import name_pictures


def spell_out(tree: LexborHTMLParser) -> None:
    """Run before anything is cleared from the page."""
    if tree.body:
        name_pictures(tree.body)
