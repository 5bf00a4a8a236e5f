"""What only a pass over every row of the log can count."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing

from quoth.log.record import Record

_MOST_WORDINGS = 500


class Tally:
    def __init__(self, records: Iterable[Record]) -> None:
        self.grounded = 0
        self.unanswered = 0
        self.reasons: Counter[str | None] = Counter()
        self.citations: Counter[str] = Counter()
        self.first_text_ms: dict[str, list[int]] = defaultdict(list)  # By mode.
        # The wordings may not fit in memory, so they go to a database that closing deletes.
        with closing(sqlite3.connect("")) as db:
            db.execute("CREATE TABLE asked (question)")
            db.executemany("INSERT INTO asked VALUES (?)", self._questions(records))
            query = "SELECT question, count(*) FROM asked GROUP BY 1 ORDER BY 2 DESC LIMIT ?"
            self.commonest: dict[str, int] = dict(db.execute(query, (_MOST_WORDINGS,)))

    def _questions(self, records: Iterable[Record]) -> Iterator[tuple[str]]:
        """Counts each row on the way."""
        for record in records:
            self.reasons[record.reason] += 1
            if record.reason == "greeting":
                continue
            # Passages that merely may help are logged as cited too.
            if record.outcome == "grounded":
                self.grounded += 1
                for page in record.cited:
                    self.citations[page] += 1
            elif record.trouble in ("nothing", "uncited"):
                self.unanswered += 1
            if record.first_text_ms is not None:
                self.first_text_ms[record.mode].append(record.first_text_ms)
            yield (record.question,)
