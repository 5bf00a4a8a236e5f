import json

import pytest

from quoth.errors import QuothError
from quoth.insights.evaluation import Case, evaluate, read_cases, score
from tests.support.sites import TEAPOT, index_site, run, write


def test_scores_count_a_kept_copy_as_its_original(tmp_path):
    index = index_site(tmp_path, TEAPOT | {"old/licence.html": TEAPOT["licence.html"]})
    cases = [
        Case("commercial use", ["old/licence.html"]),
        Case("default port", ["nowhere.html", "https://example.org/guide/ports/"]),
        Case("Event Viewer on Windows", ["install.html"]),
        Case("zebra", ["index.html"]),
    ]
    scores = score(evaluate(index, cases, context_tokens=100))
    assert (scores.hit_at_1, scores.hit_at_5, scores.mrr, scores.sent) == (50, 75, 62.5, 75)
    assert [miss.question for miss in scores.misses] == ["zebra"]


def test_a_file_as_windows_saves_it(tmp_path):
    line = '\ufeff\r\n{"Question": "a\u2028b", "pages": "a.html", "other": 1}\r\n\r\n'
    assert read_cases(write(tmp_path, {"q": line}) / "q") == [Case("a\u2028b", ["a.html"])]


@pytest.mark.parametrize(
    "line",
    [
        "[]",
        "{",
        '{"question": "a"}',
        '{"question": 1, "pages": ["a"]}',
        '{"question": "a", "pages": "//[x"}',
    ],
)
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(QuothError, match="line 2"):
        read_cases(write(tmp_path, {"q": f"\n{line}"}) / "q")


def test_a_threshold_can_fail_a_job(tmp_path):
    index_site(tmp_path)
    lines = [{"question": q, "pages": ["licence.html"]} for q in ("commercial use", "zebra")]
    write(tmp_path, {"q.jsonl": "\n".join(map(json.dumps, lines))})
    assert "Missed: zebra" in run(tmp_path, "eval", "q.jsonl", "--min-hit5", 50).stdout
    assert "under --min-mrr" in run(tmp_path, "eval", "q.jsonl", "--min-mrr", 51, ok=False).stderr
