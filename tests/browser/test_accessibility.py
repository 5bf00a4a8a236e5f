import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.fake_claude import HANG, Text, says

RICH = (
    "# Title\n\nText `code`\n\n- item\n\n```\n"
    + "wide " * 60
    + "\n```\n\n|A|B|\n|-|-|\n|1|2|\n\nEnd."
)
SCHEMES = pytest.mark.parametrize("scheme", ["light", "dark"])
SIZES = pytest.mark.parametrize("size", [(1280, 800), PHONE], ids=["desktop", "phone"])


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], page.url, [node["html"] for node in each["nodes"][:3]]) for each in found]


@SCHEMES
@SIZES
def test_the_themes_pages(manual, visit, scheme, size):
    tab = visit(manual.url, size, color_scheme=scheme).page
    article = "/articles/how-citations-work/"
    for path in (
        "/",
        "/settings/",
        "/api/",
        article,
        "/articles/",
        "/tags",
        "/archives",
        "/no",
        "/ask/",
    ):
        tab.goto(manual.url + path)
        assert violations(tab) == []
        assert tab.evaluate("document.documentElement.scrollWidth") <= size[0]
    tab.locator("#quoth-question").fill("How do I limit the daily budget?")
    tab.locator(".quoth-form button").click()
    tab.get_by_text("Was this helpful?").click()
    assert violations(tab) == []


@SCHEMES
@SIZES
def test_the_open_panel(manual, visit, scheme, size):
    visitor = visit(manual.url, size, color_scheme=scheme).open()
    assert violations(visitor.page) == []
    visitor.ask("How do I limit the daily budget?").press("Not helpful")
    visitor.input.fill("daily budg")
    expect(visitor.panel.locator(".results mark").first).to_be_visible()
    visitor.answer.locator(".cite").first.focus()
    assert violations(visitor.page) == []


@SCHEMES
def test_a_rich_answer_in_the_panel_and_on_the_plain_page(serve, visit, claude, scheme):
    claude.default = says(Text([RICH], [(0, 0, 1)]))
    server = serve()
    visitor = visit(server.url, color_scheme=scheme).open().ask()
    assert violations(visitor.page) == []
    visitor.page.goto(f"{server.url}/ask/?q=port")
    visitor.page.locator(".quoth-form button").click()
    expect(visitor.page.get_by_text("Sources")).to_be_visible()
    assert violations(visitor.page) == []


@SIZES
def test_the_keyboard_alone_is_enough(serve, visit, size):
    visitor = visit(serve().url, size)
    keys = visitor.page.keyboard
    keys.press("Tab")
    keys.press("Enter")
    expect(visitor.input).to_be_focused()
    keys.type("What is the default port?\n")
    visitor.finished()
    reached = []
    for _ in range(14):
        keys.press("Shift+Tab")
        reached += visitor.panel.locator(":focus").evaluate_all("(n) => n.map((e) => e.ariaLabel)")
        if "Close" in reached:
            break
    assert {"Helpful", "Retry", "Copy", "Source 1: Ports", "Close"} <= set(reached)
    keys.press("Escape")
    expect(visitor.panel).to_be_hidden()
    expect(visitor.button).to_be_focused()


@pytest.mark.parametrize(("motion", "animation"), [("reduce", "none"), ("no-preference", "pulse")])
def test_reduced_motion(serve, visit, claude, motion, animation):
    claude.will(says(Text(["Half", HANG])))
    visitor = visit(serve().url, reduced_motion=motion).open().send()
    expect(visitor.answer.locator("i")).to_have_css("animation-name", animation)


def test_200_percent_zoom(manual, visit):
    visitor = visit(manual.url, (640, 400), device_scale_factor=2)
    visitor.page.get_by_role("button", name="Menu").click()
    visitor.page.get_by_role("navigation", name="Site").get_by_role("link", name="Settings").click()
    visitor.open().ask("What is the default model?")
    for part in (visitor.input, visitor.panel.get_by_role("button", name="Close")):
        expect(part).to_be_in_viewport(ratio=1)
    assert visitor.panel.locator(".log").evaluate("(log) => log.scrollWidth <= log.clientWidth")


def test_print_shows_the_content_alone(manual, visit):
    visitor = visit(manual.url).open()
    visitor.page.emulate_media(media="print")
    for part in (visitor.panel, visitor.button, visitor.page.locator("#menu")):
        expect(part).to_be_hidden()
    expect(visitor.page.locator("h1")).to_be_visible()
