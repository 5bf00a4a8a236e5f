"""What the question log and the ledger say, as data. `exports` and `summary` show it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import tomli_w

from quoth.answering.assistant import Assistant
from quoth.answering.context import ranking
from quoth.indexing.pins import url_to_pin
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.insights.days import Day, alerts_of, days_of
from quoth.insights.replay import Section, replay
from quoth.insights.stores import Stores
from quoth.insights.tally import Tally
from quoth.insights.todo import OPEN, Item, Status, complaints_in, judge, topics_of
from quoth.insights.topics import group
from quoth.log.reader import LogReader
from quoth.log.record import Record
from quoth.log.stores import place_of
from quoth.terminal import one_line

REASONS = {
    "no_key": "no key was set",
    "budget": "a daily cap was reached",
    "unavailable": "Claude gave no answer, or the ledger was down",
}
_MOST_READ = 10_000  # Complaints of each kind.
_MOST_GROUPED = 500  # Wordings.
_MOST_OPEN = 150  # Topics.
_MOST_TOPICS = 50
_MOST_TOPIC_NOTES = 50
_MOST_OTHER_NOTES = 1000


@dataclass(frozen=True)
class Note:
    id: str
    question: str
    at: float
    helpful: bool
    note: str


@dataclass(frozen=True)
class PageCount:
    url: str
    title: str
    count: int = 0


@dataclass(frozen=True)
class Topic:
    question: str  # The commonest wording.
    count: int
    down_votes: int
    wordings: list[str]  # The others.
    notes: list[str]  # The latest.
    nearest_page: PageCount | None
    counts: dict[str, int]  # By wording.
    note_count: int
    kind: Status | None = None  # Of what went wrong. The most asked have none.
    section: Section | None = None
    pin: str = ""  # Lines for quoth.toml.


@dataclass(frozen=True)
class Report:
    site: str
    site_origin: str
    log: str  # Where it is.
    notices: list[str]  # Of other places where questions may be.
    alerts: list[str]
    questions: int
    greetings: int
    grounded: int
    up_votes: int
    down_votes: int
    gaps: list[Topic]  # What is open.
    missed: list[Topic]  # It found nothing then, and finds something now.
    changed: list[Topic]  # Its first section is not what it was.
    solved: list[Topic]  # The owner closed or pinned it.
    topics: list[Topic]
    left_out: dict[str, int]  # Questions too rare to be in any of their kind's lists.
    other_notes: list[Note]  # The latest of those that no trouble lists.
    other_note_count: int
    most_cited: list[PageCount]
    never_cited: list[PageCount]
    days: list[Day]
    dollars: float
    daily_answers: int  # Today's caps.
    daily_budget_usd: float
    quotes_by_reason: dict[str, int]
    first_text_ms: dict[str, dict[str, int]]  # The median and the 95th percentile, by mode.

    def listed(self, kind: Status) -> list[Topic]:
        troubles = self.gaps + self.missed + self.changed + self.solved
        return [topic for topic in troubles if topic.kind == kind]


async def complaints_to_list(assistant: Assistant, stores: Stores) -> list[Item]:
    """`assistant` has no model."""
    index, log = assistant.index, stores.log
    found = complaints_in(log, stores.decisions.all(), _MOST_READ)
    topics = topics_of(index, found.open, _MOST_GROUPED)[:_MOST_OPEN]
    items = [await judge(assistant, log, wordings) for wordings in topics]
    for wordings in topics_of(index, found.closed, _MOST_GROUPED)[:_MOST_TOPICS]:
        row = wordings[0].rows[0]
        items.append(Item(wordings, "solved", row, await replay(assistant, log, row)))
    return items


def report_of(
    index: Index, stores: Stores, tally: Tally, items: list[Item], notices: list[str]
) -> Report:
    """The topics of each kind are in the order of `items`."""
    log, days, settings = stores.log, days_of(stores), stores.home.settings
    topics, troubles = _most_asked(index, log, tally), [_trouble(index, item) for item in items]
    questions, down_votes = log.count("asked"), log.count("voted_down")
    listed_down = sum(topic.down_votes for topic in troubles)
    listed_others = sum(topic.count for topic in troubles) - listed_down
    titles = {index.site.address(page): page.title for page in index.pages}
    pages = [PageCount(url, title, tally.citations[url]) for url, title in titles.items()]
    return Report(
        site=index.site.name,
        site_origin=index.site.origin,
        log=place_of(stores.home),
        notices=notices,
        alerts=alerts_of(days),
        questions=questions,
        greetings=tally.reasons["greeting"],
        grounded=tally.grounded,
        up_votes=log.count("voted_up"),
        down_votes=down_votes,
        gaps=[topic for topic in troubles if topic.kind in OPEN],
        missed=[topic for topic in troubles if topic.kind == "missed"],
        changed=[topic for topic in troubles if topic.kind == "changed"],
        solved=[topic for topic in troubles if topic.kind == "solved"],
        topics=topics,
        left_out={
            "asked": questions - sum(topic.count for topic in topics),
            "unanswered": max(0, tally.unanswered - listed_others),
            "voted_down": down_votes - listed_down,
        },
        other_notes=list(islice(other_notes(log, items), _MOST_OTHER_NOTES)),
        other_note_count=log.count("noted") - sum(len(topic.notes) for topic in troubles),
        most_cited=sorted((page for page in pages if page.count), key=lambda page: -page.count),
        never_cited=[page for page in pages if not page.count],
        days=days,
        dollars=round(sum(day.dollars for day in days), 6),
        daily_answers=settings.daily_answers,
        daily_budget_usd=settings.daily_budget_usd,
        quotes_by_reason={each: tally.reasons[each] for each in REASONS if tally.reasons[each]},
        first_text_ms={mode: _timing(ms) for mode, ms in sorted(tally.first_text_ms.items())},
    )


def other_notes(log: LogReader, items: list[Item]) -> Iterator[Note]:
    """Every note that the report's complaints do not list, newest first."""
    listed = {row.id for item in items for row in _latest_noted(item.rows)}
    for row in log.rows("noted"):
        if row.id not in listed:
            yield Note(row.id, row.question, row.at, bool(row.helpful), row.note)


