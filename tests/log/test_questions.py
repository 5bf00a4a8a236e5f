import sqlite3
from contextlib import closing
from dataclasses import astuple

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.home import Home
from quoth.log.allowance import DAILY_BYTES, SHORT_BYTES, Allowance
from quoth.log.masking import mask
from quoth.log.questions import open_log
from quoth.log.record import Part
from tests.support.fake_claude import HANG, Text, says
from tests.support.servers import Clock, ProcessServer, ThreadServer, read_until, until


def logged(server, count=1, ready=lambda record: record.outcome != "stopped"):
    def records():
        with closing(open_log(Home.open(server.folder))) as log:
            return list(log.since(0))

    until(lambda: len(found := records()) == count and all(map(ready, found)))
    return records()


def vote(server, answer_id, helpful, **fields):
    return server.http.post("/ask/feedback", json={"id": answer_id, "helpful": helpful, **fields})


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I am a.b+c@mail.example.org.", "I am [email]."),
        ("key sk-ant-api03-" + "Ab1_" * 8 + " fails", "key [key] fails"),
        ("sk-ant-" + "x" * 30, "[key]"),
        ("AKIA" + "ABCDEFGH12345678", "[key]"),
        ("use 9f86d081884c7d659a2feaa0c55ad015", "use [key]"),
        ('PASSWORD="hunter2!"', 'PASSWORD="[key]"'),
        ("Authorization: Bearer abc123def", "Authorization: Bearer [key]"),
        ("redis://:hunter2@localhost", "redis://:[key]@localhost"),
        ("postgres://me:p@ss@db.example.org/x", "postgres://me:[key]@db.example.org/x"),
        ("password=p@ssw0rd123 fails", "password=[key] fails"),
        ("MY_SECRET  =  hunter2hunter2", "MY_SECRET  =  [key]"),
        ("我的邮箱是a@b.com请问如何安装", "我的邮箱是[email]请问如何安装"),
        ("token=abcdef12为什么", "token=[key]为什么"),
        ("田中@example.jp です", "[email] です"),
        ("bob@例え.jp or 张三@公司.中国", "[email] or [email]"),
        ("an jörg@bücher.de bitte", "an [email] bitte"),
    ],
)
def test_addresses_and_keys_are_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Why does ray.data.Dataset.map_batches fail in /usr/lib/python3/dist-packages/ray?",
        "Is basic authentication or a bearer token needed for DescribeReservedDBInstancesOfferings?",
        "npm i left-pad@1.3.0 with sk-learn and claude-haiku-4-5-20251001",
    ],
)
def test_ordinary_questions_are_not(text):
    assert mask(text) == text


def test_a_record_has_the_question_and_nothing_of_the_visitor(serve, store, clock):
    server = serve(context_tokens=8000, **store)
    fields = {
        "page": "/install?user=zebra",
        "selection": "zebra",
        "headers": {"User-Agent": "zebra"},
    }
    answer = server.ask("Default port? me@example.org", **fields)
    (record,) = logged(server)
    assert astuple(record)[:8] == (
        *(answer.end["id"], clock.now, "Default port? [email]", "/install.html"),
        *("grounded", "claude", None, ["/guide/ports.html"]),
    )
    assert record.cost_microusd > 0 and 0 <= record.first_text_ms <= record.total_ms
    assert "zebra" not in repr(record)


def test_an_answer_is_kept_as_shown_masked_and_with_its_conversation(serve, store, claude, clock):
    server = serve(**store)
    first = server.ask()
    clock.now += 1
    claude.will(says(Text(["Write to me@exa", "mple.org."])))
    server.ask("And then?", history=first.end["history"])
    clock.now += 1
    server.ask()
    opening, follow_up, other = logged(server, 3)
    assert "".join(part.text for part in opening.answer) == first.text
    assert [part.url for part in opening.answer if part.n] == [c["url"] for c in first.citations]
    assert (follow_up.answer, follow_up.labels) == ([Part("Write to [email].")], ["uncited"])
    assert opening.conversation_id == follow_up.conversation_id != other.conversation_id


def test_a_conversation_goes_on_from_an_answer_that_was_stopped(serve, clock):
    server = serve()
    receipt, *_ = (data for name, data in server.ask().wire if name == "resume")
    clock.now += 1
    server.ask("And then?", resume=receipt)
    first, second = logged(server, 2)
    assert second.conversation == first.id


def test_answers_and_conversations_can_be_left_out(serve, clock):
    assert "So are the answers." in serve().http.get("/ask/panel").json()["notice"]
    server = serve(log_answers=False)
    assert "answers" not in server.http.get("/ask/panel").json()["notice"]
    history = server.ask().end["history"]
    clock.now += 1
    server.ask("And then?", history=history)
    assert [(each.answer, each.conversation) for each in logged(server, 2)] == [([], "")] * 2


