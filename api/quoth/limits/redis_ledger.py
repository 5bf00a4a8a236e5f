"""The ledger for several machines. A property test holds these scripts to `arithmetic`."""

import secrets
from dataclasses import astuple
from typing import Any, NamedTuple

from quoth.limits.arithmetic import Rate, Totals
from quoth.storage import connect_redis

PREFIX = "quoth:ledger:1:"  # The number is the format's version.
_KEEP_DAY_S = 400 * 86400
_PAST_MIDNIGHT_S = 1000  # Longer than any answer may take.

_TAKE = """
local burst, per_second, now = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local bucket = redis.call('HMGET', KEYS[1], 'tokens', 'updated_at')
local updated_at = tonumber(bucket[2]) or now
now = math.max(now, updated_at)
local tokens = math.min(burst, (tonumber(bucket[1]) or burst) + (now - updated_at) * per_second)
local function exact(number) return string.format('%.17g', number) end
if tokens < 1 then return exact((1 - tokens) / per_second) end
redis.call('HSET', KEYS[1], 'tokens', exact(tokens - 1), 'updated_at', exact(now))
redis.call('EXPIRE', KEYS[1], math.ceil((burst - tokens + 1) / per_second) + 1)
return '0'
"""

# A day's `birth` changes when Redis has lost it, say by restarting with nothing on disk. Each
# server then puts back the totals that it last saw, so that the day does not start afresh.
_ADD = f"""
local day, visitor = KEYS[1], KEYS[2]
redis.call('HSETNX', day, 'birth', ARGV[1])
local found = redis.call('HMGET', day, 'birth', 'answers', 'cost_microusd')
local answers, cost = tonumber(found[2]) or 0, tonumber(found[3]) or 0
if found[1] ~= ARGV[2] then
    answers, cost = math.max(answers, tonumber(ARGV[3])), math.max(cost, tonumber(ARGV[4]))
end
local more, more_own, more_cost = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local mine = redis.call('HMGET', visitor, 'answers', 'cost_microusd')
local own, own_cost = tonumber(mine[1]) or 0, tonumber(mine[2]) or 0
local passed = ''
if ARGV[9] then
    if more ~= 0 and answers + more > tonumber(ARGV[9]) then passed = 'daily_answers'
    elseif more ~= 0 and own + more_own > tonumber(ARGV[10]) then passed = 'visitor_per_day'
    elseif cost + more_cost > tonumber(ARGV[11]) then passed = 'daily_budget_usd'
    elseif own_cost > tonumber(ARGV[12]) then passed = 'visitor_per_day' end
end
if passed == '' then
    answers, cost = math.max(0, answers + more), math.max(0, cost + more_cost)
    own, own_cost = math.max(0, own + more_own), math.max(0, own_cost + tonumber(ARGV[8]))
    redis.call('HSET', visitor, 'answers', own, 'cost_microusd', own_cost)
    if not mine[1] then
        redis.call('EXPIRE', visitor, 86400 - redis.call('TIME')[1] % 86400 + {_PAST_MIDNIGHT_S})
    end
end
redis.call('HSET', day, 'answers', answers, 'cost_microusd', cost)
redis.call('EXPIRE', day, {_KEEP_DAY_S})
return {{passed, found[1], answers, cost}}
"""


class _Seen(NamedTuple):
    birth: str = ""
    answers: int = 0
    cost_microusd: int = 0


class RedisLedger:
    def __init__(self, url: str) -> None:
        self._redis: Any = connect_redis(url)
        self._take = self._redis.register_script(_TAKE)
        self._add = self._redis.register_script(_ADD)
        self._seen: dict[str, _Seen] = {}

    def take(self, key: str, rate: Rate, now: float) -> float:
        return float(self._take([f"{PREFIX}bucket:{key}"], [rate.burst, rate.per_second, now]))

    def reserve(self, day: str, visitor: str, wanted: Totals, caps: Totals) -> str:
        return self._change(day, visitor, [*astuple(wanted), *astuple(caps)])

    def settle(self, day: str, visitor: str, change: Totals) -> None:
        self._change(day, visitor, [*astuple(change)])

    def spent(self, days: list[str]) -> dict[str, Totals]:
        pipeline = self._redis.pipeline(transaction=False)
        for day in days:
            pipeline.hmget(f"{PREFIX}day:{day}", "answers", "cost_microusd")
        return {
            day: Totals(int(answers or 0), 0, int(cost_microusd or 0))
            for day, (answers, cost_microusd) in zip(days, pipeline.execute(), strict=True)
        }

    def sweep(self, now: float) -> None:
        """Keys expire by themselves, so this only shows whether Redis is there."""
        self._redis.ping()

    def close(self) -> None:
        self._redis.close()

    def _change(self, day: str, visitor: str, amounts: list[int]) -> str:
        keys = [f"{PREFIX}day:{day}", f"{PREFIX}visitor:{day}:{visitor}"]
        seen = self._seen.get(day, _Seen())
        passed, *totals = self._add(keys, [secrets.token_hex(8), *seen, *amounts])
        self._seen[day] = _Seen(*totals)
        return str(passed)
