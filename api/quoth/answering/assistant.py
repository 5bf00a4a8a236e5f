"""One question's way through Quoth: bucket, history, search, model or quotes, seal, log."""

import asyncio
import logging
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import cached_property
from weakref import WeakSet

from msgspec import json

from quoth.answering import facts
from quoth.answering.citations import Citer
from quoth.answering.claude.briefing import briefing
from quoth.answering.claude.calls import Model, NoAnswer
from quoth.answering.claude.prompt import Prompt, with_selection
from quoth.answering.claude.reply import CallFailed
from quoth.answering.claude.rounds import Rounds
from quoth.answering.context import Context, gather
from quoth.answering.events import (
    Caption,
    Cut,
    Done,
    Event,
    Mode,
    Reason,
    Refused,
    Sources,
    Started,
    Status,
    Text,
)
from quoth.answering.greetings import greeting_in
from quoth.answering.history import Turn
from quoth.answering.notices import SETBACKS, captions, error_for, notices
from quoth.answering.question import Question
from quoth.answering.quotes.choice import Quotes, choose
from quoth.answering.quotes.excerpts import quote
from quoth.answering.receipts import Receipt, Receipts
from quoth.answering.services import Services
from quoth.answering.transcript import Transcript, section_digest
from quoth.errors import Refusal, StoreDown
from quoth.indexing.pins import Pins
from quoth.indexing.search import BYTES_PER_TOKEN, Index
from quoth.labels import labels_for, primary
from quoth.limits.arithmetic import HIDDEN_PROMPT_TOKENS, Usage, cost_microusd, most_microusd
from quoth.limits.limiter import visitor_rate
from quoth.limits.prices import find_prices
from quoth.limits.visitors import OWNER, Visitor
from quoth.log.decisions import Decisions
from quoth.log.questions import Outcome, Record
from quoth.settings import Settings

logger = logging.getLogger("quoth")
answer_logger = logging.getLogger("quoth.answers")

_QUOTES_AFTER_STATEMENT = 2
# A request's bytes: its instructions and tools, and its passages with the JSON around them.
_FIXED_REQUEST_BYTES = 4500
_BYTES_PER_PASSAGE_BYTE = 1.5
_USUAL_ANSWER_TOKENS = 300
_MOST_WAITING = 32  # For the embedding model, which is about four seconds' work for a core.
_FLOOD_WAIT_S = 4
_PINS_WAIT_S = 0.3


class Assistant:
    """Answers from one index. Raises QuothError if there is a key, but no price for the model."""

    def __init__(self, index: Index, settings: Settings, services: Services) -> None:
        self.index = index
        self.settings = settings
        self.services = services
        self.receipts = Receipts(services.secrets, services.clock)
        # Weak, since an answer that is accepted may never be read.
        self.waiting: WeakSet[Answer] = WeakSet()
        self._pins_version = ""
        self._pinning = asyncio.Lock()
        self.model = services.claude and Model(
            services.claude,
            services.breaker,
            find_prices(settings),
            services.limiter,
            services.warnings,
        )
        whole = int(sum(index.sizes) * _BYTES_PER_PASSAGE_BYTE)
        passages = min(settings.context_tokens * BYTES_PER_TOKEN, whole)
        self._usual_bytes = _FIXED_REQUEST_BYTES + passages

    def usual_microusd(self) -> int:
        """Roughly what one answer from the model costs."""
        usage = Usage(
            self._usual_bytes // BYTES_PER_TOKEN + HIDDEN_PROMPT_TOKENS, _USUAL_ANSWER_TOKENS
        )
        return cost_microusd(usage, self.model.prices) if self.model else 0

    def usual_reservation(self, model: Model) -> int:
        """Roughly what a question books before its call, in micro-dollars."""
        tokens = self._usual_bytes + HIDDEN_PROMPT_TOKENS
        return most_microusd(tokens, self.settings.max_tokens, model.prices, caching=False)

    async def follow_pins(self) -> None:
        """Take up what the desk has pinned. While its store is down, the last pins hold."""
        if not self.services.may_have_decisions():
            return
        store = self.services.decisions
        with suppress(StoreDown, TimeoutError):
            version = await asyncio.wait_for(store.run(Decisions.version), _PINS_WAIT_S)
            async with self._pinning:
                if version != self._pins_version:
                    pins = [*await store.run(Decisions.pins), *self.settings.pinned]
                    self.index.pins = await asyncio.to_thread(Pins, self.index, pins)
                    self._pins_version = version

    async def accept(self, question: Question, visitor: Visitor, origin: str = "") -> "Answer":
        """Raises Refusal. Nothing of the site's day is used until the answer is read."""
        await self.services.limiter.admit(visitor.key, visitor_rate(self.settings))
        await self.follow_pins()
        if len(self.waiting) >= _MOST_WAITING:
            message = f"Too many requests. Wait {_FLOOD_WAIT_S} s."
            raise Refusal(429, "rate_limited", message, _FLOOD_WAIT_S)
        if question.resume:
            turns = self.receipts.redeem(question.resume)
        else:
            turns = self.services.history.unseal(question.history)
        answer = Answer(self, question, turns, visitor, origin)
        if self.index.embedder and not self.model:
            self.waiting.add(answer)
        return answer


