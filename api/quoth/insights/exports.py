"""The report for a browser, a spreadsheet and `quoth eval`.

Questions and notes are anyone's text, so each format makes them inert in its own way.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from quoth.insights.cases import Case
from quoth.insights.days import LIMITS
from quoth.insights.rendering import pages
from quoth.insights.report import REASONS, Report, other_notes
from quoth.insights.summary import left_out
from quoth.insights.todo import Item
from quoth.log.lists import wording_key
from quoth.log.reader import LogReader
from quoth.log.record import Record
from quoth.terminal import inert

# Without the byte order mark, Excel takes the file for a legacy charset.
CSV_HEAD = (
    "\ufefftime,question,page,outcome,mode,reason,cited,cost_usd,first_text_ms,total_ms,helpful,"
    "note,limit,daily_budget_usd,daily_answers,conversation,answer\r\n"
)
_VOTES = {True: "yes", False: "no", None: ""}
_FORMULA = re.compile(r"([;\t\n])(?=[ \"\u3000]{0,100}[=+@＝＋－＠-])")


def as_html(report: Report, items: list[Item], log: LogReader) -> Iterator[str]:
    template = pages("quoth.insights").get_template("report.html")
    words = {"reasons": REASONS, "limits": LIMITS, "left_out": left_out}
    parts = template.generate(words, report=report, items=items, notes=other_notes(log, items))
    return map(inert, parts)


def csv_line(record: Record) -> str:
    """The csv module takes twice as long."""
    cells = (
        time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(record.at)),
        _cell(record.question),
        _cell(record.page),
        record.outcome,
        record.mode,
        record.reason or "",
        _cell(" ".join(record.cited)),
        f"{record.cost_microusd / 1e6:.6f}",
        _plain(record.first_text_ms),
        str(record.total_ms),
        _VOTES[record.helpful],
        _cell(record.note),
        record.limit,
        _plain(record.daily_budget_usd),
        _plain(record.daily_answers),
        _cell(record.conversation_id),
        _cell(" ".join([part.text.strip() for part in record.answer])),
    )
    return '"' + '","'.join(cells) + '"\r\n'


def as_cases(pinned: list[Case], log: LogReader) -> Iterator[str]:
    """The pinned questions, then those that stand alone, with the pages voted up more than down."""
    for case in pinned:
        yield json.dumps(case.model_dump(include={"question", "pages", "contains"})) + "\n"
    votes: dict[str, Counter[str]] = {}
    for record in chain(log.rows("voted_up"), log.rows("voted_down")):
        for page in record.cited if record.stands_alone else ():
            votes.setdefault(record.question, Counter())[page] += 1 if record.helpful else -1
    # The owner's word outweighs a vote.
    settled = {wording_key(case.question) for case in pinned}
    for question, worth in sorted(votes.items()):
        if +worth and wording_key(question) not in settled:
            yield json.dumps({"question": question, "pages": list(+worth)}) + "\n"


def _plain(number: float | None) -> str:
    return "" if number is None else str(number)


def _cell(text: str) -> str:
    """No part may start a formula, even where a locale splits cells at semicolons or tabs."""
    if not text:
        return ""
    text = text if text.isprintable() else inert(text)
    return _FORMULA.sub(_disarm, f"\n{text.strip()}")[1:].replace('"', '""')


def _disarm(start: re.Match[str]) -> str:
    return f"{start[0]}'"
