"""Scoring retrieval against questions whose right pages are known."""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from quoth.answering.context import gather
from quoth.answering.question import LONGEST_QUESTION, Question
from quoth.errors import QuothError
from quoth.files import read_text
from quoth.indexing.search import Index
from quoth.terminal import counted, one_line, progress

_EXAMPLE = '{"question": "How do I install it?", "pages": ["install.html"]}'


@dataclass(frozen=True)
class Case:
    question: str
    pages: list[str]


@dataclass(frozen=True)
class Result:
    question: str
    pages: list[str]
    rank: int | None  # Of the best gold page, if it is in the top ten.
    sent: bool
    found: list[str]
    unindexed: list[str]


@dataclass(frozen=True)
class Scores:
    """Percentages."""

    questions: int
    hit_at_1: float
    hit_at_5: float
    mrr: float
    sent: float
    misses: list[Result]


def read_cases(path: Path) -> list[Case]:
    """Raises QuothError, naming the first bad line."""
    cases = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = {key.lower(): value for key, value in json.loads(line).items()}
            question, pages = fields["question"], fields["pages"]
            pages = [pages] if isinstance(pages, str) else pages
            valid = isinstance(pages, list) and pages and all(isinstance(p, str) for p in pages)
            if not (
                valid and all(map(_path, pages)) and Question(question=question[:LONGEST_QUESTION])
            ):
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            is_json = not isinstance(error, json.JSONDecodeError)
            cause = "needs a question and its pages" if is_json else "is not one JSON object"
            raise QuothError(f"{path}, line {number} {cause}. Write it like {_EXAMPLE}") from None
        cases.append(Case(question, [page.strip() for page in pages]))
    if not cases:
        raise QuothError(f"{path} has no questions. Write one on each line, like {_EXAMPLE}")
    return cases


def evaluate(index: Index, cases: list[Case], context_tokens: int) -> list[Result]:
    results = []
    for case in progress(cases, "Searching"):
        named = {page: index.page_at(_path(page)) for page in case.pages}
        gold = {page.url for page in named.values() if page}
        context = gather(
            index, Question(question=case.question[:LONGEST_QUESTION]), [], context_tokens
        )
        found = [page.url for page in index.best_pages(context.ranked, 10)]
        sent = {index.page_of(at).url for at in context.sent}
        results.append(
            Result(
                question=case.question,
                pages=case.pages,
                rank=next((rank for rank, url in enumerate(found, 1) if url in gold), None),
                sent=bool(gold & sent),
                found=found[:3],
                unindexed=[name for name, page in named.items() if page is None],
            )
        )
    return results


def score(results: list[Result]) -> Scores:
    def percent(total: float) -> float:
        return round(100 * total / len(results), 1)

    ranks = [result.rank for result in results if result.rank]
    return Scores(
        questions=len(results),
        hit_at_1=percent(ranks.count(1)),
        hit_at_5=percent(sum(rank <= 5 for rank in ranks)),
        mrr=percent(sum(1 / rank for rank in ranks)),
        sent=percent(sum(result.sent for result in results)),
        misses=[result for result in results if not (result.sent and (result.rank or 6) <= 5)],
    )


def describe(scores: Scores) -> str:
    lines = []
    for miss in scores.misses:
        place = f"rank {miss.rank}" if miss.rank else "not in the top ten"
        note = "not indexed" if miss.unindexed == miss.pages else place
        note += "" if miss.sent else ", not sent"
        lines += [
            f"Missed: {one_line(miss.question)}",
            f"  wanted {one_line(', '.join(miss.pages))} ({note})",
            f"  found  {one_line(', '.join(url or '/' for url in miss.found)) or 'nothing'}",
        ]
    summary = (
        f"{counted(scores.questions, 'question')}: hit@1 {scores.hit_at_1}, "
        f"hit@5 {scores.hit_at_5}, MRR@10 {scores.mrr}, gold page sent {scores.sent}"
    )
    return "\n".join([*lines, summary])


def _path(page: str) -> str:
    return urlsplit(page.replace("\\", "/")).path or "index.html"
