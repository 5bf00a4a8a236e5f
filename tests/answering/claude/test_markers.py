from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.claude.markers import MarkerReader


def read(deltas):
    reader = MarkerReader(3)
    parts = [part for delta in deltas for part in reader.feed(delta)]
    parts += reader.feed("", final=True)
    return "".join(f"<{part}>" if isinstance(part, int) else part for part in parts)


def test_markers_are_told_from_text_that_resembles_them():
    text = "Yes [1][2]. No.[1, 3] m[1][2] [0] [4] ```\nx [1]\n``` [^2] ["
    assert read([text]) == "Yes<1><2>. No.<1><3> m[1][2] [0] [4] ```\nx [1]\n```<2> ["


@given(st.lists(st.sampled_from([*"[]12, a.`", "[1]"]), max_size=30))
def test_where_deltas_are_cut_changes_nothing(pieces):
    text = "".join(pieces)
    assert read(pieces) == read(text) == read([text])
