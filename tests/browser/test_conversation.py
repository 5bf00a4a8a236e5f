"""The panel says what happened to a turn, and loses nothing."""

import re
import threading

import pytest
from playwright.sync_api import expect

from quoth.rendering.sse import encode_event
from tests.support.browser import PHONE
from tests.support.fake_claude import HANG, Status, Text, says

CITED = Text(["It is 4180."], [(0, 1, 2)])


@pytest.fixture
def visitor(serve, visit):
    return visit(serve(visitor_burst=100).url + "/install.html").open()


def questions(visitor):
    return visitor.panel.locator(".question")


def refuse(visitor, status=503, times=1, **options):
    body = {"code": "unavailable", "message": "Back at noon."}
    visitor.page.route(
        "**/stream", lambda route: route.fulfill(status=status, json=body, **options), times=times
    )


def test_it_says_when_the_model_is_down(visitor, claude):
    claude.default = Status(401, "authentication_error")
    expect(visitor.ask().turn).to_contain_text(re.compile("is unavailable.*4180"))


def test_it_says_when_the_budget_is_spent(serve, visit):
    visitor = visit(serve(daily_budget_usd=0.000001).url).open().ask()
    expect(visitor.turn).to_contain_text(re.compile("today's limit.*4180"))


def test_a_long_answer_that_was_cut_says_so_on_the_screen(visitor, claude):
    claude.will(says(Text(["Line.\n\n" * 80], [(0, 0, 1)]), stop="max_tokens"))
    expect(visitor.ask().turn.get_by_text("cut short")).to_be_in_viewport(ratio=1)
    expect(questions(visitor)).to_be_in_viewport()


def test_a_silent_network_ends_the_turn(visitor):
    held = []
    visitor.page.clock.install()
    visitor.page.route("**/stream", lambda route: held.append(route))
    expect(visitor.send().turn).to_contain_text("Reading")
    visitor.page.clock.fast_forward(30_000)
    expect(visitor.finished().turn).to_contain_text("connection was lost")
    for route in held:
        route.abort()


def test_a_wait_counts_down(visitor):
    visitor.page.clock.install()
    refuse(visitor, 429, headers={"Retry-After": "300"})
    expect(visitor.ask().turn).to_contain_text(re.compile(r"in (300|29\d) s"))
    visitor.page.clock.fast_forward(200_000)
    expect(visitor.turn).to_contain_text(re.compile(r"in (100|\d\d) s"))
    visitor.page.clock.fast_forward(100_000)
    expect(visitor.turn).to_contain_text("You can try again now.")


def test_enter_during_an_answer_says_why_not_and_leaving_is_no_lost_connection(visitor, claude):
    claude.will(says(Text(["Half", HANG])))
    expect(visitor.send().answer).to_have_text("Half")
    expect(visitor.send("Next?").panel.locator(".hint")).to_contain_text("Wait for this answer")
    visitor.page.reload()
    expect(visitor.turn).to_contain_text(re.compile("Half.*you left the page"))
    expect(visitor.input).to_have_value("Next?")


def test_a_retry_that_comes_to_less_keeps_the_answer_once(visitor, claude):
    claude.will(says(CITED), Status(401, "authentication_error"))
    visitor.ask()
    refuse(visitor)
    for why in ("Back at noon", "is unavailable"):
        visitor.press("Retry")
        expect(visitor.turn).to_contain_text(re.compile(f"{why}.*earlier answer was kept"))
        expect(visitor.panel.locator(".answer")).to_have_text(["It is 4180.1"])
    assert len(claude.requests[1]["messages"]) == 1


def test_any_failed_turn_can_be_retried(visitor):
    refuse(visitor)
    expect(visitor.ask().turn).to_contain_text("Back at noon.")
    visitor.ask("Is it free?")
    visitor.panel.get_by_role("button", name="Retry").first.click()
    expect(visitor.answer).to_contain_text("4180")
    expect(questions(visitor)).to_have_text(["Is it free?", "What is the default port?"])


