"""Each day against the caps that held on it, and the troubles that the owner should hear first."""

from dataclasses import dataclass

from quoth.insights.stores import Stores
from quoth.limits.arithmetic import utc_day
from quoth.log.stores import DAY_S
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
    daily_budget_usd: float | None  # As the day's last row recorded it, if it did.
    daily_answers: int | None
    limits: dict[str, int]  # The questions that each cap kept from the model.
    failures: int


def days_of(stores: Stores, start: float = 0) -> list[Day]:
    log = stores.log.between(start, stores.log.end)
    numbers = range(int(log.start // DAY_S), int(stores.now // DAY_S) + 1)
    spent = stores.ledger.spent([utc_day(number * DAY_S) for number in numbers])
    asked, quotes, failed = map(log.by_day, ("asked", "quotes", "failed"))
    limits = {limit: log.by_day(f"limit:{limit}") for limit in LIMITS}
    days = []
    for number in numbers:
        name, rows = utc_day(number * DAY_S), log.on_day(number).rows("asked")
        last = next(rows, None) if number in asked else None
        days.append(
            Day(
                day=name,
                questions=asked.get(number, 0),
                quotes=quotes.get(number, 0),
                answers=spent[name].answers,
                dollars=spent[name].cost_microusd / 1e6,
                daily_budget_usd=last.daily_budget_usd if last else None,
                daily_answers=last.daily_answers if last else None,
                limits={limit: hit[number] for limit, hit in limits.items() if number in hit},
                failures=failed.get(number, 0),
            )
        )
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


def _when(counts: dict[str, int]) -> str:
    days = f"over {len(counts)} days, last on" if len(counts) > 1 else "on"
    return f"{counted(sum(counts.values()), 'question')} {days} {max(counts)}"
