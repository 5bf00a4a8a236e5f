"""One answer's calls to the model: each reserved first, and settled however it ends."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import anyio
from msgspec import json

from quoth.answering.claude.breaker import Breaker
from quoth.answering.claude.prompt import bare_request
from quoth.answering.claude.reply import CallFailed, Deadline, Json, Reply
from quoth.answering.events import Reason
from quoth.errors import StoreDown
from quoth.limits.arithmetic import HIDDEN_PROMPT_TOKENS, Price, cost_microusd, most_microusd
from quoth.limits.limiter import Limiter, OverCap, Reservation
from quoth.limits.visitors import OWNER
from quoth.settings import Settings
from quoth.terminal import Warnings

if TYPE_CHECKING:
    from quoth.answering.claude.client import Claude

# Text that follows closely on other text waits for the next beat, and goes on as one piece. Each
# piece is drawn, signed and sent, and 25 a second already look smooth.
_BEAT_S = 0.04
_TIMER_SLACK_S = 0.002  # A timer may ring just before its beat.
# Only a finished call says what it cost, so one whose visitor saw none of it gets time to finish.
_FOLLOW_S = 10
_PROBE_HIDDEN_TOKENS = 200  # A probe has no tools and no citations for the API to explain.
_KEY_REJECTED = ("401", "402", "403")
_GREETING = {"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]}


class NoAnswer(Exception):
    """The model gave no text in its last round, so quotes can still take its place."""

    def __init__(self, reason: Reason, *, refused: bool = False) -> None:
        self.reason = reason
        self.refused = refused


@dataclass(frozen=True)
class Model:
    claude: "Claude"
    breaker: Breaker
    prices: tuple[Price, ...]
    limiter: Limiter
    warnings: Warnings


class Calls:
    def __init__(self, model: Model, settings: Settings, visitor: str) -> None:
        self.cost_microusd = 0
        self.limit = ""  # The setting whose cap refused a call.
        self._model = model
        self._settings = settings
        self._visitor = visitor
        self._counted = False  # As one of the day's answers.
        self._may_load = visitor == OWNER.caller  # No visitor is kept waiting.

    def deadline(self) -> Deadline:
        return Deadline.start(self._settings, may_load=self._may_load)

    async def check_model(self) -> None:
        """Raises NoAnswer while the breaker is tripped, unless a probe is due and gets a reply."""
        breaker = self._model.breaker
        if not breaker.is_tripped:
            return
        if not breaker.claim_probe():
            raise NoAnswer("unavailable")
        await self.probe()

    async def probe(self, *, in_full: bool = False, answers: int = 0) -> None:
        """Say "Hi", which no visitor can spoil. Raises NoAnswer unless the model replies.

        Whole questions would spend a long outage's day, so it asks for one token. `in_full` asks
        for a whole reply, which also shows a `max_tokens` that is refused or leaves no text.
        """
        model, breaker, reply = self._model, self._model.breaker, Reply()
        max_tokens = self._settings.max_tokens if in_full else 1
        body = json.encode(bare_request(self._settings) | _GREETING | {"max_tokens": max_tokens})
        tokens = len(body) + _PROBE_HIDDEN_TOKENS
        most = most_microusd(tokens, max_tokens, model.prices, caching=False)
        reservation = await self._reserve(answers, most)
        try:
            await model.claude.call(body, reply, self.deadline(), breaker.heard)
        except CallFailed as failure:
            self.failed(failure)
            if failure.blames_request:
                # Some servers refuse so small a call, so real questions get their turn again.
                breaker.probed()
                breaker.missed_probe()
            raise NoAnswer("unavailable") from None
        finally:
            self._settle(reservation, reply, max_tokens)
        breaker.probed()
        if in_full and reply.has_text:
            breaker.has_missed_probe = False
        elif in_full:
            breaker.missed_probe()

    async def missed(self) -> None:
        """Note a request that was turned down or got no text. After a few, find out whose fault."""
        if self._model.breaker.missed(self._visitor):
            with suppress(NoAnswer):
                # It counts as an answer, or bad requests would be a way round the visitor's limits.
                await self.probe(in_full=True, answers=1)

    async def stream(
        self, body: bytes, reply: Reply, deadline: Deadline, *, unseen_tokens: int, caching: bool
    ) -> AsyncGenerator[str | Json]:
        """Raises NoAnswer or CallFailed. `unseen_tokens` are billed, but are not in the body."""
        model, max_tokens = self._model, self._settings.max_tokens
        tokens = len(body) + HIDDEN_PROMPT_TOKENS + unseen_tokens
        most = most_microusd(tokens, max_tokens, model.prices, caching=caching)
        with deadline.paused():
            reservation = await self._reserve(0 if self._counted else 1, most)
        call, follow_s = None, _FOLLOW_S
        try:
            await self._enter(reply, deadline)
            # A task of its own, since aiohttp drops what is unread when a connection breaks.
            call = asyncio.create_task(
                model.claude.call(body, reply, deadline, model.breaker.heard)
            )
            call.add_done_callback(lambda _: reply.has_news.set())
            while reply.pieces or not call.done():
                await reply.has_news.wait()
                reply.has_news.clear()
                pieces, reply.pieces = reply.pieces, []
                for piece in pieces:
                    follow_s = 0
                    yield piece
                if not call.done():
                    await _next_beat()
        except (asyncio.CancelledError, GeneratorExit):
            if call:
                await self._follow(call, follow_s)
            raise
        finally:
            model.breaker.leave(reply)
            self._settle(reservation, reply, max_tokens)
            self._counted = self._counted or reply.may_be_billed
        call.result()
        model.breaker.succeeded(has_text=reply.has_text)
        model.warnings.clear("breaker", "Claude replies again.")

    def failed(self, failure: CallFailed) -> None:
        """Note a failure that will not be tried again."""
        message = f"Claude failed: {failure} Visitors get quotes while it does."
        self._model.warnings.warn(f"claude {failure.kind}", message)
        breaker = self._model.breaker
        if not failure.blames_request:
            breaker.failed(for_good=failure.kind in _KEY_REJECTED)
        if breaker.is_tripped:
            self._model.warnings.warn("breaker", "Questions skip Claude until it replies again.")
        if failure.kind == "timeout" and not (self._settings.is_claude or self._may_load):
            self._model.claude.keep_loading(self._wait_for_load)

    async def _wait_for_load(self) -> None:
        """A local server gives up loading a model when its caller hangs up, so this one stays."""
        with suppress(NoAnswer):
            await Calls(self._model, self._settings, OWNER.caller).probe()

    async def _enter(self, reply: Reply, deadline: Deadline) -> None:
        with deadline.paused(), anyio.move_on_after(deadline.first_text_s):
            if await self._model.breaker.enter(reply):
                return
        raise NoAnswer("unavailable")

    async def _follow(self, call: asyncio.Task[None], follow_s: float) -> None:
        """End a call whose visitor has left."""
        # A disconnect cancels this task, and with it any unshielded await.
        with anyio.CancelScope(shield=True), suppress(TimeoutError):
            try:
                await asyncio.wait_for(call, follow_s)
            except CallFailed as failure:
                self.failed(failure)

    async def _reserve(self, answers: int, most: int) -> Reservation:
        limiter = self._model.limiter
        try:
            return await limiter.reserve(self._visitor, answers, most, self._settings)
        except StoreDown:
            raise NoAnswer("unavailable") from None
        except OverCap as cap:
            self.limit = cap.setting
            raise NoAnswer("budget") from None

    def _settle(self, reservation: Reservation, reply: Reply, max_tokens: int) -> None:
        if not reply.may_be_billed:
            self._model.limiter.release(reservation)
            return
        usage = reply.usage(max_tokens)
        cost = cost_microusd(usage, self._model.prices) if usage else reservation.cost_microusd
        self._model.limiter.settle(reservation, cost)
        self.cost_microusd += cost


async def _next_beat() -> None:
    """All answers keep one beat, since waking for each in turn costs more than its work."""
    now = asyncio.get_running_loop().time()
    await asyncio.sleep(_BEAT_S - (now + _TIMER_SLACK_S) % _BEAT_S + _TIMER_SLACK_S)
