"""A failing model costs little, delays few visitors, and is used again once it is back."""

import pytest

from tests.limits.test_limiter import burst, spent, visitor
from tests.support.fake_claude import CUT, HANG, Status, Text, cite_closest, says
from tests.support.servers import until

pytestmark = pytest.mark.usefixtures("words")


@pytest.mark.parametrize(("failure", "calls"), [(HANG, 3), (CUT, 6), (Status(529), 6)])
def test_three_failures_in_a_row_stop_the_calls(serve, claude, clock, failure, calls):
    server = serve(first_text_timeout_s=0.3 if failure is HANG else 8)
    claude.default = failure
    assert {server.ask().end["reason"] for _ in range(10)} == {"unavailable"}
    assert len(claude.requests) == calls
    assert spent(server.folder, clock.now).cost_microusd >= claude.bill_microusd()


def test_a_rejected_key_stops_them_at_once(serve, claude):
    server = serve(key="wrong")
    assert {server.ask().end["reason"] for _ in range(4)} == {"unavailable"}
    assert len(claude.requests) == 1


def test_bad_requests_and_scattered_failures_do_not(serve, claude):
    server = serve()
    down = Status(429, "rate_limit_error", {"retry-after": "60"})
    claude.will(*[Status(400)] * 5, down, down, cite_closest, down, down)
    assert [server.ask().end["mode"] for _ in range(10)][-1] == "claude"


def test_probes_are_rare_and_cheap_and_end_the_outage(serve, claude, clock):
    server = serve()
    claude.default = CUT
    for _ in range(3):
        server.ask()
    calls, booked = len(claude.requests), spent(server.folder, clock.now).cost_microusd
    for _ in range(12):
        clock.now += 10
        assert server.ask().end["reason"] == "unavailable"
    assert [request["max_tokens"] for request in claude.requests[calls:]] == [1] * 4
    assert 0 < spent(server.folder, clock.now).cost_microusd - booked < 4 * 50
    claude.default = cite_closest
    clock.now += 30
    assert [server.ask().end["mode"] for _ in range(2)] == ["claude"] * 2
    until(lambda: spent(server.folder, clock.now).answers == 5)
    assert spent(server.folder, clock.now).cost_microusd >= claude.bill_microusd()


@pytest.mark.parametrize(("silence", "by"), [(HANG, "meaning"), (says(Text([HANG])), "words")])
def test_a_burst_into_silence_makes_few_calls(serve, claude, clock, request, silence, by):
    request.getfixturevalue(by)
    server = serve(first_text_timeout_s=2)
    claude.default = silence
    assert burst([server], 150, visitor) == {"unavailable": 150}
    assert len(claude.requests) <= 18
    # On a busy machine, a call can time out before the fake has read it.
    until(lambda: len(claude.requests) <= spent(server.folder, clock.now).answers <= 18)
