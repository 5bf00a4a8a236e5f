import pytest
from playwright.sync_api import expect

from quoth.answering.citations import Citer
from tests.support.browser import PHONE, assert_citations_land, highlighted_pixels
from tests.support.fake_claude import HANG, Text, says
from tests.support.servers import until
from tests.support.sites import TEAPOT, open_index, page

FILLER = '<div style="height: 2000px"></div>'
# Each element with data-n is one citable unit, in order.
AWKWARD = """
<h2>First</h2><p data-n>Returns nothing.</p><h2>Second</h2><p data-n>Returns nothing.</p>
<p data-n>The same five opening words lead to one well-known, comma-ridden end &amp; stop 100% dead.</p>
<p data-n>The same five opening words lead somewhere else entirely, across <code>inline_code()</code>
   and a <a href="#x">link</a><sup class="footnote-ref"><a href="#f">1</a></sup> to the very end.</p>
<p data-n>One line<br>and another after a break.</p>
<pre data-n><span class="linenos">1</span>def f(a,  b):\n<span class="linenos">2</span>\treturn -1</pre>
<table><tr data-n><th>Name</th><th>Value</th></tr><tr data-n><td>size</td><td>1</td></tr>
<tr data-n><td>size</td><td>2</td></tr></table>
<table><tr data-n><td>Free plan</td><td><img alt="Not yet"></td><td>until spring</td></tr></table>
<p data-n>It holds 10<sup>3</sup> cups for <del>50</del> 30 pounds.</p>
<p data-n>Again.</p><p data-n>Again.</p>
<ul><li data-n>Second</li></ul>
<p data-n>新幹線は東京から大阪まで走ります。</p>
<p data-n>No&nbsp;break “quotes” — dashes… café.</p>
<details><summary data-n>More</summary><p data-n>Folded away until it is cited.</p></details>
"""


def test_every_awkward_sentence_is_found_by_the_browser(serve, visit):
    server = serve(TEAPOT | {"a.html": page("A", AWKWARD)})
    assert_citations_land(visit("about:blank").page, server, "a.html")


def test_a_sentence_repeated_with_its_neighbours_is_highlighted_in_its_own_section(serve, visit):
    same = "<p>Parameters follow.</p><p>The size of the pot.</p><p>Returns nothing.</p>"
    body = "".join(f"<section><h2>Method {name}</h2>{same}</section>" for name in "ab")
    server = serve({"a.html": page("A", body)})
    url = Citer(open_index(server.folder), server.url).cite(1, 2, 2).url
    sections = visit(url).page.locator("section:target, section:has(:target)")
    expect(sections).to_contain_text("Method b")


@pytest.fixture
def server(serve, claude):
    claude.default = says(Text(["It is 4180."], [(0, 1, 2)]))
    ports = TEAPOT["guide/ports.html"].replace("<h2", f"{FILLER}<h2").replace("</main>", FILLER)
    return serve(TEAPOT | {"guide/ports.html": ports})


def lands(visitor):
    target = visitor.page.locator("main :target")
    expect(target).to_contain_text("The default port is 4180.")
    expect(target).to_be_in_viewport()
    until(lambda: highlighted_pixels(visitor.page) > 500)


def test_a_citation_of_this_page_highlights_beside_the_answer_with_no_reload(server, visit):
    visitor = visit(f"{server.url}/guide/ports.html?from=feed").open().ask()
    visitor.answer.locator(".cite").click()
    lands(visitor)
    expect(visitor.answer).to_be_visible()
    assert len(visitor.requested("chat.js")) == 1


def test_a_citation_of_another_page_brings_the_conversation_along(server, visit, claude):
    visitor = visit(server.url).open().ask()
    visitor.answer.locator(".cite").click()
    lands(visitor)
    expect(visitor.answer).to_contain_text("It is 4180.")
    expect(visitor.input).not_to_be_focused()
    visitor.ask("And the port's timeout?")
    assert len(claude.requests[1]["messages"]) == 3

    visitor.press("Close")
    visitor.requests.clear()
    visitor.page.goto(server.url, wait_until="networkidle")
    assert visitor.requested("/ask/") == []


def test_the_scroll_the_draft_the_vote_and_the_page_come_along_too(server, visit, claude):
    claude.default = says(Text(["It is 4180."], [(0, 0, 1)]), "\n\nMore." * 30)
    visitor = visit(f"{server.url}/install.html").open().ask().ask()
    visitor.press("Not helpful")
    visitor.input.fill("Half a thou")
    source = visitor.panel.get_by_role("link", name="Ports").first
    source.click()
    expect(visitor.page).to_have_url(f"{server.url}/guide/ports.html")
    expect(source).to_be_in_viewport()
    expect(visitor.input).to_have_value("Half a thou")
    expect(visitor.turn.locator("[aria-pressed=true]")).to_have_accessible_name("Not helpful")
    visitor.press("Retry")
    until(lambda: len(claude.requests) == 3)
    assert claude.requests[2]["messages"] == claude.requests[1]["messages"]
    expect(visitor.panel.locator("article")).to_have_count(2)


def test_a_link_followed_mid_answer_opens_beside_it(server, visit, claude):
    claude.will(says(Text(["Half", HANG])))
    visitor = visit(server.url).open().send()
    expect(visitor.answer).to_have_text("Half")
    with visitor.page.context.expect_page() as opened:
        visitor.turn.get_by_role("link", name="Ports").click()
    expect(opened.value).to_have_url(f"{server.url}/guide/ports.html")
    assert claude.open_streams == 1


@pytest.mark.parametrize("start", ["/", "/guide/ports.html"])
def test_on_a_phone_the_panel_steps_aside_and_keeps_the_conversation(server, visit, start):
    visitor = visit(server.url + start, PHONE).open().ask()
    visitor.answer.locator(".cite").click()
    lands(visitor)
    expect(visitor.panel).to_be_hidden()
    expect(visitor.open().answer).to_contain_text("It is 4180.")


def test_a_marker_shows_its_quote_on_hover_and_on_focus(server, visit):
    visitor = visit(server.url).open().ask()
    marker, tip = visitor.answer.locator(".cite"), visitor.page.get_by_role("tooltip")
    for show in (marker.hover, marker.focus):
        show()
        expect(tip).to_contain_text("The default port is 4180.")
        visitor.page.keyboard.press("Escape")
        expect(tip).to_be_hidden()
        expect(visitor.panel).to_be_visible()
