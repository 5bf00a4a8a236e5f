"""The report for a browser, a spreadsheet and `quoth eval`.

Questions and notes are anyone's text, so each format makes them inert in its own way.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TextIO

from quoth.ask_frame import templates
from quoth.insights.cases import Case
from quoth.insights.days import LIMITS
from quoth.insights.report import Report
from quoth.insights.summary import REASONS, TROUBLES, left_out, money
from quoth.insights.tally import Note
from quoth.limits.arithmetic import utc_day
from quoth.log.record import Record
from quoth.terminal import counted, inert

_COLUMNS = (
    "time", "question", "page", "outcome", "mode", "reason", "cited", "cost_usd", "first_text_ms",
    "total_ms", "helpful", "note", "limit", "daily_budget_usd", "daily_answers",
)  # fmt: skip
_REMEMBERED = 10_000
_VOTES = {True: "yes", False: "no", None: ""}
_FORMULA = re.compile(r"([;\t\n])(?=[ \"\u3000]{0,100}[=+@＝＋－＠-])")


def as_html(report: Report, other_notes: Iterable[Note]) -> Iterator[str]:
    template = templates("quoth.insights").get_template("report.html")
    words = {"reasons": REASONS, "troubles": TROUBLES, "limits": LIMITS, "left_out": left_out}
    formats = {"money": money, "counted": counted, "day_of": utc_day}
    return map(inert, template.generate(words | formats, report=report, other_notes=other_notes))


def through_csv(records: Iterable[Record], file: TextIO) -> Iterator[Record]:
    """The same records, each written as it passes. The csv module takes twice as long."""
    # Without the byte order mark, Excel takes the file for a legacy charset.
    file.write("\ufeff" + _row(_COLUMNS))
    repeated_cell = lru_cache(_REMEMBERED)(_cell)
    plain_cell = lru_cache(_REMEMBERED, typed=True)(_plain)
    minute_of = lru_cache(1)(_minute)
    for record in records:
        minute, second = divmod(int(record.at), 60)
        cells = (
            f"{minute_of(minute)}:{second:02}+00:00",
            _cell(record.question),
            repeated_cell(record.page),
            record.outcome,
            record.mode,
            record.reason or "",
            repeated_cell(" ".join(record.cited)),
            f"{record.cost_microusd / 1e6:.6f}",
            plain_cell(record.first_text_ms),
            str(record.total_ms),
            _VOTES[record.helpful],
            record.note and _cell(record.note),
            record.limit,
            plain_cell(record.daily_budget_usd),
            plain_cell(record.daily_answers),
        )
        file.write(_row(cells))
        yield record


def as_cases(pinned: list[Case], approved: Iterable[tuple[str, list[str]]]) -> Iterator[str]:
    """The pinned questions, then those voted up. The owner's word outweighs a vote."""
    for case in pinned:
        yield json.dumps(case.model_dump(include={"question", "pages", "contains"})) + "\n"
    settled = {_words(case.question) for case in pinned}
    for question, pages in approved:
        if _words(question) not in settled:
            yield json.dumps({"question": question, "pages": pages}) + "\n"


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", inert(text).casefold()))


def _row(cells: tuple[str, ...]) -> str:
    return '"' + '","'.join(cells) + '"\r\n'


def _minute(number: int) -> str:
    return f"{datetime.fromtimestamp(number * 60, UTC):%Y-%m-%dT%H:%M}"


def _plain(number: float | None) -> str:
    return "" if number is None else str(number)


def _cell(text: str) -> str:
    """No part may start a formula, even where a locale splits cells at semicolons or tabs."""
    text = text if text.isprintable() else inert(text)
    return _FORMULA.sub(_disarm, f"\n{text.strip()}")[1:].replace('"', '""')


def _disarm(start: re.Match[str]) -> str:
    return f"{start[0]}'"