def _most_asked(index: Index, log: LogReader, tally: Tally) -> list[Topic]:
    votes = chain(log.rows("voted_up"), log.rows("voted_down"))
    voted = sorted((r for r in votes if r.question in tally.commonest), key=lambda row: -row.at)
    topics = []
    for wordings in group(index, tally.commonest)[:_MOST_TOPICS]:
        counts = {text: tally.commonest[text] for text in wordings}
        nearest = next(map(index.page_of, ranking(index, wordings[0])), None)
        topics.append(_topic(index, counts, [r for r in voted if r.question in counts], nearest))
    return topics


def _trouble(index: Index, item: Item) -> Topic:
    counts, section = {each.question: each.count for each in item.wordings}, item.now.section
    pin = ""
    if section and item.status != "solved":
        url = url_to_pin(index, section.url, section.quote)
        pin = "[[pinned]]\n" + tomli_w.dumps({"questions": list(map(one_line, counts)), "url": url})
    topic = _topic(index, counts, item.rows, item.now.nearest_page)
    return replace(topic, kind=item.status, section=section, pin=pin.strip())


def _topic(index: Index, counts: dict[str, int], rows: list[Record], nearest: Page | None) -> Topic:
    """`rows` are newest first."""
    return Topic(
        question=next(iter(counts)),
        count=sum(counts.values()),
        down_votes=sum(row.helpful is False for row in rows),
        wordings=list(counts)[1:],
        notes=[row.note for row in reversed(_latest_noted(rows))],
        nearest_page=PageCount(index.site.address(nearest), nearest.title) if nearest else None,
        counts=counts,
        note_count=sum(bool(row.note) for row in rows),
    )


def _latest_noted(rows: list[Record]) -> list[Record]:
    return [row for row in rows if row.note][:_MOST_TOPIC_NOTES]


def _timing(times: list[int]) -> dict[str, int]:
    times.sort()
    return {"median": times[len(times) // 2], "p95": times[len(times) * 95 // 100]}
