"""Whether citations of real sites highlight the right sentence in Chromium."""

import random
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import sync_playwright

from bench.sites import DEBIAN, Sites, debian, home_for, hugo, index
from quoth.answering.citations import Citer
from quoth.answering.events import Citation
from tests.support.browser import highlighted_pixels, launch
from tests.support.servers import ThreadServer

SAMPLE = 50
# The text of the element that holds the match, if that does not end before the cited section.
_TARGET_TEXT = """() => {
    const target = document.querySelector(":target");
    const name = decodeURIComponent(location.hash.slice(1));
    const anchor = document.getElementById(name) ?? document.getElementsByName(name)[0];
    if (!target || (name && !anchor)) return "";
    const place = anchor ? anchor.compareDocumentPosition(target) : 0;
    return place == Node.DOCUMENT_POSITION_PRECEDING ? "" : target.textContent;
}"""


def citations(sites: Sites) -> Iterator[str]:
    for name, site in ({name: debian(name) for name in DEBIAN} | {"hugo": hugo()}).items():
        missed = check_site(name, site)
        yield f"{name}: {SAMPLE - len(missed)} of {SAMPLE} highlight the right sentence"
        yield from (f"  missed {citation.url}" for citation in missed)


def check_site(name: str, site: Path, seed: int = 0) -> list[Citation]:
    """The misses in a sample of all the site's sentences, rows and code."""
    index(name, site)
    with closing(ThreadServer(home_for(name))) as server, sync_playwright() as playwright:
        opened = server.app.follower.served.index
        passages = opened.passages(0, len(opened.sizes))
        units = [(number, at) for number, passage in enumerate(passages) for at in passage.citable]
        citer = Citer(opened, server.url)
        sample = random.Random(seed).sample(units, SAMPLE)
        tab = launch(playwright).new_page()
        tab.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        cited = [citer.cite(number, at, at) for number, at in sample]
        return [citation for citation in cited if not lands(tab, citation.url, citation.quote)]


def lands(tab: Any, url: str, quote: str) -> bool:
    """Something on screen is highlighted, in the right section, in an element with the quote."""
    tab.goto("about:blank")
    tab.goto(url)
    with suppress(BrowserTimeout):
        tab.wait_for_selector(":target", state="attached", timeout=3000)
    # Footnote marks and line numbers may stand between the quote's characters, and Quoth adds
    # punctuation of its own after a term and in a formula.
    held = iter(tab.evaluate(_TARGET_TEXT))
    has_quote = all(character in held for character in filter(str.isalnum, quote))
    return has_quote and any(highlighted_pixels(tab) for _ in range(10))
