"""Each day against the caps that held on it, and the troubles that the owner should hear first."""

from dataclasses import dataclass

from quoth.insights.tally import DayTally
from quoth.limits.arithmetic import Totals, utc_day
from quoth.terminal import counted

LIMITS = {
    "daily_budget_usd": "the day's budget was spent",
    "daily_answers": "the day's answers were used up",
    "visitor_per_day": "one visitor had used their share",
    "unrecorded": "a daily cap was reached",
}
_FEWEST_DAYS = 7


@dataclass(frozen=True)
class Day:
    day: str
    questions: int
    quotes: int
    answers: int  # By the model, as the ledger counts them.
    dollars: float
    daily_budget_usd: float | None  # The highest that held that day, if any row recorded it.
    daily_answers: int | None
    limits: dict[str, int]  # The questions that each cap kept from the model.
    failures: int


def days_of(spent: dict[str, Totals], tallies: dict[int, DayTally]) -> list[Day]:
    by_day = {utc_day(number * 86400): tally for number, tally in tallies.items()}
    days = [_day(day, totals, by_day.get(day, DayTally())) for day, totals in spent.items()]
    while len(days) > _FEWEST_DAYS and not (days[0].questions or days[0].dollars):
        del days[0]
    return days


def alerts_of(days: list[Day]) -> list[str]:
    alerts = []
    if failing := {day.day: day.failures for day in days if day.failures}:
        alerts.append(
            f"Claude or the server failed on {_when(failing)}. "
            "Run `quoth check`, and read the server's log."
        )
    for limit, cause in LIMITS.items():
        if hit := {day.day: day.limits[limit] for day in days if limit in day.limits}:
            setting = "the caps" if limit == "unrecorded" else limit
            alerts.append(
                f"{cause.capitalize()}, so Claude did not answer {_when(hit)}. "
                f"To allow more, raise {setting}."
            )
    return alerts


def _day(day: str, totals: Totals, tally: DayTally) -> Day:
    return Day(
        day=day,
        questions=tally.questions,
        quotes=tally.quotes,
        answers=totals.answers,
        dollars=totals.cost_microusd / 1e6,
        daily_budget_usd=max((usd for usd, _ in tally.caps if usd is not None), default=None),
        daily_answers=max((most for _, most in tally.caps if most is not None), default=None),
        limits=dict(tally.limits),
        failures=tally.failures,
    )


def _when(counts: dict[str, int]) -> str:
    days = f"over {len(counts)} days, last on" if len(counts) > 1 else "on"
    return f"{counted(sum(counts.values()), 'question')} {days} {max(counts)}"
