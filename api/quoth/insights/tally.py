"""Counting every row of the log in one pass, in memory that does not grow with the log."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Literal

from quoth.answering.greetings import greeting_in
from quoth.log.record import Record

Kind = Literal["asked", "unanswered", "voted_down"]

_BATCH = 100  # More rows than this outlive the collector's young generations, which is slow.
_SHORT_CHARS = 20
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE asked (question);
    CREATE TABLE troubles (kind, question, at, page, stands_alone, by_model, is_down);
    CREATE TABLE votes (question, page, worth);
    CREATE TABLE notes (kind, question, at, helpful, note);
    CREATE INDEX notes_by_question ON notes (question, at);
"""


@dataclass(frozen=True)
class Asked:
    """The rows with one wording. All but the count are of those that went wrong."""

    question: str
    count: int
    down_votes: int = 0
    stands_alone: bool = True  # At least once.
    at: float = 0  # This and the rest are of the latest row.
    page: str = ""
    by_model: bool = False


@dataclass(frozen=True)
class Note:
    id: int
    question: str
    at: float
    helpful: bool
    note: str


@dataclass
class DayTally:
    questions: int = 0
    quotes: int = 0
    failures: int = 0
    limits: Counter[str] = field(default_factory=Counter)
    caps: set[tuple[float | None, int | None]] = field(default_factory=set)


class Tally:
    """What visitors wrote goes to a temporary database, which SQLite deletes on closing."""

    def __init__(self) -> None:
        self.greetings = 0
        self.grounded = 0
        self.votes: Counter[bool] = Counter()
        self.reasons: Counter[str] = Counter()
        self.citations: Counter[str] = Counter()
        self.days: dict[int, DayTally] = defaultdict(DayTally)  # By days since 1970.
        self.first_text_ms: dict[str, Counter[int]] = defaultdict(Counter)
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def add(self, records: Iterable[Record]) -> None:
        records = iter(records)
        while batch := list(islice(records, _BATCH)):
            questions = [record for record in batch if not _is_greeting(record)]
            self.greetings += len(batch) - len(questions)
            for record in questions:
                self._count(record)
            self._keep(questions)
            noted = [(_kind(r), r.question, r.at, r.helpful, r.note) for r in batch if r.note]
            self._db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", noted)

    @property
    def questions(self) -> int:
        return sum(day.questions for day in self.days.values())

    def total(self, kind: Kind) -> int:
        if kind == "asked":
            return self.questions
        return self._number("SELECT count(*) FROM troubles WHERE kind = ?", kind)

    def commonest(self, kind: Kind, most: int) -> list[Asked]:
        if kind == "asked":
            query = "SELECT question, count(*) FROM asked GROUP BY 1 ORDER BY 2 DESC LIMIT ?"
            found = self._db.execute(query, (most,)).fetchall()
            query = "SELECT question FROM troubles WHERE is_down"
            wanted = {question for question, _ in found}
            down = Counter(text for (text,) in self._db.execute(query) if text in wanted)
            return [Asked(question, count, down[question]) for question, count in found]
        # Beside a single max(), SQLite takes the bare columns from the row that has it.
        query = """
            SELECT question, count(*), sum(is_down), sum(stands_alone) > 0, max(at), page, by_model
            FROM troubles WHERE kind = ? GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 5 DESC LIMIT ?"""
        return [Asked(*row) for row in self._db.execute(query, (kind, most))]

    def notes_on(self, kind: Kind, questions: list[str], most: int) -> tuple[list[Note], int]:
        """The latest notes on these wordings, oldest first, and how many there are in all."""
        marks = ", ".join("?" * len(questions))
        rows = f"FROM notes WHERE ? IN ('asked', kind) AND question IN ({marks})"
        latest = self._notes(f"{rows} ORDER BY at DESC LIMIT {most}", kind, *questions)
        return list(latest)[::-1], self._number(f"SELECT count(*) {rows}", kind, *questions)

    def notes(self) -> Iterator[Note]:
        """Newest first."""
        return self._notes("FROM notes ORDER BY rowid DESC")

    def note_count(self) -> int:
        return self._number("SELECT count(*) FROM notes")

    def approved(self) -> Iterator[tuple[str, list[str]]]:
        """Questions that stand alone, each with the cited pages voted up more often than down."""
        query = """
            SELECT question, page FROM votes GROUP BY 1, 2 HAVING sum(worth) > 0
            ORDER BY 1, min(rowid)"""
        for question, rows in groupby(self._db.execute(query), lambda row: row[0]):
            yield question, [page for _, page in rows]

    def close(self) -> None:
        self._db.close()

    def _count(self, record: Record) -> None:
        day = self.days[int(record.at // 86400)]
        day.questions += 1
        day.caps.add((record.daily_budget_usd, record.daily_answers))
        if record.reason:
            day.quotes += 1
            self.reasons[record.reason] += 1
        if record.reason == "budget":
            day.limits[record.limit or "unrecorded"] += 1
        if record.reason == "unavailable" or record.outcome == "error":
            day.failures += 1
        # The passages under "No clear answer" are logged as cited too.
        if record.outcome == "grounded":
            self.grounded += 1
            for url in record.cited:
                self.citations[url] += 1
        if record.helpful is not None:
            self.votes[record.helpful] += 1
        if record.first_text_ms is not None:
            self.first_text_ms[record.mode][record.first_text_ms] += 1

    def _keep(self, records: list[Record]) -> None:
        troubles = [
            (kind, r.question, r.at, r.page, r.stands_alone, r.mode == "claude", r.helpful is False)
            for r in records
            if (kind := _kind(r)) != "asked"
        ]
        votes = [
            (record.question, page, 1 if record.helpful else -1)
            for record in records
            if record.helpful is not None and record.stands_alone
            for page in record.cited
        ]
        self._db.executemany("INSERT INTO asked VALUES (?)", [(r.question,) for r in records])
        self._db.executemany("INSERT INTO troubles VALUES (?, ?, ?, ?, ?, ?, ?)", troubles)
        self._db.executemany("INSERT INTO votes VALUES (?, ?, ?)", votes)

    def _notes(self, rows: str, *values: str) -> Iterator[Note]:
        query = f"SELECT rowid, question, at, helpful, note {rows}"
        for number, question, at, helpful, note in self._db.execute(query, values):
            yield Note(number, question, at, bool(helpful), note)

    def _number(self, query: str, *values: str) -> int:
        return int(self._db.execute(query, values).fetchone()[0])


def _kind(record: Record) -> Kind:
    if record.helpful is False and record.outcome != "ungrounded":
        return "voted_down"
    # An up vote says that the closest passages were the answer after all.
    return "unanswered" if record.outcome == "ungrounded" and not record.helpful else "asked"


def _is_greeting(record: Record) -> bool:
    if record.reason == "greeting":
        return True
    # Rows without caps are from before greetings were told apart. Reading each one is slow.
    is_likely = record.outcome != "grounded" or len(record.question) <= _SHORT_CHARS
    return record.daily_answers is None and is_likely and bool(greeting_in(record.question))
