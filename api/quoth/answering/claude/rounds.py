"""The model's answer: up to three rounds, with a tool used between each two."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from itertools import chain, groupby

from quoth.answering.claude.calls import Calls, Model, NoAnswer
from quoth.answering.claude.claims import CiteTagReader, Claim, MarkerReader, closest_line
from quoth.answering.claude.extracts import Extract, Line
from quoth.answering.claude.lookups import look_up
from quoth.answering.claude.prompt import MOST_SEARCHES, Prompt, Search
from quoth.answering.claude.reply import CallFailed, Deadline, Json, Reply
from quoth.answering.claude.tools import read_arguments
from quoth.answering.events import Citation, Event, Status, Text

# A <cite> tag's own numbers are not documented, and a wrong citation is worse than none.
_LEAST_SHARED = 0.75
_RETRY_PAUSE_S = 0.3
_LONGEST_PAUSE_S = 2
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "pause_turn", "tool_use")
_ALL_THOUGHT = (
    "Claude used all of max_tokens before it wrote anything, so the visitor got quotes. "
    "Raise max_tokens, or lower effort."
)


class Rounds:
    def __init__(self, model: Model, prompt: Prompt, visitor: str) -> None:
        self.calls = Calls(model, prompt.settings, visitor)
        self.has_cite_tags = False
        self.truncated = False
        self._model = model
        self.prompt = prompt
        self._extracts: list[Extract] = []  # Of the latest call.
        self._replayed_tokens = 0
        self.reply = Reply()  # The latest call's.
        self._wrote = False  # In this round.
        self._lead = ""  # Blank text, held until it is known to open something.

    async def events(self) -> AsyncGenerator[Event]:
        """Raises NoAnswer, or CallFailed if the answer broke off."""
        await self.calls.check_model()
        now, deadline = asyncio.get_running_loop().time, self.calls.deadline()
        may_retry = True
        while True:
            try:
                async with aclosing(self._attempt(deadline)) as events:
                    async for event in events:
                        yield event
            except CallFailed as failure:
                if failure.kind == "400" and self.prompt.searches:
                    # The API may refuse a blank text block, or a signature once that is dropped.
                    self.prompt.flatten()
                    self._replayed_tokens = 0
                    continue
                pause_s = failure.retry_after_s
                left_s = deadline.due - now()
                is_brief = pause_s is not None and pause_s <= min(_LONGEST_PAUSE_S, left_s - 1)
                if may_retry and is_brief and not self._wrote:
                    may_retry = False
                    await asyncio.sleep(max(pause_s or 0, _RETRY_PAUSE_S))
                    continue
                self.calls.failed(failure)
                if self._wrote:
                    raise
                if failure.blames_request:
                    await self.calls.missed()
                raise NoAnswer("unavailable") from None
            searched = list(self._search())
            if not searched:
                break
            for event in searched:
                yield event
            self._lead = "\n\n" if self._wrote or self._lead else ""
            self._wrote = False
            deadline.allow(deadline.first_text_s)

        refused = self.reply.stop_reason == "refusal"
        if not self._wrote:
            if self.reply.stop_reason == "max_tokens":
                self._model.warnings.warn("claude max_tokens", _ALL_THOUGHT)
            if not refused:
                await self.calls.missed()
            raise NoAnswer("unavailable", refused=refused)
        if refused:
            raise CallFailed("refused", "the model declined")
        self.truncated = self.reply.stop_reason in _CUT_SHORT

    async def _attempt(self, deadline: Deadline) -> AsyncGenerator[Event]:
        prompt, self.reply = self.prompt, Reply()
        self._extracts = prompt.extracts()
        reader = CiteTagReader() if prompt.cites_natively else MarkerReader(len(self._extracts))
        # Replayed thinking is billed at its full length, though only its signature is sent.
        pieces = self.calls.stream(
            prompt.encode(),
            self.reply,
            deadline,
            unseen_tokens=self._replayed_tokens,
            caching=prompt.caches,
        )
        async with aclosing(pieces):
            async for piece in pieces:
                if isinstance(piece, str):
                    parts: list[str | Claim | Json] = [*reader.feed(piece)]
                else:
                    parts = [*reader.feed("", final=True), piece]
                for event in chain(*map(self._events, parts)):
                    yield event
        for event in chain(*map(self._events, reader.feed("", final=True))):
            yield event

    def _events(self, piece: str | Claim | Json) -> Iterator[Text | Citation]:
        if isinstance(piece, str):
            if not self._wrote:
                self._lead += piece
                if piece.isspace():
                    return
                piece, self._lead, self._wrote = self._lead, "", True
            yield Text(piece)
        elif self._wrote:
            for passage_id, group in groupby(self._cited(piece), lambda line: line.passage_id):
                lines = list(group)
                yield self.prompt.citer.cite(passage_id, lines[0].at, lines[-1].at)

    def _cited(self, citation: Claim | Json) -> list[Line]:
        """Nothing, for a citation of something that was never sent."""
        index, extracts = self.prompt.index, self._extracts
        match citation:
            case Claim(text, int(number)):
                return [closest_line(index, extracts[number - 1].lines(index), text)[0]]
            case Claim(text) if extracts:
                self.has_cite_tags = True
                lines = [line for extract in extracts for line in extract.lines(index)]
                line, share = closest_line(index, lines, text)
                return [line] if share >= _LEAST_SHARED else []
            case {
                "type": "search_result_location",
                "search_result_index": int(result),
                "start_block_index": int(start),
                "end_block_index": int(end),
            } if 0 <= result < len(extracts) and start >= 0:
                return extracts[result].lines(index)[start : max(end, start + 1)]
        return []

    def _search(self) -> Iterator[Event]:
        """Run the searches that the round ended with, if it did and may."""
        prompt, reply = self.prompt, self.reply
        calls = [block for block in reply.blocks if block["type"] == "tool_use"]
        may_search = prompt.has_tool and len(prompt.searches) < MOST_SEARCHES
        if reply.stop_reason != "tool_use" or not calls or not may_search:
            return
        # The API writes blank text blocks, but does not accept them.
        search = Search([b for b in reply.blocks if b["type"] != "text" or b["text"].strip()], {})
        prompt.searches.append(search)
        tokens = prompt.scope.tokens // (2 * len(calls))
        for call in calls:
            search.lookups[call["id"]] = found = look_up(prompt, read_arguments(call), tokens)
            yield Status("searching", found.summary)
            if found.passage_ids:
                yield prompt.citer.sources(found.passage_ids)
        self._replayed_tokens += reply.final_output or prompt.settings.max_tokens
