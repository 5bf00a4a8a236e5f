"""The report for a terminal, and the words that the HTML report shares with it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from quoth.insights.days import LIMITS, Day
from quoth.insights.report import PageCount, Report, Topic
from quoth.insights.tally import Note
from quoth.insights.verdicts import Status
from quoth.terminal import counted, one_line

T = TypeVar("T")

REASONS = {
    "no_key": "no key was set",
    "budget": "a daily cap was reached",
    "unavailable": "Claude gave no answer, or the ledger was down",
}
# Each list's heading and remedy.
TROUBLES: dict[Status, tuple[str, str]] = {
    "lacking": ("Content gaps", "The site lacks an answer. Write it."),
    "missed": (
        "Missed answers",
        "The site may have it, but the visitor got no sure answer. "
        "If the section answers it, pin it. If not, write it.",
    ),
    "voted_down": ("Voted down", "Read the note, then mend the page or pin a better section."),
    "follow_up": (
        "Unanswered follow-ups",
        "These depend on a conversation or a page, so they cannot be checked alone.",
    ),
    "solved": ("Solved", "These went wrong before, and get a sure answer now."),
}
_ROWS = 10
_NOTES = 3
_LINE_CHARS = 100
_BAR_WIDTH = 20
_INDENT = " " * 9


def as_text(report: Report) -> str:
    return "\n".join(_lines(report))


def money(dollars: float) -> str:
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def left_out(count: int, kind: str) -> str:
    return f"Not listed: {counted(count, f'rarer {kind}')}. --csv has every row."


def _lines(report: Report) -> Iterator[str]:
    first, last = report.days[0].day, report.days[-1].day
    yield f"{_short(report.site)}: {counted(report.questions, 'question')}, {first} to {last}"
    yield from (f"! {alert}" for alert in report.alerts)
    if report.questions:
        yield (
            f"{report.grounded / report.questions:.0%} had a grounded answer. "
            f"Votes: {report.up_votes:,} up, {report.down_votes:,} down."
        )
        yield f"Read from {report.log}"
    yield from report.notices
    if report.questions:
        yield from _questions(report)
    if report.other_notes:
        yield "\nOther notes"
        yield from _cut(report.other_notes, _note, total=report.other_note_count)

    yield "\nBy day, against the caps that held"
    yield f"  {'day':<10} {'asked':>7} {'quotes':>7} {'Claude':>7} {'cost':>9}"
    yield from map(_day, report.days)
    yield f"  Total: {money(report.dollars)}"
    for reason, count in report.quotes_by_reason.items():
        yield f"Quotes because {REASONS[reason]}: {count:,} ({count / report.questions:.0%})"
    for mode, times in report.first_text_ms.items():
        yield f"Time to first text, {mode}: median {times['median']:,} ms, p95 {times['p95']:,} ms"


def _questions(report: Report) -> Iterator[str]:
    for status, (heading, remedy) in TROUBLES.items():
        if topics := report.listed(status):
            yield f"\n{heading}. {remedy}"
            yield from _cut(topics, _missed if status == "missed" else _trouble)
        elif status == "lacking":
            yield f"\n{heading}: none."
    if count := report.left_out["unanswered"]:
        yield left_out(count, "unanswered question")
    if count := report.left_out["voted_down"]:
        yield left_out(count, "down vote")
    yield "\nMost asked"
    yield from _cut(report.topics, _topic)
    if count := report.left_out["asked"]:
        yield left_out(count, "question")
    yield "\nMost cited pages"
    yield from _cut(report.most_cited, _page)
    yield f"\nNever cited: {counted(len(report.never_cited), 'page')}"
    yield from _cut(report.never_cited, lambda page: [_INDENT + _short(page.url)])


def _cut(
    items: Sequence[T], show: Callable[[T], Iterable[str]], most: int = _ROWS, total: int = 0
) -> Iterator[str]:
    for item in items[:most]:
        yield from show(item)
    if (more := (total or len(items)) - most) > 0:
        yield f"{_INDENT}… and {more:,} more, which --html shows"


def _topic(topic: Topic) -> Iterator[str]:
    others = f"  (and {counted(len(topic.wordings), 'other wording')})" if topic.wordings else ""
    yield f"{topic.count:>7,}  {_short(topic.question)}{others}"


def _trouble(topic: Topic) -> Iterator[str]:
    yield from _topic(topic)
    if topic.section and not topic.pin:
        yield f"{_INDENT}answered by: {_short(topic.section.url)}"
    elif topic.nearest_page:
        yield f"{_INDENT}nearest page: {_short(topic.nearest_page.url)}"
    yield from _notes(topic)


def _missed(topic: Topic) -> Iterator[str]:
    yield from _topic(topic)
    yield from _notes(topic)
    if topic.section:
        yield f"{_INDENT}the site says: {_short(topic.section.quote)}"
    yield from (_INDENT + line for line in topic.pin.split("\n"))


def _notes(topic: Topic) -> Iterator[str]:
    latest = topic.notes[::-1]
    return _cut(latest, lambda note: [f"{_INDENT}note: {_short(note)}"], _NOTES, topic.note_count)


def _note(note: Note) -> Iterator[str]:
    yield f"{'up' if note.helpful else 'down':>7}  {_short(note.question)}"
    yield f"{_INDENT}note: {_short(note.note)}"


def _page(page: PageCount) -> Iterator[str]:
    yield f"{page.count:>7,}  {_short(page.title)}  {_short(page.url)}"


def _day(day: Day) -> str:
    counts = f"{day.questions:>7,} {day.quotes:>7,} {day.answers:>7,}"
    line = f"  {day.day} {counts} {money(day.dollars):>9}"
    shares = []
    if day.daily_budget_usd:
        shares.append((day.dollars / day.daily_budget_usd, money(day.daily_budget_usd)))
    if day.daily_answers:
        shares.append((day.answers / day.daily_answers, counted(day.daily_answers, "answer")))
    if shares:
        used, cap = max(shares)
        line += f"  {'█' * round(min(1, used) * _BAR_WIDTH):·<{_BAR_WIDTH}} {used:.0%} of {cap}"
    return "; ".join([line, *(LIMITS[limit] for limit in day.limits)])


def _short(text: str) -> str:
    line = one_line(text)
    more = len(line) - _LINE_CHARS
    return f"{line[:_LINE_CHARS]}… ({counted(more, 'more character')})" if more > 0 else line
