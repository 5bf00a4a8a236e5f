from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.claude.frames import Frames

WIRE = (
    ": hi\n\nevent: a\ndata: {1}\n\n\n\nevent: b\n\ndata:[2,\ndata: 日\u2028]\nid: 3\n\ndata: cut"
)


@given(st.sampled_from(["\n", "\r\n", "\r"]), st.sets(st.integers(1, len(WIRE))))
def test_line_endings_and_cuts_change_nothing(ending, cuts):
    wire, frames = WIRE.replace("\n", ending).encode(), Frames()
    chunks = [wire[start:end] for start, end in pairwise([0, *sorted(cuts), len(wire)])]
    found = [data.decode() for chunk in chunks for data in frames.feed(chunk)]
    assert found == ["{1}", "[2,\n 日\u2028]"]
