"""From a bad answer in the log to a fix, and to a test that keeps it fixed."""

import asyncio
import csv
import io
import json
import random
import time
import tomllib
from collections import Counter
from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import pytest
from selectolax.lexbor import LexborHTMLParser

from quoth.home import Home
from quoth.insights.command import Wanted, write_report
from quoth.insights.exports import through_csv
from quoth.insights.tally import Tally
from quoth.insights.whereabouts import find_log
from quoth.log.record import Record
from quoth.log.stores import open_log
from tests.support.sites import TEAPOT, index_site, page, run

PORT = "What is the default port?"
PARKING = {"parking.html": page("Parking", "<p>There is free parking behind the office.</p>")}


def row(question, outcome="ungrounded", mode="claude", **fields):
    reason = "no_key" if mode == "quotes" else None
    record = Record(uuid4().hex, time.time(), question, "", outcome, mode, reason, [], 0, 5, 9)
    return replace(record, **fields)


def log(folder, *records):
    with closing(open_log(Home.open(folder))) as store:
        for record in records:
            store.put(record, 3600)


def printed(folder, **wanted):
    return asyncio.run(write_report(Home.open(folder), [], Wanted(**wanted), time.time()))


def reported(folder, **wanted):
    return json.loads(printed(folder, as_json=True, **wanted))


def lists(report):
    found = {}
    for topic in report["gaps"] + report["missed"] + report["solved"]:
        found.setdefault(topic["kind"], []).append(topic["question"])
    return found


def test_each_trouble_has_its_own_list_and_greetings_have_none(prepare):
    folder = prepare()
    log(
        folder,
        row("Is there parking?", mode="quotes", cited=["/licence.html"]),
        row(PORT),
        row("When do logs rotate?", "grounded", helpful=False, cited=["/guide/logs.html"]),
        row("and on Windows?", mode="quotes", stands_alone=False),
        row("hello"),
        row("thanks!", mode="quotes", reason="greeting"),
    )
    report = reported(folder)
    assert lists(report) == {
        "lacking": ["Is there parking?"],
        "missed": [PORT],
        "voted_down": ["When do logs rotate?"],
        "follow_up": ["and on Windows?"],
    }
    assert (report["questions"], report["greetings"]) == (4, 2)
    assert [cited["url"] for cited in report["most_cited"]] == ["/guide/logs.html"]


def test_rewordings_are_one_topic_and_near_questions_are_not(meaning, tmp_path):
    loaves = "<p>The rye loaf is vegan, and its price is £4.</p><p>The walnut loaf has honey.</p>"
    index_site(tmp_path, {"bread.html": page("Bread", loaves)})
    same = ["Is the rye loaf vegan?", "Is your rye bread vegan?", "is the rye loaf vegan"]
    others = ["Is the walnut loaf vegan?", "What is the price of the rye loaf?"]
    log(tmp_path, *(row(text, "grounded") for text in same + others))
    first, *rest = reported(tmp_path)["topics"]
    assert first["counts"] == dict.fromkeys(same, 1)
    assert {topic["question"] for topic in rest} == set(others)


def test_a_new_page_solves_its_gap_and_no_other(prepare):
    folder = prepare()
    log(folder, row("Is there parking?"), row(PORT))
    index_site(folder, TEAPOT | PARKING)
    report = reported(folder)
    assert lists(report) == {"missed": [PORT], "solved": ["Is there parking?"]}
    assert report["gaps"] == []
    assert report["solved"][0]["section"]["url"] == "/parking.html"


@pytest.mark.parametrize("ending", ["", " \"a\\b\" '''\n[[pinned]] </pre> \x1b\x7f\u202e 😀"])
def test_the_offered_pin_can_be_pasted_and_then_feeds_eval(prepare, ending):
    folder = prepare()
    log(folder, row(PORT + ending), row(PORT + ending, "grounded", helpful=True, cited=["/"]))
    printed(folder, html_file=folder / "r.html")
    (lines,) = [pre.text() for pre in LexborHTMLParser((folder / "r.html").read_text()).css("pre")]
    (pin,) = tomllib.loads(lines)["pinned"]
    assert pin["url"] == "/guide/ports.html#default" and pin["questions"][0].startswith(PORT)
    with (folder / "quoth.toml").open("a") as settings:
        settings.write(lines)
    assert lists(reported(folder, eval_file=folder / "r.jsonl")).keys() == {"solved"}
    assert json.loads((folder / "r.jsonl").read_text())["pages"] == ["/guide/ports.html"]
    run(folder, "eval", "r.jsonl", "--min-answered", "100")


