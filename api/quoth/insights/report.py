"""What the question log and the ledger say, as data. `exports` shows it."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import cache

from redis import RedisError

from quoth.answering.context import ranking
from quoth.errors import QuothError
from quoth.home import Home
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.insights.topics import group
from quoth.limits.arithmetic import Totals, utc_day
from quoth.limits.limiter import open_ledger
from quoth.log.questions import Record, open_log

_MOST_TOPICS = 50
_FEWEST_DAYS = 7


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
    wordings: list[str]
    notes: list[str]
    nearest_page: PageCount | None


@dataclass(frozen=True)
class Day:
    day: str
    questions: int
    quotes: int
    answers: int  # By the model, as the ledger counts them.
    dollars: float


@dataclass(frozen=True)
class Report:
    site: str
    site_origin: str
    questions: int
    grounded: int
    up_votes: int
    down_votes: int
    gaps: list[Topic]
    topics: list[Topic]
    most_cited: list[PageCount]
    never_cited: list[PageCount]
    days: list[Day]
    dollars: float
    daily_answers: int
    daily_budget_usd: float
    quotes_by_reason: dict[str, int]
    first_text_ms: dict[str, dict[str, int]]  # The median and the 95th percentile, by mode.


def read_report(home: Home, index: Index, now: float) -> tuple[Report, list[Record]]:
    """The report, and the questions that it covers. Raises QuothError if a store is down."""
    log_days = home.settings.log_days
    try:
        with closing(open_log(home)) as log, closing(open_ledger(home)) as ledger:
            records = list(log.since(now - log_days * 86400))
            spent = ledger.spent([utc_day(now - ago * 86400) for ago in range(log_days, -1, -1)])
    except (sqlite3.Error, RedisError) as error:
        place = "redis_url" if home.settings.redis_url else home.state_dir
        raise QuothError(f"Cannot read the log or the ledger: {error}. Check {place}.") from None
    return _report(home, index, records, _days(spent, records)), records


def _report(home: Home, index: Index, records: list[Record], days: list[Day]) -> Report:
    analyser = index.analysers[Counter(page.latin for page in index.pages).most_common(1)[0][0]]

    @cache
    def terms_of(question: str) -> frozenset[str]:
        terms = analyser.terms(question[:500].lower()).split()
        return frozenset(terms or [" ".join(question.lower().split())])

    def topics(chosen: list[Record]) -> list[Topic]:
        return [_topic(index, alike) for alike in group(chosen, terms_of)[:_MOST_TOPICS]]

    records = [record for record in records if record.reason != "greeting"]
    citations = Counter(url for record in records for url in record.cited)
    pages = [_counted(index, page, citations) for page in index.pages]
    return Report(
        site=index.site.name,
        site_origin=index.site.origin,
        questions=len(records),
        grounded=sum(record.outcome == "grounded" for record in records),
        up_votes=sum(record.helpful is True for record in records),
        down_votes=sum(record.helpful is False for record in records),
        gaps=topics([r for r in records if r.outcome == "ungrounded" or r.helpful is False]),
        topics=topics(records),
        most_cited=sorted((page for page in pages if page.count), key=lambda page: -page.count),
        never_cited=[page for page in pages if not page.count],
        days=days,
        dollars=round(sum(day.dollars for day in days), 6),
        daily_answers=home.settings.daily_answers,
        daily_budget_usd=home.settings.daily_budget_usd,
        quotes_by_reason=dict(Counter(r.reason for r in records if r.reason).most_common()),
        first_text_ms=_timings(records),
    )


def _counted(index: Index, page: Page, citations: Counter[str]) -> PageCount:
    url = index.site.base_path + page.url
    return PageCount(url, page.title, citations[url])


def _topic(index: Index, alike: list[Record]) -> Topic:
    wordings = [text for text, _ in Counter(record.question for record in alike).most_common(4)]
    nearest = index.best_pages(ranking(index, wordings[0]), 1)
    return Topic(
        question=wordings[0],
        count=len(alike),
        down_votes=sum(record.helpful is False for record in alike),
        wordings=wordings[1:],
        notes=[record.note for record in alike if record.note][-3:],
        nearest_page=_counted(index, nearest[0], Counter()) if nearest else None,
    )


def _days(spent: dict[str, Totals], records: list[Record]) -> list[Day]:
    day_of = cache(lambda number: utc_day(number * 86400))
    asked = Counter(day_of(record.at // 86400) for record in records)
    quoted = Counter(day_of(record.at // 86400) for record in records if record.reason)
    days = [
        Day(day, asked[day], quoted[day], spent[day].answers, spent[day].cost_microusd / 1e6)
        for day in spent
    ]
    while len(days) > _FEWEST_DAYS and not (days[0].questions or days[0].dollars):
        del days[0]
    return days


def _timings(records: list[Record]) -> dict[str, dict[str, int]]:
    timings = {}
    for mode in ("claude", "quotes"):
        times = sorted(
            r.first_text_ms for r in records if r.mode == mode and r.first_text_ms is not None
        )
        if times:
            timings[mode] = {"median": times[len(times) // 2], "p95": times[len(times) * 95 // 100]}
    return timings
