"""Each signal in weights.json must make the right quotes likelier on a set of questions."""

from statistics import fmean

import pytest

from bench.fit import examples
from quoth.answering.quotes.choice import best_of_each_section, evidence_for
from quoth.answering.quotes.weights import chances, score, weights_for
from quoth.insights.cases import read_cases
from tests.support.sites import ROOT, index_site, page

SETS = [ROOT / "bench" / "questions" / name for name in ("bakery", "club", "tool")]
# Named here, and not read from weights.json, so that one which is dropped there is missed.
PICKING = (
    "earlier_words", "excerpt_words", "least_like_word", "like_words", "meaning", "names_heading",
    "no_blurb", "opens_section", "passage_meaning", "rank", "sentence_words",
)  # fmt: skip
JUDGING = ("best_meaning", "known_words", "lead", "like_words", "passage_words")
LEAST_GAIN = 0.01  # More than rounding gives a signal that is always the same.


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """The questions with their candidates' signals, with meaning and without."""
    found = []
    for source in SETS:
        folder, site = tmp_path_factory.mktemp(source.name), source / "site"
        pages = {file.relative_to(site): file.read_bytes() for file in site.rglob("*.html")}
        cases, index = read_cases(source / "questions.jsonl"), index_site(folder, pages)
        found += examples(index, cases)
        index.embedder = None
        found += examples(index, cases)
    return [each for each in found if each.candidates]


def chance_of_right(example, weights):
    shares = chances([score(weights, each.signals) for each in example.candidates])
    return sum(share for share, is_right in zip(shares, example.right, strict=True) if is_right)


@pytest.fixture(scope="module")
def chance_with_all(asked):
    return sum(chance_of_right(each, weights_for(each.footing).pick) for each in asked)


@pytest.fixture(scope="module")
def judged(asked):
    """Each question with its evidence, and whether its first quote is right."""
    found = []
    for each in asked:
        leaders = best_of_each_section(each.candidates, weights_for(each.footing).pick)
        evidence = evidence_for(each.site, each.context, leaders)
        found.append((each, evidence, each.is_right(leaders[0][1])))
    return found


@pytest.mark.parametrize("name", PICKING)
def test_a_signal_gives_the_right_sentences_more_chance(asked, chance_with_all, name):
    without = 0
    for each in asked:
        pick = weights_for(each.footing).pick
        without += chance_of_right(each, {other: pick[other] for other in pick if other != name})
    assert chance_with_all - without > LEAST_GAIN


@pytest.mark.parametrize("name", JUDGING)
def test_a_signal_tells_when_to_quote_and_when_to_be_sure(judged, name):
    covered, right = {True: [], False: []}, {True: [], False: []}
    for each, evidence, is_right in judged:
        weights, value = weights_for(each.footing), evidence.get(name, 0)
        covered[each.case.is_answerable].append(value * weights.covered.get(name, 0))
        right[is_right].append(value * weights.right.get(name, 0))
    assert sum(fmean(added[True]) - fmean(added[False]) for added in (covered, right)) > LEAST_GAIN


def test_of_two_like_sections_the_one_with_an_example_comes_first(serve, words):
    """These sets have too little code for `shows_code`, which is for software's manuals."""
    body = """<h2>One</h2><p>Export a report from the archive.</p><p>pot save</p>
        <h2>Two</h2><p>Export a report from the cellar.</p><pre>pot save</pre>"""
    server = serve({"index.html": page("Pot", body)}, key=None)
    assert "cellar" in server.ask("How do I export a report?").citations[0]["quote"]
