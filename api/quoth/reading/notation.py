"""Putting into words what a page shows by other means."""

from quoth.reading.machine_text import mark_diagrams
from quoth.reading.maths import spell_formulas
from quoth.reading.pictures import name_pictures
from quoth.reading.tree import Tree


def spell_out(tree: Tree) -> None:
    """Run before anything is cleared from the page.

    Words go inside the element that they stand for, so that whatever hides it hides them.
    """
    if tree.body:
        spell_formulas(tree.body)
        name_pictures(tree.body)
        mark_diagrams(tree)
