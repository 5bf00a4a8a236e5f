"""`quoth eval` on each question set."""

from collections.abc import Iterator

from bench.sites import Sites, home_for, index
from quoth.home import Home
from quoth.indexing.search import Index
from quoth.insights.evaluation import Result, describe, evaluate, read_cases, score


def quality(sites: Sites) -> Iterator[str]:
    if not sites.question_sets:
        yield "skipped: give the question sets with DATA=folder"
    pooled: list[Result] = []
    for questions in sites.question_sets:
        name = questions.parent.name
        home = Home.open(home_for(name))
        index(name, sites.unpacked(questions))
        results = evaluate(Index(home.current_index()), read_cases(questions), 8000)
        pooled += results * (name in ("aws", "ray"))
        yield f"{name}: {describe(score(results)).splitlines()[-1]}"
    if pooled:
        yield f"aws and ray: {describe(score(pooled)).splitlines()[-1]}"
