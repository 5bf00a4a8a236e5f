"""The complaints in the log, and whether each is still open.

Quoth knows that it found nothing, that a visitor voted, and that the owner acted. It does not know
what the site lacks, or whether a new answer is right.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, get_args

from quoth.answering.assistant import Assistant
from quoth.answering.greetings import greeting_in
from quoth.indexing.search import Index
from quoth.insights.replay import Now, replay
from quoth.insights.topics import group
from quoth.log.decisions import Decision
from quoth.log.lists import wording_key
from quoth.log.reader import LogReader
from quoth.log.record import Record, Trouble

Status = Trouble | Literal["missed", "changed", "solved"]
OPEN = get_args(Trouble)

_MOST_ROWS = 100  # Of a wording that is read on its own.
_MOST_CHECKED = 4  # Of one topic's rows. One with more than these to check stays open.


@dataclass
class Complaints:
    """Those of one wording."""

    key: str
    rows: list[Record] = field(default_factory=list)  # The latest, newest first.
    count: int = 0

    @property
    def question(self) -> str:
        return self.rows[0].question


@dataclass(frozen=True)
class Item:
    """A topic's complaints, with the one that stands for them and what it would get now."""

    wordings: list[Complaints]
    status: Status
    record: Record
    now: Now

    @property
    def count(self) -> int:
        return sum(each.count for each in self.wordings)

    @property
    def rows(self) -> list[Record]:
        return sorted((row for each in self.wordings for row in each.rows), key=lambda r: -r.at)


@dataclass(frozen=True)
class Sorted:
    """Wordings, commonest first."""

    open: list[Complaints]
    closed: list[Complaints]  # By the owner.
    is_whole: bool  # Otherwise there are older complaints, whose wordings may be missing.


def complaints_in(log: LogReader, decisions: list[Decision], most: int) -> Sorted:
    """The wordings among the latest `most` of each kind. The commonest are counted in all rows."""
    closed_at = _closing_times(decisions)
    latest = {kind: list(islice(log.rows(kind), most)) for kind in OPEN}
    rows = [row for kind in OPEN for row in latest[kind] if row.trouble == kind]
    found: dict[bool, dict[str, Complaints]] = {False: {}, True: {}}
    for row in sorted(rows, key=lambda each: -each.at):
        # The first release logged greetings as questions.
        if row.daily_answers is None and row.helpful is None and greeting_in(row.question):
            continue
        key = wording_key(row.question)
        wording = found[row.at <= closed_at.get(key, 0)].setdefault(key, Complaints(key))
        wording.rows.append(row)
        wording.count += 1
    is_whole = all(len(each) < most for each in latest.values())
    if not is_whole:
        for each in _commonest(found[False].values())[: most // 10]:
            each.count = _still_open(log, closed_at, each.key).count(f"trouble:{each.key}")
    return Sorted(_commonest(found[False].values()), _commonest(found[True].values()), is_whole)


def open_complaints(log: LogReader, decisions: list[Decision], keys: list[str]) -> list[Complaints]:
    """Those of these wordings, however old."""
    closed_at, wordings = _closing_times(decisions), []
    for key in keys:
        span, name = _still_open(log, closed_at, key), f"trouble:{key}"
        if rows := list(islice(span.rows(name), _MOST_ROWS)):
            wordings.append(Complaints(key, rows, span.count(name)))
    return wordings


def _closing_times(decisions: list[Decision]) -> dict[str, float]:
    """By wording. A later complaint opens it again, unless the owner ignores it."""
    times: dict[str, float] = {}
    for each in decisions:
        at = math.inf if each.action == "ignored" else each.at
        times[each.wording] = max(at, times.get(each.wording, 0))
    return times


def _still_open(log: LogReader, closed_at: dict[str, float], key: str) -> LogReader:
    return log.between(math.nextafter(min(closed_at.get(key, 0), log.end), math.inf), log.end)


def topics_of(index: Index, wordings: list[Complaints], most: int) -> list[list[Complaints]]:
    """Commonest first. Only the first `most` wordings are grouped by meaning."""
    by_question = {each.question: each for each in wordings[:most]}
    groups = group(index, {text: each.count for text, each in by_question.items()})
    grouped = [[by_question[text] for text in texts] for texts in groups]
    return grouped + [[each] for each in wordings[most:]]


async def judge(assistant: Assistant, log: LogReader, wordings: list[Complaints]) -> Item:
    """A topic is open while any of its complaints is. `assistant` has no model."""
    distinct: dict[tuple[str, str, str | None], Record] = {}
    for each in wordings:
        for row in each.rows:
            distinct.setdefault((each.key, row.section, row.trouble), row)
    items = []
    for row in list(distinct.values())[:_MOST_CHECKED]:
        now = await replay(assistant, log, row)
        items.append(Item(wordings, _status(row, now), row, now))
        if items[-1].status in OPEN:
            return items[-1]
    first = items[0]
    if len(distinct) > _MOST_CHECKED and first.record.trouble:
        return Item(wordings, first.record.trouble, first.record, first.now)
    return first


def _status(then: Record, now: Now) -> Status:
    assert then.trouble
    has_changed = then.section not in ("", now.digest)
    if now.record.was_pinned and (has_changed or not then.was_pinned):
        return "solved"
    if then.found_nothing and now.section and (then.section or then.stands_alone):
        return "missed"
    # To find nothing, where there was something, mends nothing.
    return "changed" if has_changed and now.section else then.trouble


def _commonest(wordings: Iterable[Complaints]) -> list[Complaints]:
    return sorted(wordings, key=lambda each: -each.count)