class Answer:
    def __init__(
        self,
        assistant: Assistant,
        question: Question,
        turns: list[Turn],
        visitor: Visitor,
        origin: str = "",
    ) -> None:
        self._citer = Citer(assistant.index, origin)
        self._assistant = assistant
        self._question = question
        self._asked = with_selection(question.question, (question.selection or "")[:1000])
        # To ask again what was cut off is to retry it.
        is_retry = turns and turns[-1].is_cut and turns[-1].question == self._asked
        self._turns = turns[:-1] if is_retry else turns
        # A refused turn stays out of the history, or it would be refused again each time.
        self._is_refused = False
        self._visitor = visitor
        self._id = secrets.token_urlsafe(16)
        self._conversation = next((t.conversation for t in turns if t.conversation), self._id)
        self._transcript = Transcript()
        self._rounds: Rounds | None = None
        self._quoted: list[int] = []
        self._reason: Reason | None = None
        self._outcome: Outcome = "stopped"
        self._stands_alone = True
        self._asked_at = assistant.services.clock()
        self._write_row = assistant.services.log.row(visitor.key, assistant.settings.log_days)

    @cached_property
    def context(self) -> Context:
        assistant = self._assistant
        context = gather(
            assistant.index,
            self._question,
            self._turns,
            assistant.settings.context_tokens,
            self._asked_at,
        )
        self._stands_alone = context.stands_alone
        return context

    @property
    def cost_microusd(self) -> int:
        return self._rounds.calls.cost_microusd if self._rounds else 0

    async def events(self) -> AsyncGenerator[Event]:
        """Started, Sources, and at last one Done or Error. Close it to stop the model."""
        try:
            # If the process is killed, this row stays, as a stopped answer.
            self._log(self.record())
            yield Started(self._link, self._receipt(), self._history_so_far())
            async with aclosing(self._answer()) as events:
                async for event in events:
                    self._transcript.add(event)
                    yield event
        finally:
            self._assistant.waiting.discard(self)
            record = self.record()
            self._log(record)
            if self._visitor != OWNER:
                self._announce(record)

    async def _answer(self) -> AsyncGenerator[Event]:
        if greeting := greeting_in(self._question.question):
            parts = self._greet(greeting)
        elif self._assistant.model:
            parts = self._ask(self._assistant.model)
        else:
            parts = self._quote("no_key")
        try:
            async with aclosing(parts):
                async for event in parts:
                    yield event
            return
        except CallFailed as failure:
            code = failure.kind
        except Exception:
            logger.exception("An answer failed.")
            code = "internal"
        self._outcome = "error"
        yield self._refuse() if code == "refused" else Cut(self._history_so_far())
        yield error_for(code)

    def _receipt(self) -> Receipt:
        asked = None if self._is_refused else self._asked
        return self._assistant.receipts.issue(self._turns, asked, self._conversation)

    def _history_so_far(self) -> str:
        turn = Turn.cut(self._asked, self._transcript.text, self._conversation)
        cut = [] if self._is_refused else [turn]
        return self._assistant.services.history.seal(self._turns + cut)

    def _link(self, href: str) -> str | None:
        """The address that a link in the answer may have, or None if it must stay text."""
        sent = self._rounds.prompt.shown if self._rounds else []
        return self._citer.link(href, sent + self._quoted)

    @property
    def _mode(self) -> Mode:
        return "quotes" if self._reason else "claude"

    async def _greet(self, label: str) -> AsyncGenerator[Event]:
        self._reason = "greeting"
        yield Sources([])
        yield Text(self._say(label))
        yield self._done(False)

    async def _ask(self, model: Model) -> AsyncGenerator[Event]:
        stated = self.context.stated
        is_stated = stated and not stated.is_guess
        yield self._citer.sources(
            stated.passage_ids if stated and is_stated else self.context.ranked
        )
        self._rounds = Rounds(model, self.prompt(), self._visitor.caller)
        try:
            async with aclosing(self._rounds.events()) as events:
                async for event in events:
                    yield event
            yield self._done(bool(self._citer.cited), truncated=self._rounds.truncated)
        except NoAnswer as failure:
            # A cited answer from an earlier round stands, and must not be labelled as quotes.
            if self._citer.cited and not failure.refused:
                yield self._done(True, truncated=True)
                return
            if failure.refused:
                yield self._refuse()
            async for event in self._quote(failure.reason):
                yield event

    def prompt(self) -> Prompt:
        """The first request that the model is sent."""
        assistant, question, context = self._assistant, self._question, self.context
        stated = context.stated
        told = briefing(assistant.index, context.scope, self._citer, self._asked_at)
        if context.pinned:
            told += "\nThe site's owner says that the first passage answers this question."
        elif stated and stated.opening and not context.is_whole:
            told += f"\nThe first passages, in order: {stated.opening} {stated.closing}"
        return Prompt(
            index=assistant.index,
            citer=self._citer,
            settings=assistant.settings,
            turns=self._turns,
            question=with_selection(question.question, question.selection),
            page_title=context.page.title if context.page else "",
            scope=context.scope,
            sent=context.sent,
            has_whole_site=context.is_whole,
            briefing=told,
        )

    async def _quote(self, reason: Reason) -> AsyncGenerator[Event]:
        self._reason = reason
        index, stated, chosen = self._assistant.index, self.context.stated, Quotes()
        if not stated or stated.is_guess:
            self._assistant.waiting.add(self)
            chosen = await choose(index, self.context)
        self._assistant.waiting.discard(self)
        excerpts = chosen.excerpts[: _QUOTES_AFTER_STATEMENT if stated else None]
        self._quoted = [*(stated.passage_ids if stated else ()), *(e.passage_id for e in excerpts)]
        read = self._quoted + (self.context.ranked if excerpts else [])
        yield self._citer.sources(read)
        yield Status("quoting")
        if self._transcript.text:
            yield Text("\n\n")
        is_sure = not stated.is_guess if stated else chosen.is_sure
        if self._quoted:
            yield Caption(captions(grounded=is_sure))
        else:
            # A model might have found what the search alone did not.
            yield Text(self._say("unanswered" if reason in SETBACKS else "nothing"))
        for stating in facts.quote(index, stated, self._citer) if stated else ():
            yield stating
        if stated and excerpts:
            yield Text("\n\n")
        for event in quote(excerpts, self._citer):
            yield event
        yield self._done(is_sure)

    def _say(self, label: str) -> str:
        return labels_for(self._question.lang or self._assistant.index.site.lang)[label]

    def _done(self, grounded: bool, *, truncated: bool = False) -> Done:
        # If the API failed to turn the model's tags into citations, the site is not at fault.
        is_covered = grounded or (self._rounds and self._rounds.has_cite_tags)
        self._outcome = "grounded" if is_covered else "ungrounded"
        turns = self._turns
        if self._reason != "greeting" and not self._is_refused:
            cited = next(iter(self._citer.cited_pages), "")
            turns = [*turns, Turn(self._asked, self._transcript.text, cited, self._conversation)]
        labels = notices(
            self._reason,
            grounded=grounded,
            truncated=truncated,
            quoted=bool(self._quoted),
            has_contact=bool(self._assistant.settings.contact_url),
        )
        history = self._assistant.services.history.seal(turns)
        return Done(self._id, history, self._mode, grounded, truncated, self._reason, labels)

    def _refuse(self) -> Refused:
        self._is_refused = True
        return Refused(self._receipt())

    def first_section(self, mode: str) -> str:
        """A digest of the first section that was quoted, or that the model would get."""
        first = self._quoted[:1] if mode == "quotes" else self.context.ranked[:1]
        return section_digest(self._assistant.index, first[0]) if first else "none"

    def record(self) -> Record:
        assistant, address = self._assistant, self._question.page
        is_kept = assistant.settings.log_answers
        is_follow_up = is_kept and self._conversation != self._id
        is_answered = self._outcome in ("grounded", "ungrounded") and self._reason != "greeting"
        # To ask it again takes all that it was asked with, and a selection is never logged.
        is_repeatable = not self._question.selection and (is_follow_up or not self._turns)
        index = assistant.index
        page = index.page_at(address) if address else None
        return Record(
            id=self._id,
            at=self._asked_at,
            question=self._question.question,
            page=index.site.address(page) if page else "",
            outcome=self._outcome,
            mode=self._mode,
            reason=self._reason,
            cited=list(dict.fromkeys(self._citer.cited_pages)),
            cost_microusd=self.cost_microusd,
            first_text_ms=self._transcript.first_text_ms,
            total_ms=self._transcript.elapsed_ms(),
            stands_alone=self._stands_alone,
            limit=self._rounds.calls.limit if self._rounds else "",
            daily_budget_usd=assistant.settings.daily_budget_usd,
            daily_answers=assistant.settings.daily_answers,
            conversation=self._conversation if is_follow_up else "",
            answer=self._transcript.parts if is_kept else [],
            labels=self._transcript.labels,
            lang=primary(self._question.lang or "")[:3],
            section=self.first_section(self._mode) if is_answered and is_repeatable else "",
            was_pinned=is_answered and bool(self.context.pinned),
        )

    def _log(self, record: Record) -> None:
        if self._assistant.settings.question_log:
            self._write_row(record)

    def _announce(self, record: Record) -> None:
        fields = ("outcome", "mode", "reason", "page", "cost_microusd", "first_text_ms", "total_ms")
        line = {"event": "answer", "citations": len(self._citer.cited)}
        line |= {name: getattr(record, name) for name in fields}
        answer_logger.info("%s", json.encode(line).decode())
