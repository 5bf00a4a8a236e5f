import asyncio
from contextlib import closing

import pytest

from quoth.answering.owner import owners_assistant
from quoth.answering.question import Question
from quoth.answering.starters import starters_for
from quoth.errors import Refusal
from quoth.home import Home
from quoth.limits.visitors import OWNER
from tests.support.fake_claude import results_in
from tests.support.servers import Clock, ThreadServer
from tests.support.sites import TEAPOT, configure, index_site, page


@pytest.fixture(scope="module", params=[False, True], ids=["words", "meaning"])
def server(request, tmp_path_factory):
    """With no key."""
    folder = tmp_path_factory.mktemp("quotes")
    configure(folder, semantic=request.param, visitor_burst=1000, visitor_per_day=1000)
    index_site(folder, TEAPOT, add_button=True)
    with closing(ThreadServer(folder, Clock())) as server:
        yield server


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("What is the default port?", "The default port is 4180."),
        ("How do I install it on Linux?", "sudo apt install teapot\nteapot --version"),
        ("What is the timeout for Gopher?", "Gopher\t5 seconds"),
        ("Is commercial use free?", "free for personal and commercial use"),
        ("What is Teapot?", "Teapot is a small web server"),
    ],
)
def test_the_first_quote_answers_the_question(server, question, words):
    answer = server.ask(question)
    assert words in answer.citations[0]["quote"]
    assert (answer.end["mode"], answer.end["reason"]) == ("quotes", "no_key")
    assert answer.end["grounded"] is True


def test_what_is_x_is_answered_by_the_opening_of_the_page_on_x(serve, footing):
    opening = (
        "<p>A Tea Infusion Protocol (TIP) tells a kettle when the leaves are ready to pour.</p>"
    )
    later = "<h2>TIP links</h2><p>There is a list of TIP servers on the TIP wiki.</p>"
    server = serve(TEAPOT | {"tip.html": page("TIP servers", opening + later)}, key=None)
    assert server.ask("What is TIP?").citations[0]["quote"].startswith("A Tea Infusion")


def test_a_reference_is_answered_with_its_row_alone(serve, footing):
    rows = (f"<tr><td>S/0{n}/18/OL</td><td>Barn {n + 500}</td></tr>" for n in range(100, 160))
    table = f"<table><tr><th>Ref</th><th>What</th></tr>{''.join(rows)}</table>"
    server = serve(TEAPOT | {"plans.html": page("Planning", table)}, key=None)
    for n in (100, 117, 147):
        quote = server.ask(f"S/0{n}/18/OL").citations[0]["quote"]
        assert quote == f"Ref\tWhat\nS/0{n}/18/OL\tBarn {n + 500}"


def test_code_and_rows_keep_their_shape(server):
    assert "<code>sudo apt install teapot\n" in server.ask("install on Linux").html
    html = server.ask("Gopher timeout").html
    assert "<th>Protocol</th>" in html and "<td>Gopher</td>" in html


def test_nothing_matching_is_said_in_the_pages_language(server):
    answer = server.ask("Who painted Guernica?", lang="de")
    assert (answer.sources, answer.citations, answer.end["grounded"]) == ([], [], False)
    assert answer.text == "Auf dieser Website passt nichts zu der Frage."


@pytest.mark.parametrize(
    "question", ["Can logs rotate to Kubernetes?", "How do I install this gadget on my laptop?"]
)
def test_a_weak_match_is_shown_but_not_grounded(server, question):
    answer = server.ask(question)
    assert answer.citations and answer.end["grounded"] is False


@pytest.mark.parametrize(
    ("first", "page"),
    [("How do I install it?", "/install.html"), ("Where do logs go?", "/guide/logs.html")],
)
def test_a_follow_up_is_searched_with_the_conversation(server, first, page):
    answer = server.ask("and on Windows?", history=server.ask(first).end["history"])
    assert answer.citations[0]["url"].startswith(f"{page}#windows")


@pytest.mark.parametrize("question", ["Tell me more", "Can you explain that, please?", "How long?"])
def test_a_follow_up_with_no_topic_keeps_the_one_before(server, question):
    answer = server.ask(question, history=server.ask("When do logs rotate?").end["history"])
    assert "every night" in answer.citations[0]["quote"]


def test_a_vague_question_about_a_selection_quotes_its_place(server):
    answer = server.ask("What does this mean?", page="/install", selection="Restart afterwards.")
    assert "as an administrator" in answer.citations[0]["quote"]
    assert "Restart" not in answer.text


@pytest.mark.usefixtures("meaning")
def test_a_question_in_other_words_is_answered_and_an_unrelated_one_lists_no_pages(serve):
    server = serve(key=None)
    assert (
        "free for personal" in server.ask("Do I have to pay for it at work?").citations[0]["quote"]
    )
    unrelated = server.ask("How big is the moon?")
    assert (unrelated.citations, unrelated.sources) == ([], [])


