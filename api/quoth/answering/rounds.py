"""The model's answer: up to three rounds, each attempt reserved against the budget first."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass

import orjson

from quoth.answering.claude import CallFailed, Claude, Deadline, Json, Reply
from quoth.answering.events import Citation, Event, Reason, Status, Text
from quoth.answering.markers import MarkerReader, closest_sentence
from quoth.answering.prompt import MOST_SEARCHES, SEARCH_TOOL, Prompt, Search
from quoth.errors import StoreDown
from quoth.limits.arithmetic import Price, cost_microusd, most_microusd
from quoth.limits.limiter import Limiter, Reservation
from quoth.terminal import Warnings

_RETRY_PAUSE_S = 0.3
_LONGEST_PAUSE_S = 2
_LONGEST_QUERY = 300
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "pause_turn", "tool_use")
_ALL_THOUGHT = (
    "Claude used all of max_tokens before it wrote anything, so the visitor got quotes. "
    "Raise max_tokens, or lower effort."
)


class NoAnswer(Exception):
    """The model gave no text in its last round, so quotes can still take its place."""

    def __init__(self, reason: Reason, *, refused: bool = False) -> None:
        self.reason = reason
        self.refused = refused


@dataclass(frozen=True)
class Model:
    claude: Claude
    prices: tuple[Price, ...]
    limiter: Limiter
    warnings: Warnings


class Rounds:
    def __init__(self, model: Model, prompt: Prompt, visitor: str) -> None:
        self.cost_microusd = 0
        self.truncated = False
        self._model = model
        self._prompt = prompt
        self._visitor = visitor
        self._counted = False
        self._replayed_tokens = 0
        self._reply = Reply()
        self._wrote = False  # In this round.
        self._lead = ""  # Blank text, held until it is known to open something.
        self._recent = ""
        prompt.citer.shown = list(prompt.sent)

    async def events(self) -> AsyncGenerator[Event]:
        """Raises NoAnswer, or CallFailed if the answer broke off."""
        settings, now = self._prompt.settings, asyncio.get_running_loop().time
        waits = (settings.first_text_timeout_s, settings.stall_timeout_s)
        deadline = Deadline(now() + waits[0], now() + settings.answer_timeout_s, *waits)
        may_retry = True
        while True:
            try:
                async with aclosing(self._attempt(deadline)) as events:
                    async for event in events:
                        yield event
            except CallFailed as failure:
                message = f"Claude failed: {failure} Visitors get quotes while it does."
                self._model.warnings.warn(f"claude {failure.kind}", message)
                if self._wrote:
                    raise
                pause_s = failure.retry_after_s
                if not may_retry or pause_s is None or pause_s > _LONGEST_PAUSE_S:
                    raise NoAnswer("unavailable") from None
                if now() + pause_s + 1 > min(deadline.silence, deadline.end):
                    raise NoAnswer("unavailable") from None
                may_retry = False
                await asyncio.sleep(max(pause_s, _RETRY_PAUSE_S))
                continue
            searched = list(self._search())
            if not searched:
                break
            for event in searched:
                yield event
            self._lead = "\n\n" if self._wrote or self._lead else ""
            self._wrote = False
            deadline.silence = now() + settings.first_text_timeout_s

        refused = self._reply.stop_reason == "refusal"
        if not self._wrote:
            if self._reply.stop_reason == "max_tokens":
                self._model.warnings.warn("claude max_tokens", _ALL_THOUGHT)
            raise NoAnswer("unavailable", refused=refused)
        if refused:
            raise CallFailed("refused", "the model declined")
        self.truncated = self._reply.stop_reason in _CUT_SHORT

    async def _attempt(self, deadline: Deadline) -> AsyncGenerator[Event]:
        prompt, body = self._prompt, self._prompt.encode()
        reservation = await self._reserve(len(body))
        reply = self._reply = Reply()
        markers = None if prompt.cites_natively else MarkerReader(len(prompt.sent))
        try:
            async with aclosing(self._model.claude.stream(body, reply, deadline)) as pieces:
                async for piece in pieces:
                    parts = markers.feed(piece) if markers and isinstance(piece, str) else (piece,)
                    for part in parts:
                        if event := self._event(part):
                            yield event
            for part in markers.feed("", final=True) if markers else ():
                if event := self._event(part):
                    yield event
        finally:
            self._settle(reservation, reply)

    def _event(self, piece: str | int | Json) -> Text | Citation | None:
        if isinstance(piece, str):
            if not self._wrote:
                self._lead += piece
                if piece.isspace():
                    return None
                piece, self._lead, self._wrote = self._lead, "", True
            self._recent = self._recent[-300:] + piece
            return Text(piece)
        if not self._wrote:
            return None
        return self._cite_number(piece) if isinstance(piece, int) else self._cite_blocks(piece)

    def _cite_number(self, number: int) -> Citation:
        passage_id = self._prompt.sent[number - 1]
        claim = re.split(r"(?<=[.!?])\s|\n", self._recent.strip())[-1]
        at = closest_sentence(self._prompt.index, passage_id, claim)
        return self._prompt.citer.cite(passage_id, at, at)

    def _cite_blocks(self, citation: Json) -> Citation | None:
        """None for a citation of something that was never sent."""
        citer = self._prompt.citer
        match citation:
            case {
                "type": "search_result_location",
                "search_result_index": int(result),
                "start_block_index": int(start),
                "end_block_index": int(end),
            } if 0 <= result < len(citer.shown) and start >= 0:
                passage_id = citer.shown[result]
                cited = self._prompt.index.passage(passage_id).citable[start : max(end, start + 1)]
                return citer.cite(passage_id, cited[0], cited[-1]) if cited else None
        return None

    async def _reserve(self, request_bytes: int) -> Reservation:
        prompt, model = self._prompt, self._model
        # Replayed thinking is billed at its full length, though only its signature is sent.
        size = request_bytes + self._replayed_tokens
        most = most_microusd(size, prompt.settings.max_tokens, model.prices, caching=prompt.caches)
        try:
            answers = 0 if self._counted else 1
            reservation = await model.limiter.reserve(self._visitor, answers, most, prompt.settings)
        except StoreDown:
            raise NoAnswer("unavailable") from None
        if reservation is None:
            raise NoAnswer("budget")
        return reservation

    def _settle(self, reservation: Reservation, reply: Reply) -> None:
        if reply.declined:
            self._model.limiter.release(reservation)
            return
        usage = reply.usage(self._prompt.settings.max_tokens)
        cost = cost_microusd(usage, self._model.prices) if usage else None
        if cost is not None:
            self._model.limiter.settle(reservation, cost)
        self.cost_microusd += reservation.totals.cost_microusd if cost is None else cost
        self._counted = True

    def _search(self) -> Iterator[Event]:
        """Run the searches that the round ended with, if it did and may."""
        prompt, reply, index = self._prompt, self._reply, self._prompt.index
        calls = [block for block in reply.blocks if block["type"] == "tool_use"]
        may_search = prompt.has_tool and len(prompt.searches) < MOST_SEARCHES
        if reply.stop_reason != "tool_use" or not calls or not may_search:
            return
        results = {}
        for call in calls:
            query = _read_query(call)
            yield Status("searching", query)
            ranked = index.search(index.query(query))
            new = [at for at in ranked if at not in prompt.citer.shown]
            tokens = prompt.settings.context_tokens // (2 * len(calls))
            results[call["id"]] = index.worth_sending(new, tokens)
            prompt.citer.shown += results[call["id"]]
            if ranked:
                yield prompt.citer.sources(ranked)
        # The API writes blank text blocks, but does not accept them.
        blocks = [b for b in reply.blocks if b["type"] != "text" or b["text"].strip()]
        prompt.searches.append(Search(blocks, results))
        self._replayed_tokens += reply.final_output or prompt.settings.max_tokens


def _read_query(call: Json) -> str:
    """Complete the call's input from its streamed JSON, and return what it asks for."""
    try:
        arguments = orjson.loads(call.pop("partial_json", ""))
    except orjson.JSONDecodeError:
        arguments = None
    if isinstance(arguments, dict):
        call["input"] = arguments
    query = call["input"].get("query") if call["name"] == SEARCH_TOOL["name"] else None
    return query[:_LONGEST_QUERY] if isinstance(query, str) else ""