def test_a_stopped_turn_is_context_for_the_next(visitor, claude):
    claude.will(says(Text(["Half of it", HANG])))
    expect(visitor.send().answer).to_have_text("Half of it")
    visitor.press("Stop")
    visitor.page.reload()
    visitor.finished().ask("Please go on")
    earlier = str(claude.requests[-1]["messages"][:2])
    assert "default port" in earlier and "Half of it" in earlier


def test_a_tab_opened_mid_answer_gets_the_whole_answer(visitor, claude):
    gate = threading.Event()
    claude.will(says(CITED, Text([" Then", gate, " the rest."])))
    expect(visitor.send().answer).to_contain_text("Then")
    with visitor.page.context.expect_page() as opened:
        visitor.answer.locator(".cite").click()
    expect(opened.value.locator(".answer")).to_contain_text("It is 4180.")
    expect(opened.value.locator("main p:target")).to_contain_text("default port is 4180")
    gate.set()
    expect(opened.value.locator(".answer")).to_contain_text("the rest.")
    expect(opened.value.get_by_role("button", name="Retry")).to_be_visible()


def test_a_tab_opened_during_a_retry_that_fails_keeps_the_answer(visitor, claude):
    claude.will(says(CITED), says(Text(["Half", HANG])))
    visitor.ask().press("Retry")
    expect(visitor.answer).to_have_text("Half")
    with visitor.page.context.expect_page() as opened:
        visitor.turn.get_by_role("link", name="Ports").click()
    expect(opened.value.locator(".answer")).to_contain_text("Half")
    visitor.press("Stop")
    expect(opened.value.locator(".answer")).to_have_text(["It is 4180.1"])


def test_every_turn_survives_a_reload(visitor):
    body = encode_event(b"done", {"history": "h" * 100_000, "labels": []})
    visitor.page.route("**/stream", lambda route: route.fulfill(body=body))
    for number in range(12):
        visitor.ask(f"Question {number}")
    visitor.page.reload()
    expect(questions(visitor)).to_have_count(12)
    assert visitor.page.evaluate("JSON.stringify(sessionStorage).length") < 300_000


def test_back_does_not_bring_a_sent_question_back(visitor):
    visitor.input.fill("What is the default port?")
    visitor.page.goto(visitor.page.url.replace("install", "licence"))
    expect(visitor.input).to_have_value("What is the default port?")
    visitor.input.press("Enter")
    visitor.finished().page.go_back()
    expect(visitor.answer).to_contain_text("4180")
    expect(visitor.input).to_have_value("")


def test_a_phone_keeps_its_place_in_the_log_and_shows_the_note_field(serve, visit, claude):
    claude.will(says("Line.\n\n" * 60, CITED))
    visitor = visit(serve().url, PHONE).open().ask()
    visitor.answer.locator(".cite").click()
    expect(visitor.page).to_have_url(re.compile("ports"))
    expect(visitor.open().answer.locator(".cite")).to_be_in_viewport()
    visitor.press("Not helpful")
    expect(visitor.turn.get_by_label("Add a note")).to_be_in_viewport(ratio=1)


def test_a_selection_is_taken_while_open_and_lasts_as_long_as_the_conversation(visitor):
    quote = visitor.panel.locator(".quote")
    visitor.page.locator("main p").first.select_text()
    expect(quote).to_contain_text("three big desktop")
    visitor.panel.locator("small").select_text()
    visitor.page.reload()
    expect(quote).to_contain_text("three big desktop")
    visitor.press("New conversation")
    expect(quote).to_be_empty()


def test_a_question_waits_in_the_input_if_the_rest_of_the_chat_fails_to_load(visitor):
    visitor.page.route("**/later.js*", lambda route: route.abort())
    expect(visitor.send().panel.locator(".hint")).to_contain_text("connection was lost")
    visitor.page.unroute("**/later.js*")
    visitor.input.press("Enter")
    expect(visitor.answer).to_contain_text("4180")