@pytest.mark.usefixtures("meaning")
def test_sentences_are_embedded_only_for_quotes(serve):
    keyed = serve()
    remembered = keyed.app.follower.served.index.embedder.remembered
    remembered.cache_clear()
    keyed.ask()
    assert remembered.cache_info().currsize == 1
    keyless = serve(key=None)
    assert "4180" in keyless.ask().text and remembered.cache_info().currsize > 5


@pytest.mark.usefixtures("meaning")
def test_a_flood_gets_the_same_quotes_or_a_429(tmp_path):
    configure(tmp_path, visitor_burst=1000)
    index_site(tmp_path, TEAPOT)
    question = Question(question="Do I have to pay for it at work?")

    async def quoted(assistant):
        try:
            answer = await assistant.accept(question, OWNER)
        except Refusal as refusal:
            return refusal.status
        return tuple([event.quote async for event in answer.events() if hasattr(event, "quote")])

    async def flood():
        async with owners_assistant(Home.open(tmp_path), use_model=False) as assistant:
            unread = [await assistant.accept(question, OWNER) for _ in range(32)]
            assert await quoted(assistant) == 429
            unread.clear()
            busy = await asyncio.gather(*(quoted(assistant) for _ in range(60)))
            return set(busy) - {429}, await quoted(assistant)

    busy, idle = asyncio.run(flood())
    assert busy == {idle} and "free for personal" in idle[0]


def test_an_unsure_answer_is_three_sections_each_under_its_place(serve, footing):
    pages = {
        f"{name}.html": page(
            f"<{name}>".replace("<", "&lt;"),
            f'<h2 id="k">Kettles</h2><p>Rinse the kettle in {name}.</p><p>Dry that kettle.</p>',
            head='<meta property="article:published_time" content="2024-03-09">',
        )
        for name in ("spring", "summer", "autumn", "winter")
    }
    answer = serve(pages, key=None, contact_url="/contact").ask("When do I rinse the kettle?")
    assert len({citation["title"] for citation in answer.citations}) == len(answer.citations) == 3
    assert answer.end["labels"] == ["closest", "quotes", "contact"] and not answer.end["grounded"]
    assert set(answer.names) == {"sources", "status", "text", "html", "citation", "done"}
    caption, *quotes = answer.html.split('<p class="place">')
    assert "Passages that may help" in caption and "<blockquote>" not in caption
    for html, citation in zip(quotes, answer.citations, strict=True):
        place = html.partition("<blockquote>")[0]
        assert citation["title"].replace("<", "&lt;").replace(">", "&gt;") in place
        assert "Kettles" in place and "<time>2024-03-09</time>" in place


def test_a_sure_answer_is_one_quote(server):
    answer = server.ask("What is the default port?")
    assert (len(answer.citations), answer.end["labels"]) == (1, ["quotes"])


def test_the_site_as_a_whole_is_described_by_its_home_page(server):
    answer = server.ask("What is this site about?", page="/install")
    assert "small web server" in answer.citations[0]["quote"]


def test_a_new_topic_leaves_the_conversation_behind(server):
    history = server.ask("How do I install Teapot on Linux with apt?").end["history"]
    assert server.ask("What is the licence?", history=history).sources[0] == "/licence.html"


@pytest.mark.parametrize("question", ["Who are you?", "What does && do?", "😀"])
def test_a_question_with_no_words_to_search_is_not_answered_by_the_page(server, question):
    answer = server.ask(question, page="/guide/logs")
    assert (answer.citations, answer.end["grounded"]) == ([], False)


@pytest.mark.parametrize(
    "question", ["summarise this", "What is this page about?", "What's this about?", "总结本页"]
)
def test_the_current_page_can_be_summarised(server, question):
    answer = server.ask(question, page="/guide/logs")
    assert [citation["quote"] for citation in answer.citations] == [
        "Logs rotate every night at two.",
        "Logs go to the Event Viewer instead.",
    ]


def test_the_model_is_told_the_page_and_the_selection(serve, claude):
    serve().ask("What does that mean?", page="/guide/logs.html", selection="the Event Viewer")
    *_, place, question = claude.requests[0]["messages"][0]["content"]
    assert '"Logs"' in place["text"] and "the Event Viewer" in question["text"]
    assert results_in(claude.requests[0])[0]["source"] == "/guide/logs.html#windows"


def test_starters_are_the_pages_then_the_owners_then_from_headings(tmp_path):
    head = '<meta name="quoth-starters" content="Why? | How?">'
    index = index_site(tmp_path, TEAPOT | {"own.html": page("Own", "<p>Text.</p>", head=head)})
    own, logs = index.page_at("own"), index.page_at("guide/logs")
    assert starters_for(index, own, ("Site?",), "en") == ["Why?", "How?"]
    assert starters_for(index, logs, ("Site?",), "en") == ["Site?"]
    assert starters_for(index, logs, (), "de")[:2] == [
        "Diese Seite zusammenfassen",
        "Mehr über „Rotation“",
    ]


def test_a_drawn_starter_is_answered_from_its_own_page(server):
    answer = server.ask("Mehr über „On Windows“", page="/guide/logs.html")
    assert answer.citations[0]["url"].startswith("/guide/logs.html#windows")
    assert answer.end["grounded"] is True
