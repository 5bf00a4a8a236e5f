"""`quoth report`: one pass over the log, and each thing that the owner asked to have written."""

import json
import os
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from redis import RedisError

from quoth.answering.owner import owners_assistant
from quoth.errors import QuothError
from quoth.home import Home
from quoth.insights import exports, summary
from quoth.insights.cases import pinned_cases
from quoth.insights.days import Day, days_of
from quoth.insights.report import Reporter
from quoth.insights.tally import Tally
from quoth.insights.whereabouts import place_of
from quoth.limits.arithmetic import utc_day
from quoth.limits.limiter import open_ledger
from quoth.log.stores import open_log


@dataclass(frozen=True)
class Wanted:
    as_json: bool = False
    html_file: Path | None = None
    csv_file: Path | None = None
    eval_file: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.html_file, self.csv_file, self.eval_file) if file]


async def write_report(home: Home, notices: list[str], wanted: Wanted, now: float) -> str:
    """Write the files, and return what to print. Raises QuothError if a store is down."""
    async with owners_assistant(home, use_model=False) as assistant:
        with closing(Tally()) as tally:
            days = _read(home, tally, wanted.csv_file, now)
            reporter = Reporter(home, assistant, tally)
            report = await reporter.report(days, place_of(home), notices)
            if wanted.html_file:
                with _create(wanted.html_file) as file:
                    file.writelines(exports.as_html(report, reporter.other_notes()))
            if wanted.eval_file:
                with _create(wanted.eval_file) as file:
                    file.writelines(exports.as_cases(pinned_cases(home), tally.approved()))
    return json.dumps(asdict(report), indent=2) if wanted.as_json else summary.as_text(report)


def _read(home: Home, tally: Tally, csv_file: Path | None, now: float) -> list[Day]:
    log_days = home.settings.log_days
    try:
        with ExitStack() as stack:
            ledger = stack.enter_context(closing(open_ledger(home)))
            spent = ledger.spent([utc_day(now - ago * 86400) for ago in range(log_days, -1, -1)])
            records = stack.enter_context(closing(open_log(home))).since(now - log_days * 86400)
            if csv_file:
                records = exports.through_csv(records, stack.enter_context(_create(csv_file)))
            tally.add(records)
    except (sqlite3.Error, RedisError) as error:
        place = "redis_url" if home.settings.redis_url else home.state_dir
        raise QuothError(f"Cannot read the log or the ledger: {error}. Check {place}.") from None
    return days_of(spent, tally.days)


def _create(path: Path) -> TextIO:
    """Write where the owner said, even to a pipe. A new file is for their eyes only."""
    return open(path, "w", encoding="utf-8", newline="", opener=partial(os.open, mode=0o600))
