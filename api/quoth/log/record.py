"""One row of the question log."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["grounded", "ungrounded", "error", "stopped"]


# Not frozen, which would add seconds to reading a million rows.
@dataclass(slots=True)
class Record:
    id: str
    at: float
    question: str
    page: str  # Pages are paths from the host, and only ever those of the index.
    outcome: Outcome
    mode: str
    reason: str | None
    cited: list[str]
    cost_microusd: int
    first_text_ms: int | None
    total_ms: int
    helpful: bool | None = None
    note: str = ""
    stands_alone: bool = True  # It needs no page, selection or earlier turn to make sense.
    limit: str = ""  # The cap that was hit: daily_budget_usd, daily_answers or visitor_per_day.
    daily_budget_usd: float | None = None  # The caps that held when it was asked.
    daily_answers: int | None = None
