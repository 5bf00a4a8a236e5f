"""Health shows a failure that lasts, whatever its status, and not one visitor's bad requests."""

import asyncio

import pytest

from quoth.web.health import watch_model
from tests.checking.test_server import faults
from tests.limits.test_limiter import spent, visitor
from tests.support.fake_claude import CUT, Status, cite_closest, says
from tests.support.servers import ThreadServer, until

pytestmark = pytest.mark.usefixtures("words")


def reason(server):
    return server.http.get("/ask/health").json()["reason"]


def refusing(is_bad):
    return lambda request: Status(400) if is_bad(request) else cite_closest(request)


@pytest.mark.parametrize(
    "failure",
    [
        *map(Status, (400, 404, 413, 422, 451)),
        says(" \n"),
        refusing(lambda request: "output_config" in request),
    ],
)
def test_a_lasting_failure_shows_in_health_and_check(serve, claude, clock, failure):
    server = serve()
    claude.default = failure
    assert [server.ask().end["reason"] for _ in range(3)] == ["unavailable"] * 3
    assert reason(server) == "unavailable"
    assert [name for name, _ in faults(server.url)] == ["claude"]
    claude.default = cite_closest
    clock.now += 30
    assert (server.ask().end["mode"], reason(server)) == ("claude", None)


def test_one_visitors_bad_requests_switch_nothing_off(serve, claude, clock):
    server = serve()
    claude.default = refusing(lambda request: "poison" in str(request["messages"]))
    for _ in range(9):
        assert server.ask("Which port, poison?").end["reason"] == "unavailable"
        assert reason(server) is None
    assert server.ask(headers=visitor(1)).end["mode"] == "claude"
    until(lambda: 0 <= spent(server.folder, clock.now).cost_microusd - claude.bill_microusd() <= 4)


def test_a_failure_that_spares_the_control_shows_once_three_callers_meet_it(serve, claude):
    server = serve()
    claude.default = refusing(lambda request: "search_result" in str(request["messages"]))
    for number in range(3):
        assert reason(server) is None
        server.ask(headers=visitor(number))
    assert reason(server) == "unavailable"


def test_an_outage_that_turns_into_400s_still_shows(serve, claude, clock):
    server = serve()
    claude.default = CUT
    for _ in range(3):
        server.ask()
    claude.default = Status(400)
    clock.now += 30
    assert (server.ask().end["reason"], reason(server)) == ("unavailable", "unavailable")


def test_health_recovers_from_400s_with_no_visitor(prepare, keep, claude, clock, monkeypatch):
    monkeypatch.setattr(
        "quoth.web.app.watch_model", lambda each: watch_model(each, lambda _: asyncio.sleep(0.05))
    )
    server = keep(ThreadServer(prepare(), clock))
    claude.default = Status(400)
    for _ in range(3):
        server.ask()
    until(lambda: len(claude.requests) > 6)
    assert reason(server) == "unavailable"
    claude.default = cite_closest
    until(lambda: reason(server) is None)
