import asyncio

import pytest

from quoth.web import app
from quoth.web.health import watch_model
from tests.support.fake_claude import Status
from tests.support.servers import until

pytestmark = pytest.mark.usefixtures("words")


def state(server):
    health = server.http.get("/ask/health").json()
    assert health.keys() == {"status", "mode", "reason", "pages", "release"}
    return health["mode"], health["reason"]


def test_no_key(serve):
    assert state(serve(key=None)) == ("quotes", "no_key")


def test_a_spent_cap_shows_until_midnight(serve, clock, store):
    server = serve(daily_answers=1, **store)
    assert state(server) == ("claude", None)
    server.ask()
    until(lambda: state(server) == ("quotes", "budget"))
    clock.now += 86400
    until(lambda: state(server) == ("claude", None))


def test_a_budget_too_small_for_one_answer(serve):
    server = serve(daily_budget_usd=0.001)
    until(lambda: state(server) == ("quotes", "budget"))
    assert server.ask().end["reason"] == "budget"


def test_a_ledger_that_is_down(serve, redis):
    server = serve(redis_url=redis.url, secret="s" * 32)
    redis.close()
    until(lambda: state(server) == ("quotes", "unavailable"))
    redis.start()
    until(lambda: state(server) == ("claude", None))


def test_a_rejected_key_shows_and_clears_with_no_visitor(serve, claude, clock, monkeypatch):
    monkeypatch.setattr(app, "watch_model", lambda f: watch_model(f, lambda s: asyncio.sleep(0.02)))
    server = serve()
    claude.will(Status(401, "authentication_error"))
    server.ask()
    assert state(server) == ("quotes", "unavailable")
    clock.now += 60
    until(lambda: state(server) == ("claude", None))
    assert [request["max_tokens"] for request in claude.requests[1:]] == [1]
