"""Indexing and search beside Pagefind, and on a site ten times the size."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import mean, median

from bench.rounds import alternate, median_and_range
from bench.sites import WORK, Cost, Sites, debian, home_for, index, measure, peers
from quoth.home import Home
from quoth.indexing.search import Index

_EDITED_PAGE = "library/json.html"


def indexing(sites: Sites) -> Iterator[str]:
    site = debian("python3.11-doc")
    yield _beside_pagefind(site, lambda: _first_build("python3.11-doc", site))


def rebuild(sites: Sites) -> Iterator[str]:
    """Pagefind starts again, whatever has changed."""
    site = WORK / "edited"
    shutil.rmtree(site, ignore_errors=True)
    shutil.copytree(debian("python3.11-doc"), site, symlinks=True)
    _first_build("edited", site)
    page, edits = site / _EDITED_PAGE, count()

    def edit_and_index() -> Cost:
        added = b"<h2>Edit %d</h2><p>This section is new.</p>" % next(edits)
        page.write_bytes(page.read_bytes().replace(b"</h1>", b"</h1>" + added, 1))
        return index("edited", site)

    yield _beside_pagefind(site, edit_and_index)


def _first_build(name: str, site: Path) -> Cost:
    shutil.rmtree(Home.open(home_for(name)).state_dir)
    return index(name, site)


def _beside_pagefind(site: Path, build: Callable[[], Cost]) -> str:
    rounds = alternate(lambda: _timed(build), lambda: _timed(lambda: _pagefind(site)))
    parts = []
    for clock in ("CPU", "wall"):
        pairs = [(ours[clock], theirs[clock]) for ours, theirs in rounds]
        ours_s, theirs_s = map(median, zip(*pairs, strict=True))
        ratios = median_and_range(ours / theirs for ours, theirs in pairs)
        parts.append(f"{clock} {ours_s:.1f} s, Pagefind {theirs_s:.1f} s: {ratios} times")
    return f"python3.11-doc: {'; '.join(parts)}"


def _timed(run: Callable[[], Cost]) -> dict[str, float]:
    started = time.monotonic()
    cost = run()
    return {"CPU": cost.cpu_s, "wall": time.monotonic() - started}


def search(sites: Sites) -> Iterator[str]:
    name, site, questions = sites.large()
    index(name, site)
    _pagefind(site)
    command: list[str | Path] = ["node", "search.js", peers() / "bundle", json.dumps(questions)]
    pairs = alternate(
        lambda: mean(_search_ms(name, questions)),
        lambda: float(subprocess.check_output(command, cwd=peers())),
    )
    our_ms, their_ms = map(median, zip(*pairs, strict=True))
    ratios = median_and_range((ours / theirs for ours, theirs in pairs), 3)
    yield f"{name}: {our_ms:.1f} ms of CPU, Pagefind {their_ms:.0f} ms: {ratios} times"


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
    one, ten = _first_build(name, site), _first_build("tenfold", tenfold)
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
