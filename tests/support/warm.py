"""Imported by each process that others are forked from, so that none of those repeats this."""

import markdown

from quoth.indexing.analysis import analyses  # noqa: F401
from quoth.reading.html.dates import find_date
from quoth.reading.reader import Entry, read_document
from quoth.reading.records import read_all  # noqa: F401

markdown.markdown("    code", extensions=["codehilite", "extra", "meta"])
find_date("2 January 2026", "en")
read_document(b"<style>p{color:red}</style><h1>A</h1><p>B.", Entry("a.html", "a.html"), "")
