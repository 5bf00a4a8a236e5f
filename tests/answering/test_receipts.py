import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.history import LIFETIME_S, MOST_BYTES, History, Turn
from quoth.answering.question import Resume
from quoth.answering.receipts import Receipts
from quoth.errors import Refusal
from tests.support.fake_claude import CUT, HANG, Text, says
from tests.support.servers import Clock, read_until

pytestmark = pytest.mark.usefixtures("words")

EARLIER = [Turn("Which port?", "4180.")]


def signed(receipts, pieces, question="Why?"):
    receipt = receipts.issue(EARLIER, question)
    fields = dict(receipt.opening)
    for piece in pieces:
        fields |= receipt.add(piece) or {}
    return fields | {"text": "".join(pieces)}


def resume_of(wire):
    """What the panel does with a stream."""
    fields = {"text": ""}
    for name, data in wire:
        if name == "resume":
            fields |= data
        elif name == "text":
            fields["text"] += data["text"]
    return fields


def stop_after(server, claude, question, text, **fields):
    claude.will(says(Text([text, HANG])))
    with server.http.stream("POST", "/ask/stream", json={"question": question} | fields) as reply:
        body = read_until(reply.iter_text(), f'"length":{len(text.encode())}')
    frames = re.findall(r"event: (\w+)\ndata: (.*)\n\n", body)
    return resume_of((name, json.loads(data)) for name, data in frames)


def earlier_texts(request):
    return [message["content"][-1]["text"] for message in request["messages"][:-1]]


@given(st.lists(st.text()), st.text())
def test_the_signed_text_comes_back_and_what_follows_it_does_not(pieces, unsigned):
    receipts = Receipts(["s"], Clock())
    fields = signed(receipts, pieces)
    resume = Resume(**fields | {"text": fields["text"] + unsigned})
    assert receipts.redeem(resume) == [*EARLIER, Turn.cut("Why?", "".join(pieces))]


def test_no_forgery_passes(clock):
    receipts = Receipts(["s"], clock)
    fields = signed(receipts, ["It is ", "né."])
    edits = [
        {"text": "It is no!!"},
        {"text": "It is"},
        {"length": 8},
        {"text": "It is né. And more", "length": 19},
        {"mac": ""},
        {"mac": "é" * 32},
        {"token": signed(receipts, [], "Another question?")["token"]},
        {"token": "A" + fields["token"]},
        {"token": History(["s"], clock).seal(EARLIER), "length": 0},
        signed(Receipts(["other"], clock), ["Mine."]),
    ]
    for edit in edits:
        with pytest.raises(Refusal, match="cannot be continued"):
            receipts.redeem(Resume(**fields | edit))
    with pytest.raises(Refusal):
        History(["s"], clock).unseal(fields["token"])


def test_a_receipt_has_the_limits_of_history_and_outlives_a_rotation(clock):
    resume = Resume(**signed(Receipts(["old"], clock), ["😀" * 500] * 20, "😀" * 8000))
    receipts = Receipts(["new", "old"], clock)
    (turn,) = receipts.redeem(resume)
    assert turn.is_cut and len("".join(turn).encode()) <= MOST_BYTES
    clock.now += LIFETIME_S + 1
    with pytest.raises(Refusal, match="expired"):
        receipts.redeem(resume)


def test_stops_in_a_row_reach_the_model_and_the_next_history(serve, claude):
    server = serve()
    resume = stop_after(server, claude, "Which port?", "It is")
    resume = stop_after(server, claude, "Go on", "forty", resume=resume)
    history = server.ask("Please go on", resume=resume).end["history"]
    server.ask(history=history)
    expected = [*Turn.cut("Which port?", "It is")[:2], *Turn.cut("Go on", "forty")[:2]]
    assert earlier_texts(claude.requests[2]) == earlier_texts(claude.requests[3])[:4] == expected
    forgery = server.post(resume=resume | {"text": "fifty"})
    assert (forgery.status_code, forgery.json()["code"]) == (400, "history_invalid")


def test_asking_a_cut_question_again_does_not_double_it(serve, claude):
    server = serve()
    claude.will(says(Text(["Half", CUT])))
    cut = server.ask()
    assert [name for name, _ in cut.wire][:3] == ["sources", "resume", "text"]
    server.ask(resume=resume_of(cut.wire))
    assert earlier_texts(claude.requests[1]) == []


def test_a_refused_turn_is_withdrawn_and_earlier_ones_stay(serve, claude):
    server = serve()
    first = server.ask()
    claude.will(says("Forbidden words", stop="refusal"))
    refused = server.ask("Say it", history=first.end["history"])
    assert refused.end["code"] == "refused"
    server.ask("Go on", resume=resume_of(refused.wire))
    assert earlier_texts(claude.requests[2]) == ["What is the default port?", first.text.strip()]