def test_answers_draw_on_the_same_allowance_as_questions(clock):
    allowance, answer = Allowance(clock), [Part("word " * 2000, 1, "/a", "A")]
    assert allowance.fit_answer(answer, "visitor") == answer
    allowance.fit("a" * (DAILY_BYTES - 15_000), "visitor")
    (part,) = allowance.fit_answer(answer, "visitor")
    assert len(part.text) < SHORT_BYTES and part.text.endswith("…")


def test_an_abandoned_answer_is_logged_as_stopped(serve, claude):
    server = serve()
    claude.will(says(Text(["Half", HANG])))
    with server.stream() as response:
        read_until(response.iter_text(), "Half")
    assert logged(server, ready=lambda record: record.cost_microusd)[0].outcome == "stopped"


def test_a_question_in_flight_outlives_kill_9(prepare, store, claude, keep):
    server = keep(ProcessServer(prepare(**store)))
    claude.will(says(Text(["Half", HANG])))
    with server.stream("Which port? me@example.org") as response:
        chunks = response.iter_text()
        read_until(chunks, "Half")
        logged(server, ready=bool)
        server.close()
    (record,) = logged(server, ready=bool)
    assert (record.question, record.outcome) == ("Which port? [email]", "stopped")


def test_a_flood_of_long_text_is_cut_short_and_no_row_is_lost(serve, store, clock):
    server = serve(key=None, **store)
    flood, long = "port " + "\x01" * 7990 + "?", "Which port is it? " * 400 + "Tell me."
    for _ in range(60):
        answer_id = server.ask(flood).end["id"]
        assert vote(server, answer_id, False, note=flood[:1000]).status_code == 200
    clock.now += 1
    server.ask("Which port?")
    clock.now += 1
    server.ask(long, headers={"X-Forwarded-For": "198.51.100.1"})
    *flooded, short, other = logged(server, 62)
    assert (short.question, other.question) == ("Which port?", long)
    assert all(record.helpful is False and record.note for record in flooded)
    assert len(msgspec.json.encode(flooded)) < 1.5 * DAILY_BYTES
    assert server.app.services.asker("127.0.0.1").key not in repr(flooded)


def test_a_busy_office_keeps_every_word_and_each_day_starts_afresh(clock):
    allowance, usual, pasted = Allowance(clock), "Which port? " * 10, "Traceback " * 800
    for text in [usual] * 20_000 + [pasted] * 100:
        assert allowance.fit(text, "office") == text
    assert [allowance.fit(pasted, "office") for _ in range(100)][-1].endswith("…")
    clock.now += 86400
    assert allowance.fit(pasted, "office") == pasted


@given(st.text(min_size=50, max_size=400))
def test_past_the_allowance_any_text_is_stored_short(text):
    allowance = Allowance(Clock())
    allowance.fit("a" * (DAILY_BYTES + SHORT_BYTES - 2), "visitor")
    kept = allowance.fit(text, "visitor")
    assert len(msgspec.json.encode(kept)) <= SHORT_BYTES and text.startswith(kept.removesuffix("…"))


def test_old_questions_are_deleted(serve, store, clock, keep):
    server = serve(**store)
    server.ask("old")
    clock.now += 29 * 86400
    server.ask("new")
    logged(server, 2)
    clock.now += 2 * 86400
    keep(ThreadServer(server.folder, clock))
    assert logged(server)[0].question == "new"


def test_the_log_can_be_turned_off(serve):
    server = serve(question_log=False)
    assert vote(server, server.ask().end["id"], True).status_code == 404
    assert not (server.folder / ".quoth/questions.sqlite").exists()


def test_a_failing_log_fails_no_answer(serve, keep, caplog):
    server = serve()
    answer_id = server.ask().end["id"]
    logged(server)
    keep(sqlite3.connect(server.folder / ".quoth/questions.sqlite")).execute("BEGIN IMMEDIATE")
    assert [server.ask().end["mode"] for _ in range(3)] == ["claude"] * 3
    assert vote(server, answer_id, True).status_code == 503
    assert caplog.text.count("The question log is unavailable") == 1


def test_a_second_vote_replaces_the_first(serve, store):
    server = serve(**store)
    answer_id = server.ask().end["id"]
    assert vote(server, answer_id, True, note="Fine").status_code == 200
    form = {"id": answer_id, "helpful": "false", "note": "Write to me@example.org"}
    assert "Thank you" in server.http.post("/ask/feedback", data=form).text
    (record,) = logged(server)
    assert (record.helpful, record.note) == (False, "Write to [email]")


def test_guessing_ids_is_refused_and_rate_limited(serve):
    server = serve(visitor_burst=2)
    assert vote(server, "x" * 22, "yes").status_code == 400
    assert [vote(server, "x" * 22, True).status_code for _ in range(3)] == [404, 404, 429]
