"""The limits as a visitor and the bill see them, on both stores."""

import asyncio
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import aiohttp
import pytest

from quoth.home import Home
from quoth.limits.arithmetic import Totals, utc_day
from quoth.limits.limiter import open_ledger
from quoth.settings import Settings
from tests.support.fake_claude import CUT, HANG, Late, Status, Text, ToolUse, event, says, steps
from tests.support.servers import (
    Events,
    ProcessServer,
    ThreadServer,
    free_port,
    read_until,
    until,
)
from tests.support.sites import write


def spent(folder, now):
    with closing(open_ledger(Home.open(folder))) as ledger:
        return ledger.spent([utc_day(now)])[utc_day(now)]


def visitor(number):
    return {"X-Forwarded-For": f"198.51.{number // 250}.{number % 250}"}


def burst(servers, count, headers=lambda number: {}, leaves=lambda number: False):
    """Ask all at once. Returns each outcome: a status, a mode, a reason, or "left"."""

    async def ask(session, number):
        url = f"{servers[number % len(servers)].url}/ask/stream"
        body = {"question": "What is the default port?"}
        async with session.post(url, json=body, headers=headers(number)) as response:
            if response.status != 200:
                return response.status
            if leaves(number):
                await response.content.readuntil(b"event: text")
                response.close()
                return "left"
            end = Events(await response.text()).end
            return end.get("reason") or end.get("mode") or "error"

    async def ask_all():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            return await asyncio.gather(*(ask(session, number) for number in range(count)))

    return Counter(asyncio.run(ask_all()))


def test_an_empty_bucket_is_a_429_that_uses_none_of_the_day(serve, store, claude, clock):
    server = serve(visitor_burst=2, **store)
    assert [server.post().status_code for _ in range(2)] == [200, 200]
    refused = server.post()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
    assert refused.json().keys() == {"code", "message"}
    assert len(claude.requests) == spent(server.folder, clock.now).answers == 2
    assert server.post(headers=visitor(1)).status_code == 200
    clock.now += 10
    assert [server.post().status_code for _ in range(2)] == [200, 429]


def test_quotes_use_the_bucket_too(serve):
    server = serve(key=None, visitor_burst=1)
    assert [server.post().status_code for _ in range(2)] == [200, 429]


def test_one_visitors_day_ends_in_quotes_for_them_alone(serve, store):
    server = serve(visitor_per_day=1, **store)
    assert [server.ask().end["reason"] for _ in range(2)] == [None, "budget"]
    assert server.ask(headers=visitor(1)).end["mode"] == "claude"


def test_one_visitor_cannot_take_the_whole_budget(serve, store, claude, clock):
    server = serve(price_in=1, price_out=1, **store)
    claude.default, costly = says("Yes.", output_tokens=100_000), "\x01" * 7999 + "a"
    reasons = [server.ask(costly, selection=costly).end["reason"] for _ in range(5)]
    assert reasons[-1] == "budget"
    assert 500_000 < spent(server.folder, clock.now).cost_microusd < 650_000
    claude.will(says("Yes."))
    assert server.ask(headers=visitor(1)).end["mode"] == "claude"


@pytest.mark.parametrize("cap", ["daily_answers", "daily_budget_usd"])
def test_a_spent_cap_gives_quotes_and_one_warning(serve, claude, caplog, cap):
    server = serve(**{cap: 0})
    answers = [server.ask() for _ in range(3)]
    assert {(a.end["mode"], a.end["reason"], a.end["grounded"]) for a in answers} == {
        ("quotes", "budget", True)
    }
    assert (claude.requests, caplog.text.count(f"{cap} = 0")) == ([], 1)


def test_settling_leaves_what_was_billed(serve, store, claude, clock):
    server = serve(**store)
    claude.will(Status(529), says(ToolUse("logs"), stop="tool_use"))
    assert server.ask().end["mode"] == "claude"
    until(lambda: 0 <= spent(server.folder, clock.now).cost_microusd - claude.bill_microusd() <= 2)
    assert (len(claude.requests), spent(server.folder, clock.now).answers) == (3, 1)


def test_regional_inference_costs_a_tenth_more(serve, claude, clock):
    server = serve(price_in=100, price_out=100)
    claude.will(says("Yes.", geo="us"))
    assert server.ask().end["mode"] == "claude"
    bill = round(claude.bill_microusd(110, 110))
    until(lambda: spent(server.folder, clock.now).cost_microusd == bill)


def test_a_visitor_who_leaves_before_the_first_byte_books_only_the_bill(serve, claude, clock):
    server, gate = serve(), threading.Event()
    claude.will(Late(gate, says(Text(["Too ", 0.05, "late."]))))
    with server.stream() as response:
        chunks = response.iter_text()
        read_until(chunks, "sources")
        until(lambda: claude.requests)
    server.http.get("/ask/health")  # By its reply, the server has seen the visitor go.
    gate.set()
    until(lambda: 0 <= spent(server.folder, clock.now).cost_microusd - claude.bill_microusd() <= 1)


def test_questions_wait_for_reservations_to_settle(serve, store, claude, clock):
    server = serve(daily_budget_usd=0.03, **store)  # Room for eleven reservations.
    claude.default = says(Text([0.1, "Yes."]))
    assert burst([server], 40, visitor) == {"claude": 40}


def test_an_office_behind_one_address_is_answered_and_a_flood_is_not(serve):
    server = serve(visitor_burst=Settings().visitor_burst, model="claude-sonnet-5-5")
    assert burst([server], 30) == {"claude": 30}
    assert burst([server], 100)[429] == 90


