"""Indexing and search beside Pagefind, and on a site ten times the size."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from bench.sites import WORK, Cost, Sites, debian, home_for, index, measure, peers
from quoth.home import Home
from quoth.indexing.search import Index

ROUNDS = 3


def indexing(sites: Sites) -> Iterator[str]:
    site = debian("python3.11-doc")
    rounds = [(index("python3.11-doc", site).cpu_s, _pagefind(site).cpu_s) for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    yield f"python3.11-doc: {ours:.1f} s of CPU, Pagefind {theirs:.1f} s: {ours / theirs:.2f} times"


def search(sites: Sites) -> Iterator[str]:
    name, site, questions = sites.large()
    index(name, site)
    _pagefind(site)
    command: list[str | Path] = ["node", "search.js", peers() / "bundle", json.dumps(questions)]
    theirs = float(subprocess.check_output(command, cwd=peers()))
    ours = mean(_search_ms(name, questions))
    yield f"{name}: {ours:.2f} ms of CPU, Pagefind {theirs:.1f} ms: {ours / theirs:.3f} times"


def scale(sites: Sites) -> Iterator[str]:
    name, site, questions = sites.large()
    tenfold = WORK / "tenfold"
    shutil.rmtree(tenfold, ignore_errors=True)
    for copy in range(10):
        # Each copy's blocks differ by a word, so that none is skipped as a duplicate.
        for file in site.rglob("*.html"):
            target = tenfold / str(copy) / file.relative_to(site)
            target.parent.mkdir(parents=True, exist_ok=True)
            ending = rb" copy%d\g<0>" % copy
            target.write_bytes(re.sub(rb"</(?:p|li|td|pre)>", ending, file.read_bytes()))
    one, ten = index(name, site), index("tenfold", tenfold)
    times = _search_ms("tenfold", questions)
    yield (
        f"10 x {name} ({len(_open('tenfold').pages):,} pages): {ten.cpu_s / one.cpu_s:.1f} times "
        f"the CPU, {ten.peak_mib:.0f} MiB; "
        f"a search {median(times):.1f} ms, the slowest {max(times):.1f}"
    )


def _pagefind(site: Path) -> Cost:
    folder = peers()
    shutil.rmtree(folder / "bundle", ignore_errors=True)
    program = next(folder.glob("node_modules/@pagefind/*/bin/pagefind_extended"))
    return measure(
        [program, "--silent", "--site", site, "--output-path", folder / "bundle"], folder
    )


def _open(name: str) -> Index:
    return Index(Home.open(home_for(name)))


def _search_ms(name: str, questions: list[str]) -> list[float]:
    """Like the peer's: the second pass, with the first five results loaded."""
    opened, times = _open(name), []
    for question in questions * 2:
        started = time.process_time()
        for passage_id in opened.search(opened.query(question))[:5]:
            opened.passage(passage_id)
        times.append(1000 * (time.process_time() - started))
    return times[len(questions) :]