def test_a_page_voted_down_as_often_as_up_is_no_case(prepare):
    folder, cited = prepare(), ["/install.html"]
    votes = [("a", True), ("a", False), ("b", True), ("b", True), ("b", False)]
    log(folder, *(row(text, "grounded", helpful=vote, cited=cited) for text, vote in votes))
    printed(folder, eval_file=folder / "r.jsonl")
    assert json.loads((folder / "r.jsonl").read_text()) == {"question": "b", "pages": cited}


def test_every_note_is_shown_whole_and_once_and_each_cut_is_counted(prepare):
    folder = prepare()
    notes = [f"{number}: {'long ' * 150}end" for number in range(70)]
    log(folder, *(row(PORT, "grounded", helpful=n >= 60, note=notes[n]) for n in range(70)))
    log(folder, *(row(f"zq{number}x kw{number}y", mode="quotes") for number in range(160)))
    text = printed(folder, html_file=folder / "r.html")
    html = LexborHTMLParser((folder / "r.html").read_text())
    assert sorted(note.text() for note in html.css(".note")) == sorted(notes)
    assert "and 140 more" in text and "and 57 more" in text
    for shown in (text, html.body.text()):
        assert "Not listed: 10 rarer unanswered questions" in shown


@pytest.mark.usefixtures("clear_of_midnight")
def test_a_day_has_the_caps_that_held_and_a_spent_one_comes_first(prepare, store):
    folder = prepare(daily_budget_usd=0.5, **store)
    capped = {"reason": "budget", "daily_budget_usd": 3.0, "daily_answers": 40}
    log(
        folder,
        row(PORT, "grounded", at=time.time() - 86400),
        row(PORT, "grounded", "quotes", limit="daily_answers", **capped),
    )
    yesterday, today = reported(folder)["days"][-2:]
    assert (yesterday["daily_budget_usd"], today["daily_budget_usd"]) == (None, 3)
    assert today["limits"] == {"daily_answers": 1}
    text = printed(folder)
    assert "raise daily_answers" in text.split("\n")[1] and "$0.50" not in text


def test_the_log_is_found_in_the_destination_or_the_places_are_named(prepare):
    folder = prepare()
    run(folder, "publish", "--from", "site")

    def found(is_named=False):
        home, notices = find_log(Home.open(folder), time.time(), is_named=is_named)
        return home.folder, " ".join(notices)

    _, said = found()
    assert f"{folder}/deployed/.quoth" in said and "QUOTH_STATE_DIR=/var/lib/quoth" in said
    log(folder / "deployed", row(PORT))
    assert found() == (folder / "deployed", "") and found(is_named=True)[0] == folder
    log(folder, row(PORT))
    assert found()[0] == folder and f"quoth report {folder}/deployed" in found()[1]


def test_counts_cover_every_row_however_many_batches_they_fill():
    chance = random.Random(0)
    rows = [row(f"q{chance.randrange(900)}", first_text_ms=n % 7) for n in range(4500)]
    asked, file = Counter(record.question for record in rows), io.StringIO()
    with closing(Tally()) as tally:
        tally.add(through_csv(rows, file))
        assert tally.questions == tally.total("unanswered") == file.getvalue().count("\n") - 1
        for kind in ("asked", "unanswered"):
            assert {each.question: each.count for each in tally.commonest(kind, 900)} == asked


def test_any_text_stays_in_its_own_cell():
    chance, file = random.Random(0), io.StringIO(newline="")
    texts = ["a" + "".join(chance.choices('a,"\n;é ', k=12)) + "z" for _ in range(200)]
    rows = [row(text, at=1767355261.9, note=text, first_text_ms=None) for text in texts]
    assert list(through_csv(rows, file)) == rows
    file.seek(1)
    read = [(r["time"], r["question"], r["first_text_ms"], r["note"]) for r in csv.DictReader(file)]
    assert read == [("2026-01-02T12:01:01+00:00", text, "", text) for text in texts]
