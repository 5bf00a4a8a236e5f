"""Chromium, driven as a visitor would."""

import io
import shutil

from PIL import Image
from playwright.sync_api import expect

from quoth.answering.citations import Citer
from tests.support.sites import open_index

PHONE = (390, 760)
# The shell is the same engine with no window round it, and takes a quarter less CPU.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_PAINT = """() => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync('::target-text { background: #f0f !important }');
    document.adoptedStyleSheets = [sheet];
}"""
# Each new window would start renderers for its address bar, and one to spare, which no test uses.
_UNUSED_FEATURES = (
    "InitialWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    "SpareRendererForSitePerProcess",
)
# Naming any feature replaces Playwright's list. These of its own hold input back, or call out.
_MEDDLING_FEATURES = (
    "AimEnabled",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
)
_SWITCHES = [
    "--disable-gpu",  # With no GPU, Chromium would emulate one.
    "--disable-software-rasterizer",
    f"--disable-features={','.join(_UNUSED_FEATURES + _MEDDLING_FEATURES)}",
]


def launch(playwright):
    """The system's Chromium if there is one, or else Playwright's own."""
    found = filter(None, map(shutil.which, _PROGRAMS))
    return playwright.chromium.launch(executable_path=next(found, None), args=_SWITCHES)


def highlighted_pixels(page):
    """A page cannot ask what a text directive matched, but it can be looked at."""
    page.evaluate(_PAINT)
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return sum(count for count, colour in image.getcolors(1 << 24) if colour == (255, 0, 255))


def assert_citations_land(tab, server, path):
    """Each citable unit of a page must open inside the next element that has `data-n`."""
    index = open_index(server.folder)
    found, citer = index.page_at(path), Citer(index, server.url)
    ids = range(found.first, found.end)
    citations = [citer.cite(i, at, at) for i in ids for at in index.passage(i).citable]
    tab.goto(f"{server.url}/{path}")
    units = tab.locator("[data-n]")
    assert len(citations) == units.count() > 0
    for number, citation in enumerate(citations):
        tab.goto("about:blank")
        tab.goto(citation.url)
        tab.wait_for_selector(":target", state="attached", timeout=10_000)
        inside = "(unit) => unit.contains(document.querySelector(':target'))"
        assert units.nth(number).evaluate(inside), citation.url


class Visitor:
    def __init__(self, page):
        self.page = page
        self.requests = []
        self.errors = []
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.errors.append(error))
        self.button = page.locator("a[data-quoth]")
        self.panel = page.get_by_role("dialog")
        self.input = self.panel.locator("textarea")
        self.turn = self.panel.locator("article").last
        self.answer = self.turn.locator(".answer")

    def requested(self, part):
        return [request for request in self.requests if part in request.url]

    def open(self):
        self.button.click()
        expect(self.input).to_be_focused()
        return self

    def send(self, question="What is the default port?"):
        self.input.fill(question)
        self.input.press("Enter")
        return self

    def ask(self, *question):
        return self.send(*question).finished()

    def finished(self):
        expect(self.turn.locator(".actions")).to_be_attached()
        return self

    def press(self, name):
        self.panel.get_by_role("button", name=name, exact=True).last.click()