def test_calls_that_were_never_taken_up_cost_nothing(serve, claude, clock, keep):
    server = serve()
    claude.will(Status(500), Status(500))
    assert server.ask().end["reason"] == "unavailable"
    write(
        server.folder,
        {".env": f"ANTHROPIC_API_KEY=k\nANTHROPIC_BASE_URL=http://127.0.0.1:{free_port()}"},
    )
    assert keep(ThreadServer(server.folder, clock)).ask().end["reason"] == "unavailable"
    until(lambda: spent(server.folder, clock.now) == Totals())


def test_an_error_before_any_block_costs_only_its_input(serve, claude, clock):
    server = serve()
    overloaded = event("error", error={"type": "overloaded_error"})
    claude.default = lambda request: [steps(request)[0], overloaded]
    assert server.ask().end["reason"] == "unavailable"
    until(lambda: 0 <= spent(server.folder, clock.now).cost_microusd - claude.bill_microusd() <= 2)


def test_each_call_that_may_have_been_billed_stays_spent(serve, claude, clock):
    server = serve()
    claude.will(CUT, CUT)
    assert server.ask().end["reason"] == "unavailable"
    assert len(claude.billed) == 2
    assert spent(server.folder, clock.now).cost_microusd >= claude.bill_microusd()


def test_an_answer_across_midnight_settles_on_the_day_it_began(serve, store, claude, clock):
    clock.now = before = 1_800_057_599.0
    server, gate = serve(daily_answers=1, **store), threading.Event()
    claude.will(says(Text(["Soon", gate, "."])))
    with server.stream() as response:
        chunks = response.iter_text()
        read_until(chunks, "Soon")
        assert server.ask().end["reason"] == "budget"
        clock.now += 2
        gate.set()
        read_until(chunks, "event: done")
    until(lambda: spent(server.folder, before).cost_microusd - claude.bill_microusd() <= 1)
    assert spent(server.folder, clock.now) == Totals()
    assert [server.ask().end["reason"] for _ in range(2)] == [None, "budget"]


@pytest.mark.usefixtures("clear_of_midnight")
def test_caps_hold_across_processes_disconnects_retries_and_kill_9(prepare, store, claude, keep):
    folder = prepare(visitor_burst=20, visitor_per_minute=0.01, max_tokens=1000, **store)

    def start(workers=(1, 1, 1), **caps):
        env = {f"QUOTH_{name.upper()}": str(value) for name, value in caps.items()}
        return [keep(ProcessServer(folder, "--workers", n, env=env)) for n in workers]

    # Redis cannot tell one server's workers from other processes.
    servers = start((1, 1, 1) if store else (2, 1), daily_answers=50)
    assert burst(servers, 300) == {"claude": 20, 429: 280}
    assert burst(servers, 300, visitor) == {"claude": 30, "budget": 270}
    assert len(claude.requests) == 50
    for server in servers:
        server.close()

    servers = start(daily_budget_usd=0.08)
    claude.will(*[says(Text(["Writing", HANG]), output_tokens=1000)] * 9)
    body = b'{"question": "port"}'
    head = b"POST /ask/stream HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    for n in range(9):
        rest = b"X-Forwarded-For: 203.0.113.%d\r\nContent-Length: %d\r\n\r\n" % (n, len(body))
        keep(servers[n % 3].raw(head + rest + body))
    until(lambda: claude.open_streams == 9)
    for server in servers:
        server.close()
    assert spent(folder, time.time()).cost_microusd >= claude.bill_microusd()

    servers = start(daily_budget_usd=0.08)
    claude.default = says(Text(["Long", 0.2, "."]), output_tokens=1000)
    claude.will(*[Status(529), CUT, says(Text(["Half", CUT]), output_tokens=1000)] * 8)
    outcomes = Counter()
    for _ in range(3):
        outcomes += burst(servers, 200, visitor, leaves=lambda number: number % 3 == 0)
    assert outcomes["claude"] and outcomes["budget"]
    assert 50_000 < claude.bill_microusd() <= spent(folder, time.time()).cost_microusd <= 80_000


@pytest.mark.parametrize("fault", ["down", "hung"])
def test_without_redis_visitors_are_limited_and_quoted_until_it_returns(
    serve, redis, claude, caplog, clock, fault
):
    server = serve(redis_url=redis.url, secret="s" * 32, visitor_burst=3)
    assert server.ask(headers=visitor(1)).end["mode"] == "claude"
    redis.close() if fault == "down" else redis.process.send_signal(signal.SIGSTOP)
    assert burst([server], 10) == {"unavailable": 3, 429: 7}
    assert (len(claude.requests), caplog.text.count("Redis is unavailable")) == (1, 1)
    redis.start() if fault == "down" else redis.process.send_signal(signal.SIGCONT)
    numbers = iter(range(2, 5000))
    until(lambda: server.ask(headers=visitor(next(numbers))).end["mode"] == "claude")
    assert spent(server.folder, clock.now).answers == 2


def test_a_locked_ledger_means_quotes_and_still_a_limit(serve, claude, keep):
    server = serve(visitor_burst=2)
    server.ask(headers=visitor(1))
    lock = keep(sqlite3.connect(server.folder / ".quoth/ledger.sqlite"))
    lock.execute("BEGIN IMMEDIATE")
    assert burst([server], 6) == {"unavailable": 2, 429: 4}
    assert len(claude.requests) == 1
    lock.rollback()
    numbers = iter(range(2, 5000))
    until(lambda: server.ask(headers=visitor(next(numbers))).end["mode"] == "claude")


def test_a_full_disk_means_quotes(prepare, claude, keep):
    psutil = pytest.importorskip("psutil")
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("only Linux can limit another process's files")
    server = keep(ProcessServer(prepare()))
    assert server.ask().end["mode"] == "claude"
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
    assert [server.ask().end["reason"] for _ in range(3)] == ["unavailable"] * 3
    assert len(claude.requests) == 1
