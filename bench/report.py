"""`quoth report` over a large log."""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import closing

from bench.sites import Sites, home_for, index, measure
from quoth.home import Home
from quoth.indexing.search import Index
from quoth.log.questions import Outcome, Record, open_log

QUESTIONS = 100_000


def report(sites: Sites) -> Iterator[str]:
    _, site, asked = sites.large()
    index("report", site)
    home, now, chance = Home.open(home_for("report")), time.time(), random.Random(0)
    pages = Index(home).pages
    words = [word for page in pages for word in page.title.split()]
    with closing(open_log(home)) as log:
        log.forget_before(now)
        for number in range(QUESTIONS):
            # Nearly every question is worded differently, which is the hard case for grouping.
            question = " ".join([chance.choice(asked), *chance.sample(words, 3)])
            at, cited = now - chance.uniform(0, 29 * 86400), [f"/{chance.choice(pages).url}"]
            outcome: Outcome = "grounded" if number % 4 else "ungrounded"
            record = Record(str(number), at, question, "", outcome, "claude", None, cited, 9, 9, 9)
            log.put(record, 0)
    exports = ["--html", "report.html", "--csv", "report.csv"]
    cost = measure([sys.executable, "-m", "quoth", "report", *exports], home.folder)
    yield f"{QUESTIONS:,} questions, with HTML and CSV: {cost.cpu_s:.1f} s of CPU"
