"""Making a table's rows say in plain text what they say on the page."""

from selectolax.lexbor import LexborNode

from quoth.reading.tree import select

_WIDEST = 30


def covered_columns(root: LexborNode) -> dict[int, list[int]]:
    """By row, the columns that a cell from a row above takes up. Not where cells span both ways."""
    rows = (cell.parent for cell in select(root, "[rowspan]"))
    covered = {}
    for section in {row.parent for row in rows if row and row.parent}:
        if section.css_first("[colspan]"):
            continue
        left: dict[int, int] = {}  # Rows still to cover, by column.
        for row in (node for node in section.iter() if node.tag == "tr"):
            taken = covered[row.mem_id] = sorted(left)
            left = {column: count - 1 for column, count in left.items() if count > 1}
            free = (column for column in range(_WIDEST) if column not in taken)
            for column, cell in zip(free, cells_of(row), strict=False):
                span = (cell.attrs.get("rowspan") or "")[:5]
                if span.isdecimal() and int(span) > 1:
                    left[column] = int(span) - 1
    return covered


def cells_of(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]
