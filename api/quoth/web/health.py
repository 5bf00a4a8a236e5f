"""What a question would get now, and keeping that true on a site that nobody is asking."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from quoth.answering.claude.breaker import PROBE_EVERY_S
from quoth.answering.claude.calls import Calls, NoAnswer
from quoth.answering.events import Reason
from quoth.errors import StoreDown
from quoth.limits.visitors import OWNER, Visitor
from quoth.web.served import Follower, Served

# A probe that meets silence stays booked, so a long outage gets fewer and fewer.
_LONGEST_REST_S = 600


async def health_of(served: Served) -> dict[str, object]:
    reason, trouble = await _reason(served), served.trouble
    health: dict[str, object] = {
        "status": "stale" if trouble else "ok",
        "mode": "quotes" if reason else "claude",
        "reason": reason,
        "pages": len(served.index.pages),
        "release": served.release,
    }
    return health | {"trouble": trouble} if trouble else health


async def is_quoting(served: Served, visitor: Visitor) -> bool:
    """Health's mode for one visitor. It books nothing and is never slow."""
    return await _reason(served, visitor.caller) is not None


async def _reason(served: Served, caller: str = "") -> Reason | None:
    services = served.services
    if not (model := served.assistant.model):
        return "no_key"
    if services.breaker.is_failing:
        return "unavailable"
    try:
        usual = served.assistant.usual_reservation(model)
        has_room = await services.limiter.has_room(usual, served.settings, caller)
    except StoreDown:
        return "unavailable"
    return None if has_room else "budget"


async def watch_model(
    follower: Follower, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> None:
    """Probes a model that is failing. Health does not, since a GET never spends."""
    rest_s = PROBE_EVERY_S
    while True:
        await sleep(rest_s)
        await _probe(follower.served)
        is_down = follower.served.services.breaker.is_failing
        rest_s = min(2 * rest_s, _LONGEST_REST_S) if is_down else PROBE_EVERY_S


async def _probe(served: Served) -> None:
    """Apart from the loop, which would hold on to a replaced index while it rests."""
    if model := served.assistant.model:
        calls = Calls(model, served.settings, OWNER.caller)
        with suppress(NoAnswer):
            await calls.check_model()
            if model.breaker.has_missed_probe:
                await calls.probe(in_full=True)
