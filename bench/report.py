"""The desk and `quoth report` over a large log, on each store."""

import random
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.sites import HERE, Sites, debian, home_for, index, measure
from quoth.home import Home
from quoth.indexing.store import Store
from quoth.insights.cases import read_cases
from quoth.limits.arithmetic import utc_day
from quoth.log.record import Part, Record
from quoth.log.stores import LOG_FILE, entries_of, open_log
from tests.support.desk import PASSWORD, Owner
from tests.support.servers import ProcessServer, RedisServer

QUESTIONS = 1_000_000


def report(sites: Sites) -> Iterator[str]:
    # A server would embed a larger site in the background, and that would count as the desk's CPU.
    name, site = "mkdocs-doc", debian("mkdocs-doc")
    asked = [case.question for case in read_cases(HERE / "questions/mkdocs/questions.jsonl")]
    index("report", site)
    folder = home_for("report")
    env, settings = folder / ".env", f"QUOTH_DESK_PASSWORD='{PASSWORD}'\n"
    for file in (folder / ".quoth").glob(f"{LOG_FILE}*"):
        file.unlink()
    env.write_text(settings)
    yield from (f"{name}, SQLite: {line}" for line in _on_store(folder, asked))
    with TemporaryDirectory() as scratch, closing(RedisServer(Path(scratch))) as server:
        env.write_text(f"{settings}QUOTH_REDIS_URL={server.url}\nQUOTH_SECRET={'s' * 32}\n")
        yield from (f"{name}, Redis: {line}" for line in _on_store(folder, asked))
    env.unlink()


def _on_store(folder: Path, asked: list[str]) -> Iterator[str]:
    home = Home.open(folder)
    records, start = _records(home, asked), time.time() - 30 * 86400
    with closing(open_log(home)) as log:
        while batch := list(islice(records, 500)):
            log.write(start, batch, added=entries_of(batch))
    yield from _desk_pages(folder, max(asked[0].split(), key=len))
    yield _measured(folder)


def _desk_pages(folder: Path, word: str) -> Iterator[str]:
    """Each page's first view, in a server that has just started."""
    with closing(ProcessServer(folder)) as server, closing(Owner(server)) as owner:
        process, day = psutil.Process(server.process.pid), utc_day(time.time() - 20 * 86400)
        searches = (
            "",
            "show=voted_down",
            f"day={day}",
            f"q={word}",
            "q=zzzz",
            f"q={word}&show=nothing",
        )
        for path in (
            "",
            *(f"conversations?{each}" for each in searches),
            "todo",
            "todo?skip=4",
            "pages",
        ):
            started, cpu_s = time.monotonic(), sum(process.cpu_times()[:2])
            owner.http.get(path, timeout=60).raise_for_status()
            cpu_s = sum(process.cpu_times()[:2]) - cpu_s
            yield f"desk/{path} in {time.monotonic() - started:.2f} s, with {cpu_s:.2f} s of CPU"


def _measured(folder: Path) -> str:
    exports = ["--html", "report.html", "--csv", "report.csv", "--eval", "report.jsonl"]
    cost = measure([sys.executable, "-m", "quoth", "report", *exports], folder)
    spent = f"{cost.cpu_s:.1f} s of CPU, {cost.peak_mib:.0f} MiB"
    return f"{QUESTIONS:,} questions, with every export: {spent}"


def _records(home: Home, asked: list[str]) -> Iterator[Record]:
    pages, chance = Store(home.current_index()).pages, random.Random(0)
    words = [word for page in pages for word in page.title.split()]
    span_s = 29 * 86400
    start = time.time() - span_s
    for number in range(QUESTIONS):
        helpful = chance.choices([None, True, False], [90, 6, 4])[0]
        page = chance.choice(pages)
        yield Record(
            id=secrets.token_urlsafe(16),
            at=start + span_s * number / QUESTIONS,
            # Nearly every question is worded differently, which is the hard case for counting.
            question=" ".join([chance.choice(asked), *chance.sample(words, 3)]),
            page="",
            outcome="grounded" if number % 4 else "ungrounded",
            mode="claude",
            reason=None,
            cited=[f"/{page.url}"],
            cost_microusd=900,
            first_text_ms=chance.randrange(200, 2000),
            total_ms=3000,
            helpful=helpful,
            note=" ".join(chance.sample(words, 12)) if helpful is False else "",
            daily_budget_usd=50,
            daily_answers=50_000,
            answer=[Part(" ".join(chance.choices(words, k=60)), 1, f"/{page.url}", page.title)],
        )
