import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from redis import Redis

from quoth.limits.arithmetic import Rate, Totals, utc_day
from quoth.limits.redis_ledger import RedisLedger
from quoth.limits.sqlite_ledger import SqliteLedger

DAYS = ["2027-01-01", "2027-01-02"]
CAPS = Totals(5, 3, 10**12, 10**11)
VISITORS = st.sampled_from("ab")
STEPS = st.one_of(
    st.tuples(st.just("take"), VISITORS, st.floats(1.8e9, 1.8e9 + 30)),
    st.tuples(
        st.just("reserve"),
        VISITORS,
        st.sampled_from(DAYS),
        st.integers(0, 1),
        st.integers(0, 10**12),
    ),
    st.tuples(st.just("settle"), st.floats(0, 1), st.booleans()),
)


def play(ledger, rate, steps):
    results, held = [], []
    for kind, *step in steps:
        if kind == "take":
            results.append(ledger.take(step[0], rate, step[1]))
        elif kind == "reserve":
            visitor, day, answers, cost = step
            results.append(ledger.reserve(day, visitor, Totals(answers, answers, cost, cost), CAPS))
            held += [step] * (not results[-1])
        elif held:
            visitor, day, answers, cost = held.pop(0)
            back = -answers * step[1]
            unused = -int(cost * step[0])
            ledger.settle(day, visitor, Totals(back, back, unused, unused))
        results.append(spent := ledger.spent(DAYS))
        assert all(0 <= day.cost_microusd <= CAPS.cost_microusd for day in spent.values())
        assert all(0 <= day.answers <= CAPS.answers for day in spent.values())
    return results


def test_both_stores_do_the_same_arithmetic(redis, keep):
    admin = keep(Redis.from_url(redis.url))

    @given(st.builds(Rate, st.integers(1, 4), st.floats(0.01, 0.5)), st.lists(STEPS, max_size=40))
    def check(rate, steps):
        admin.flushall()
        with closing(RedisLedger(redis.url)) as shared, closing(SqliteLedger(None)) as local:
            assert play(shared, rate, steps) == play(local, rate, steps)

    check()


def test_a_redis_that_lost_the_day_gets_its_totals_back(redis, keep):
    quiet, busy = keep(RedisLedger(redis.url)), keep(RedisLedger(redis.url))
    caps = Totals(9, 9, 100)
    assert quiet.reserve(DAYS[0], "a", Totals(1, 1, 10), caps) == ""
    assert busy.reserve(DAYS[0], "a", Totals(1, 1, 80), caps) == ""
    keep(Redis.from_url(redis.url)).flushall()
    assert quiet.reserve(DAYS[0], "a", Totals(1, 1, 5), caps) == ""
    assert busy.reserve(DAYS[0], "a", Totals(1, 1, 20), caps) == "daily_budget_usd"


def test_idle_visitors_are_deleted_from_sqlite(tmp_path, keep, clock):
    ledger = keep(SqliteLedger(tmp_path / "ledger"))
    ledger.take("idle", Rate(2, 0.1), clock.now)
    ledger.reserve(utc_day(clock.now), "idle", Totals(1, 1, 5), CAPS)
    ledger.take("active", Rate(2, 0.1), clock.now + 86400)
    ledger.sweep(clock.now + 86400)
    dump = "\n".join(keep(sqlite3.connect(tmp_path / "ledger")).iterdump())
    assert "active" in dump and "idle" not in dump
    assert ledger.spent([utc_day(clock.now)]) == {utc_day(clock.now): Totals(1, 0, 5)}


@pytest.mark.usefixtures("clear_of_midnight")
def test_every_key_in_redis_expires(redis, keep, clock):
    ledger, admin = keep(RedisLedger(redis.url)), keep(Redis.from_url(redis.url))
    ledger.take("visitor", Rate(2, 0.1), clock.now)
    ledger.reserve(DAYS[0], "visitor", Totals(1, 1, 5), CAPS)
    lifetimes = sorted(admin.ttl(key) for key in admin.keys())  # noqa: SIM118
    day_s = -time.time() % 86400 + 1000
    assert lifetimes == pytest.approx([11, day_s, 400 * 86400], abs=10)
