"""The report for a terminal, a browser, a spreadsheet and `quoth eval`.

Questions and notes are anyone's text, so each format makes them inert in its own way.
"""

import csv
import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from quoth.ask_frame import templates
from quoth.insights.report import Report, Topic
from quoth.log.questions import Record
from quoth.terminal import counted, inert, one_line

REASONS = {
    "no_key": "no key was set",
    "budget": "a daily cap was reached",
    "unavailable": "Claude gave no answer, or the ledger was down",
}
_ROWS = 10
_BAR_WIDTH = 20
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \"\u3000]{0,100}[=+@＝＋－＠-])")


def as_text(report: Report) -> str:
    return "\n".join(_lines(report))


def as_html(report: Report) -> str:
    template = templates("quoth.insights").get_template("report.html")
    return inert(template.render(report=report, reasons=REASONS, money=_money))


def as_csv(records: list[Record]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    header = "time question page outcome mode reason cited cost_usd first_text_ms total_ms"
    writer.writerow([*header.split(), "helpful", "note"])
    for record in records:
        writer.writerow(
            [
                datetime.fromtimestamp(record.at, UTC).isoformat(timespec="seconds"),
                _cell(record.question),
                _cell(record.page),
                record.outcome,
                record.mode,
                record.reason,
                _cell(" ".join(record.cited)),
                f"{record.cost_microusd / 1e6:.6f}",
                record.first_text_ms,
                record.total_ms,
                {True: "yes", False: "no", None: ""}[record.helpful],
                _cell(record.note),
            ]
        )
    # Without the byte order mark, Excel takes the file for a legacy charset.
    return text.getvalue().encode("utf-8-sig")


def as_cases(records: list[Record]) -> str:
    """Each up-voted question that stands alone, with the pages that its answers cited."""
    cases: dict[str, dict[str, None]] = {}
    for record in records:
        if record.helpful and record.cited and record.stands_alone:
            cases.setdefault(record.question, {}).update(dict.fromkeys(record.cited))
    lines = (
        json.dumps({"question": asked, "pages": list(pages)}) for asked, pages in cases.items()
    )
    return "".join(f"{line}\n" for line in lines)


def _cell(text: str) -> str:
    """No part may start a formula, even where a locale splits cells at semicolons or tabs."""
    return _FORMULA.sub(r"\1'", inert(text).strip())


def _money(dollars: float) -> str:
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def _short(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= 80 else f"{line[:79]}…"


def _lines(report: Report) -> Iterator[str]:
    first, last = report.days[0].day, report.days[-1].day
    yield f"{_short(report.site)}: {counted(report.questions, 'question')}, {first} to {last}"
    if report.questions:
        yield (
            f"{report.grounded / report.questions:.0%} had a grounded answer. "
            f"Votes: {report.up_votes:,} up, {report.down_votes:,} down."
        )
        yield "\nContent gaps: no grounded answer, or a down vote"
        yield from (line for gap in report.gaps[:_ROWS] for line in _gap(gap))
        if not report.gaps:
            yield "  None."
        yield "\nMost asked"
        yield from (
            f"{topic.count:>7,}  {_short(topic.question)}" for topic in report.topics[:_ROWS]
        )
        yield "\nMost cited pages"
        for page in report.most_cited[:_ROWS]:
            yield f"{page.count:>7,}  {_short(page.title)}  {_short(page.url)}"
        yield f"\nNever cited: {counted(len(report.never_cited), 'page')}"
        yield from (f"{'':>9}{_short(page.url)}" for page in report.never_cited[:_ROWS])
        if len(report.never_cited) > _ROWS:
            yield f"{'':>9}… --html lists them all"

    budget = report.daily_budget_usd
    yield f"\nBy day, against caps of {report.daily_answers:,} answers and {_money(budget)}"
    yield f"  {'day':<10} {'asked':>7} {'quotes':>7} {'Claude':>7} {'cost':>9}"
    for day in report.days:
        used = max(day.dollars / (budget or 1), day.answers / (report.daily_answers or 1))
        bar = f"  {'█' * round(min(1, used) * _BAR_WIDTH):·<{_BAR_WIDTH}} {used:.0%}"
        counts = f"{day.questions:>7,} {day.quotes:>7,} {day.answers:>7,}"
        yield f"  {day.day} {counts} {_money(day.dollars):>9}{bar}"
    yield f"  Total: {_money(report.dollars)}"
    for reason, count in report.quotes_by_reason.items():
        yield f"Quotes because {REASONS[reason]}: {count:,} ({count / report.questions:.0%})"
    for mode, times in report.first_text_ms.items():
        yield f"Time to first text, {mode}: median {times['median']:,} ms, p95 {times['p95']:,} ms"


def _gap(gap: Topic) -> Iterator[str]:
    yield f"{gap.count:>7,}  {_short(gap.question)}"
    page = gap.nearest_page
    yield f"{'':>9}nearest page: {_short(page.url) if page else 'none'}"
    yield from (f"{'':>9}note: {_short(note)}" for note in gap.notes)
