"""How each kind of reply from the model reaches the visitor."""

import threading

import pytest

from tests.support.fake_claude import (
    CUT,
    HANG,
    KEY,
    Status,
    Text,
    Thinking,
    event,
    says,
    steps,
)
from tests.support.servers import read_until, until
from tests.support.sites import run

pytestmark = pytest.mark.usefixtures("words")

OVERLOADED = event("error", error={"type": "overloaded_error", "message": "Overloaded"})
AWKWARD = ["  two spaces", "\n", "\n\ndata: x\r", "\r\n", "\u2028", " 😀日本", "\t"]


def test_each_delta_is_passed_on_before_the_next_is_written(serve, claude):
    gates = [threading.Event(), threading.Event()]
    claude.will(says(Text(["one ", gates[0], "two ", gates[1], "three"])))
    with serve().stream(headers={"Accept-Encoding": "gzip, br"}) as response:
        assert "content-encoding" not in response.headers
        chunks = response.iter_text()
        for word, gate in zip(["one", "two"], gates, strict=True):
            assert "done" not in read_until(chunks, word)
            gate.set()
        read_until(chunks, "event: done")


def test_deltas_that_arrive_together_go_out_as_one_up_to_each_citation(serve, claude):
    blocks = Text(["one ", "two."], [(0, 0, 1)]), Text([" Three", " four."]), Text([" Five."])
    claude.will(lambda request: [b"".join(steps(request, *blocks))])
    told = [data.get("text") or name for name, data in serve().ask().all if name != "html"]
    assert told == ["sources", "one two.", "citation", " Three four. Five.", "done"]


def test_deltas_in_quick_succession_go_out_as_fewer(serve, claude):
    words = [f"{number} " for number in range(100)]
    claude.will(says(Text([step for word in words for step in (word, 0.002)])))
    texts = [data["text"] for name, data in serve().ask().all if name == "text"]
    assert "".join(texts) == "".join(words)
    assert len(texts) < len(words) / 2


def test_text_that_arrives_with_an_error_is_kept(serve, claude):
    claude.will(lambda request: [b"".join(steps(request, Text(["one ", "two", OVERLOADED])))])
    answer = serve().ask()
    assert (answer.text, answer.end["code"]) == ("one two", "upstream_error")


def test_text_that_arrives_just_before_the_connection_breaks_is_kept(serve, claude):
    words = [f"{number} " for number in range(20)]
    claude.will(says(Text([*(step for word in words for step in (0.002, word)), CUT])))
    answer = serve().ask()
    assert (answer.text, answer.end["code"]) == ("".join(words), "interrupted")


def test_a_whole_reply_counts_though_its_connection_then_breaks(serve, claude):
    claude.will(lambda request: [*steps(request, Text(["one ", 0.005, "two"])), CUT])
    answer = serve().ask()
    assert (answer.text, answer.names[-1]) == ("one two", "done")


@pytest.mark.parametrize("spelling", [(b"\n", b"\r\n"), (b"\n\n", b"\n\n: alive\n\n")])
def test_frames_that_a_gateway_respelt_do_not_wait_a_beat_each(serve, claude, spelling):
    words = [f"{number} " for number in range(200)]
    claude.will(lambda request: [b"".join(steps(request, Text(words))).replace(*spelling)])
    answer = serve(answer_timeout_s=3).ask()
    assert (answer.text, answer.names[-1]) == ("".join(words), "done")


def test_awkward_text_survives_a_byte_at_a_time(serve, claude):
    def bytewise(request):
        wire = b"".join(steps(request, Text(AWKWARD)))
        return [step for at in range(len(wire)) for step in (wire[at : at + 1], 0.0005)]

    claude.will(bytewise)
    assert serve().ask().text == "".join(AWKWARD)


def test_thinking_and_unknown_events_are_passed_over(serve, claude):
    claude.will(says(Thinking("private"), Text(["Hi", event("novelty", x=1), "."]), stop="new"))
    answer = serve().ask()
    assert (answer.text, answer.end["mode"], answer.end["truncated"]) == ("Hi.", "claude", False)


def test_silence_in_a_thinking_block_is_work(serve, claude):
    claude.will(says(Thinking(silence_s=2.0), "Yes."), says(Thinking(silence_s=60.0), "No."))
    assert serve(first_text_timeout_s=1).ask().text == "Yes."
    assert serve(first_text_timeout_s=1, stall_timeout_s=1).ask().end["reason"] == "unavailable"


