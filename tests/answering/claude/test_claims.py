import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.claude.claims import CiteTagReader, Claim, MarkerReader
from tests.support.fake_claude import Text, says
from tests.support.sites import run

pytestmark = pytest.mark.usefixtures("words")

CASES = [
    ('So <cite index="1-2,1-3">it is</cite>.', "So it is.", ["it is"]),
    ('<cite index="0-1">Run `a<b`</cite> or <cite>b</cite>', "Run `a<b` or b", ["Run `a<b`", "b"]),
    ("Use `<cite>`:\n```\n<cite>X</cite>\n```", "Use `<cite>`:\n```\n<cite>X</cite>\n```", []),
    ('```\n<cite index="2-0">ls</cite>\n```', "```\nls\n```", ["ls"]),
    ('Stray</cite>, and cut <cite index="1', "Stray, and cut ", []),
    ("a <citation> <c", "a <citation> <c", []),
]


def read(deltas):
    reader = MarkerReader(3)
    parts = [part for delta in deltas for part in reader.feed(delta)]
    parts += reader.feed("", final=True)
    return "".join(f"<{part.passage}>" if isinstance(part, Claim) else part for part in parts)


def test_markers_are_told_from_text_that_resembles_them():
    text = "Yes [1][2]. No.[1, 3] m[1][2] [0] [4] ```\nx [1]\n``` [^2] ["
    assert read([text]) == "Yes<1><2>. No.<1><3> m[1][2] [0] [4] ```\nx [1]\n```<2> ["


@given(st.lists(st.sampled_from([*"[]12, a.`", "[1]"]), max_size=30))
def test_where_deltas_are_cut_changes_nothing(pieces):
    text = "".join(pieces)
    assert read(pieces) == read(text) == read([text])


@given(st.sampled_from(CASES), st.lists(st.integers(0, 60)))
def test_tags_go_however_the_text_is_cut(case, cuts):
    written, shown, claims = case
    reader, edges = CiteTagReader(), [0, *sorted(cuts), None]
    parts = [p for a, b in pairwise(edges) for p in reader.feed(written[a:b])]
    parts += reader.feed("", final=True)
    assert "".join(part for part in parts if isinstance(part, str)) == shown
    assert [part.text for part in parts if isinstance(part, Claim)] == claims


@pytest.mark.parametrize(
    ("claim", "quotes"),
    [("The default port is 4180.", ["The default port is 4180."]), ("Es ist 4180.", [])],
)
def test_a_tagged_answer_is_cited_if_it_can_be_and_is_never_a_gap(serve, claude, claim, quotes):
    server = serve()
    claude.will(says(Text(["<ci", 'te index="7-7">', claim, "</cite>"])))
    answer = server.ask()
    assert answer.text == claim and "cite" not in answer.html.replace('class="cite', "")
    assert [citation["quote"] for citation in answer.citations] == quotes
    server.close()
    report = json.loads(run(server.folder, "report", "--json").stdout)
    assert (report["questions"], report["gaps"]) == (1, [])
