"""`quoth report`: the report, and each file that the owner asked to have written."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from quoth.answering.owner import owners_assistant
from quoth.home import Home
from quoth.insights import exports, summary
from quoth.insights.cases import pinned_cases
from quoth.insights.report import complaints_to_list, report_of
from quoth.insights.stores import open_stores
from quoth.insights.tally import Tally
from quoth.log.record import Record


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
        with open_stores(home, now) as stores:
            log = stores.log
            while log.store.list_earlier_rows(log.start):
                pass
            rows = log.store.since(log.start)
            tally = Tally(_copied(rows, wanted.csv_file) if wanted.csv_file else rows)
            items = await complaints_to_list(assistant, stores)
            report = report_of(assistant.index, stores, tally, items, notices)
            if wanted.html_file:
                with _create(wanted.html_file) as file:
                    file.writelines(exports.as_html(report, items, log))
            if wanted.eval_file:
                with _create(wanted.eval_file) as file:
                    file.writelines(exports.as_cases(pinned_cases(stores), log))
    return json.dumps(asdict(report), indent=2) if wanted.as_json else summary.as_text(report)


def _copied(rows: Iterable[Record], csv_file: Path) -> Iterator[Record]:
    """Writes each row as it passes, so that a large log is read only once."""
    with _create(csv_file) as file:
        file.write(exports.CSV_HEAD)
        for row in rows:
            file.write(exports.csv_line(row))
            yield row


def _create(path: Path) -> TextIO:
    """Write where the owner said, even to a pipe. A new file is for their eyes only."""
    return open(path, "w", encoding="utf-8", newline="", opener=partial(os.open, mode=0o600))