def test_the_workspace_is_named_only_if_it_is_set(serve, claude, monkeypatch):
    serve().ask()
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    serve().ask()
    assert [each.get("anthropic-workspace-id") for each in claude.headers] == [None, "wrkspc_1"]


def test_max_tokens_gives_truncated(serve, claude):
    claude.will(says("The port is", stop="max_tokens"))
    assert serve().ask().end["truncated"] is True


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (says(Text(["Half", OVERLOADED])), "upstream_error"),
        (says(Text(["Half", CUT])), "interrupted"),
        (says(Text(["Half", b"data: {not json\n\n"])), "interrupted"),
        (lambda request: steps(request, Text(["Half"]))[:-1], "interrupted"),
        (says(Text(["Half", HANG])), "timeout"),
        (says(Text(["Half", *[0.1, event("ping")] * 300])), "timeout"),
        (says("Half", stop="refusal"), "refused"),
    ],
)
def test_a_failure_after_text_ends_in_one_error(serve, claude, reply, code):
    claude.will(reply)
    answer = serve(stall_timeout_s=1).ask()
    assert (answer.text, answer.names[-1], answer.end["code"]) == ("Half", "error", code)
    assert len(claude.requests) == 1
    until(lambda: claude.open_streams == 0)


@pytest.mark.parametrize("gap_s", [0.05, 0.002])
def test_an_answer_that_never_ends_meets_its_deadline(serve, claude, gap_s):
    claude.will(says(Text(["on ", gap_s] * 2000)))
    assert serve(answer_timeout_s=1).ask().end.get("code") == "timeout"


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Status(401, "authentication_error"), 1),
        (Status(429, "rate_limit_error", {"retry-after": "3600"}), 1),
        (Status(529, "overloaded_error", {"retry-after": "Fri, 1 Jan 2100 00:00:00 GMT"}), 1),
        (Status(500), 2),
        (CUT, 2),
        (HANG, 1),
        (says(Text([HANG])), 1),
        (says(Text([OVERLOADED])), 2),
        (says(), 1),
        (says(" \n"), 1),
        (says(Thinking(), stop="max_tokens"), 1),
        (says(stop="refusal"), 1),
    ],
)
def test_a_failure_before_text_gives_quotes(serve, claude, reply, calls):
    claude.default = reply
    answer = serve(first_text_timeout_s=3).ask()
    assert (answer.end["mode"], answer.end["reason"]) == ("quotes", "unavailable")
    assert "4180" in answer.citations[0]["quote"]
    assert len(claude.requests) == calls


def test_a_refused_question_stays_out_of_the_history(serve, claude):
    server = serve()
    claude.will(says(stop="refusal"))
    server.ask(history=server.ask("Something forbidden").end["history"])
    assert len(claude.requests[1]["messages"]) == 1


def test_a_rejected_key_is_logged_once_with_the_remedy(serve, caplog):
    server = serve(key="wrong")
    assert [server.ask().end["reason"] for _ in range(3)] == ["unavailable"] * 3
    assert caplog.text.count("Set a valid ANTHROPIC_API_KEY") == 1


def test_the_owner_is_told_why_a_call_gave_no_text(serve, claude, caplog):
    server = serve()
    claude.will(says(Thinking(), stop="max_tokens"), Status(400, "invalid_request_error"))
    assert [server.ask().end["mode"] for _ in range(2)] == ["quotes"] * 2
    assert "Raise max_tokens" in caplog.text and "invalid_request_error: No." in caplog.text


def test_leaving_closes_the_upstream_call(serve, claude):
    claude.will(says(Text(["Half", HANG])))
    with serve(stall_timeout_s=120).stream() as response:
        chunks = response.iter_text()
        read_until(chunks, "Half")
        assert claude.open_streams == 1
    until(lambda: claude.open_streams == 0)


def test_no_other_credential_is_picked_up(serve, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "other")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Api-Key: other")
    assert serve(key=None).ask().end["reason"] == "no_key"
    assert serve().ask().end["mode"] == "claude"
    (headers,) = claude.headers
    assert headers["authorization"] == f"Bearer {KEY}" and "other" not in str(headers)


def test_a_key_with_no_price_refuses_to_start(prepare):
    result = run(prepare(model="claude-unheard-of"), "serve", "--port", "0", ok=False)
    assert "price_in and price_out" in result.stderr
