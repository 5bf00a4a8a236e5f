"""The panel on pages that scroll smoothly, have routers, or change under it."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.fake_claude import Text, says
from tests.support.sites import TEAPOT, page

# Like Astro's, this router swaps the root's attributes too, and runs no script.
SWAP = """async (path) => {
    const next = new DOMParser().parseFromString(await (await fetch(path)).text(), "text/html");
    document.body.cloneNode(true);
    history.pushState(null, "", path);
    document.documentElement.removeAttribute("style");
    document.body.replaceWith(next.body);
}"""


def test_a_citation_lands_on_a_page_that_scrolls_smoothly(serve, visit, claude):
    claude.will(says(Text(["It is 4180."], [(0, 1, 2)])))
    filler = f"<div data-filler aria-hidden='true'>{'lorem ipsum ' * 4000}</div>"
    ports = TEAPOT["guide/ports.html"].replace("<main", f"{filler}<main")
    ports = ports.replace(
        "</main>", f"</main>{filler}<style>html{{scroll-behavior:smooth}}</style>"
    )
    visitor = visit(serve(TEAPOT | {"guide/ports.html": ports}).url).open().ask()
    visitor.answer.locator(".cite").click()
    target = visitor.page.locator("main :target")
    expect(target).to_contain_text("default port is 4180")
    expect(visitor.page.locator("html")).to_have_css("margin-right", "420px")
    expect(target).to_be_in_viewport()


def test_a_citation_of_a_page_that_was_since_published_loads_it_again(serve, visit, claude):
    claude.will(says(Text(["It is 4180."], [(0, 1, 2)])))
    visitor = visit(serve().url + "/guide/ports.html").open().ask()
    visitor.page.locator("main").evaluate(
        "(main) => { main.innerHTML = main.innerHTML.replace('4180', '9999') }"
    )
    visitor.answer.locator(".cite").click()
    expect(visitor.page.locator("main p:target")).to_contain_text("default port is 4180")
    expect(visitor.answer).to_contain_text("It is 4180.")
    assert "?" not in visitor.page.url


def test_it_survives_a_router_that_swaps_the_body(serve, visit):
    visitor = visit(serve().url + "/install.html").open()
    visitor.page.evaluate(SWAP, "/guide/logs.html")
    expect(visitor.panel.locator(".starters")).to_contain_text("Rotation")
    expect(visitor.page.locator("html")).to_have_css("margin-right", "420px")
    visitor.ask().press("Close")
    visitor.page.evaluate(SWAP, "/install.html")
    expect(visitor.open().answer).to_contain_text("4180")
    visitor.press("New conversation")
    expect(visitor.panel.locator(".starters")).to_contain_text("On Linux")
    assert len(visitor.requested("chat.js")) == 1


def test_an_arabic_page_with_no_direction_stays_on_the_screen(serve, visit):
    arabic = page("T", "<p>نص.</p>", lang="ar", head="<style>body{width:100%;margin:0}</style>")
    visitor = visit(serve({"index.html": arabic}).url).open()
    text, panel = visitor.page.locator("main p").bounding_box(), visitor.panel.bounding_box()
    assert 0 <= text["x"] < text["x"] + text["width"] <= panel["x"]
    expect(visitor.panel).to_have_attribute("dir", "rtl")


@pytest.mark.parametrize("size", [(1280, 800), PHONE], ids=["desktop", "phone"])
def test_markers_sources_and_tables_are_usable(serve, visit, claude, size):
    cell = "several words that need some room"
    table = f"\n\n|A|B|C|D|\n|-|-|-|-|\n|{cell}|{cell}|{cell}|1|\n"
    claude.will(says(*[Text([f"Fact {at}. "], [(0, at, at + 1)]) for at in range(3)], table))
    visitor = visit(serve().url, size).open().ask()
    marker = visitor.answer.locator(".cite").first
    assert min(marker.bounding_box()[side] for side in ("width", "height")) >= 24
    expect(visitor.turn.locator(".cited li")).to_have_text(["1, 2, 3Ports › Choosing a port"])
    visitor.input.press("Shift+Tab")
    visitor.page.keyboard.press("Enter")
    expect(marker).to_be_focused()
    assert visitor.answer.locator("td").first.bounding_box()["width"] > 150
    assert visitor.panel.locator(".log").evaluate("(log) => log.scrollWidth <= log.clientWidth")
