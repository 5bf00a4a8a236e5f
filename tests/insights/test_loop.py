"""From a bad answer in the log to a fix, and to a test that keeps it fixed."""

import asyncio
import csv
import io
import json
import random
import time
import tomllib
from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import pytest
from selectolax.lexbor import LexborHTMLParser

from quoth.home import Home
from quoth.insights.command import Wanted, write_report
from quoth.insights.exports import CSV_HEAD, csv_line
from quoth.insights.stores import open_stores
from quoth.insights.todo import complaints_in
from quoth.insights.whereabouts import find_log
from quoth.log.record import Record
from quoth.log.stores import open_log
from tests.support.fake_claude import says
from tests.support.servers import ThreadServer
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
    for topic in report["gaps"] + report["missed"] + report["changed"] + report["solved"]:
        found.setdefault(topic["kind"], []).append(topic["question"])
    return found


def test_only_what_is_known_to_have_gone_wrong_is_open(prepare):
    folder = prepare()
    log(
        folder,
        row("Is there parking?", mode="quotes"),
        row("Is it free?", mode="quotes", cited=["/licence.html"]),
        row(PORT),
        row("Which port?", helpful=True),
        row("When do logs rotate?", "grounded", helpful=False, cited=["/guide/logs.html"]),
        row("hello"),
        row("thanks!", mode="quotes", reason="greeting"),
    )
    report = reported(folder)
    assert lists(report) == {
        "nothing": ["Is there parking?"],
        "uncited": [PORT],
        "voted_down": ["When do logs rotate?"],
    }
    assert (len(report["gaps"]), report["questions"], report["greetings"]) == (3, 6, 1)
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


def test_what_found_nothing_and_finds_something_now_is_missed(prepare):
    folder = prepare()
    log(folder, row("Is there parking?", mode="quotes"), row(PORT))
    index_site(folder, TEAPOT | PARKING)
    report = reported(folder)
    assert lists(report) == {"uncited": [PORT], "missed": ["Is there parking?"]}
    assert report["missed"][0]["section"]["url"] == "/parking.html"


@pytest.mark.parametrize("key", [{}, {"key": None}], ids=["claude", "quotes"])
def test_a_complaint_stays_open_until_its_first_section_changes(prepare, claude, key):
    folder = prepare(**key)
    with closing(ThreadServer(folder)) as server:
        claude.will(*[says("No idea.")] * 4)
        history = server.ask("When do logs rotate?").end["history"]
        for end in (
            server.ask(PORT).end,
            server.ask("and on Windows?", history=history).end,
            server.ask("Which port is that?", selection="Logs rotate", page="/guide/logs").end,
        ):
            server.http.post("/ask/feedback", json={"id": end["id"], "helpful": False})
    index_site(folder, TEAPOT | PARKING)
    before = lists(reported(folder))
    assert set(before["voted_down"]) == {PORT, "and on Windows?", "Which port is that?"}
    assert "changed" not in before
    edits = {"guide/ports.html": ("4180", "5190"), "guide/logs.html": ("Event Viewer", "registry")}
    index_site(folder, {name: TEAPOT[name].replace(*edit) for name, edit in edits.items()})
    after = lists(reported(folder))
    assert set(after["changed"]) == {PORT, "and on Windows?"} and "solved" not in after
    # The selection is not logged, so nobody can tell what it would get.
    assert after["voted_down"] == ["Which port is that?"]


def test_a_wording_is_counted_in_the_whole_log_though_only_its_end_is_read(prepare, store):
    folder = prepare(**store)
    log(folder, *(row(PORT if n % 2 else f"q{n}") for n in range(100)))
    with open_stores(Home.open(folder), time.time()) as stores:
        found = complaints_in(stores.log, [], 20)
    assert (found.open[0].question, found.open[0].count, found.is_whole) == (PORT, 50, False)


@pytest.mark.parametrize("ending", ["", " \"a\\b\" '''\n[[pinned]] </pre> \x1b\x7f\u202e 😀"])
def test_the_offered_pin_can_be_pasted_and_then_feeds_eval(prepare, ending):
    folder = prepare()
    log(folder, row(PORT + ending), row(PORT + ending, "grounded", helpful=True, cited=["/"]))
    printed(folder, html_file=folder / "r.html")
    (lines,) = [
        pre.text() for pre in LexborHTMLParser((folder / "r.html").read_text()).css("pre.copy")
    ]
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
    log(folder, *(row(f"zq{number}x kw{number}y") for number in range(160)))
    text = printed(folder, html_file=folder / "r.html")
    html = LexborHTMLParser((folder / "r.html").read_text())
    assert sorted(note.text() for note in html.css(".said")) == sorted(notes)
    assert "and 139 more" in text
    assert "and 57 more" in text
    for shown in (text, html.body.text()):
        assert "Not listed: 11 rarer unanswered questions" in shown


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


def test_any_text_stays_in_its_own_cell():
    chance, file = random.Random(0), io.StringIO(newline="")
    texts = ["a" + "".join(chance.choices('a,"\n;é ', k=12)) + "z" for _ in range(200)]
    rows = [row(text, at=1767355261.9, note=text, first_text_ms=None) for text in texts]
    file.writelines([CSV_HEAD, *map(csv_line, rows)])
    file.seek(1)
    read = [(r["time"], r["question"], r["first_text_ms"], r["note"]) for r in csv.DictReader(file)]
    assert read == [("2026-01-02T12:01:01+00:00", text, "", text) for text in texts]
