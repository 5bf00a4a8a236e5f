"""Which sections the model is sent, how they read, and how it reads further."""

import json
import time

import pytest

from tests.answering.claude.test_rounds import citing, size
from tests.support.fake_claude import Text, ToolUse, results_in, says
from tests.support.sites import page, run

pytestmark = pytest.mark.usefixtures("words")


def paragraphs(topic, count):
    return "".join(
        f"<p>Remark {n} on {topic} runs on {'and on ' * 60}to its end.</p>" for n in range(count)
    )


def texts(result):
    return [block["text"] for block in result["content"]]


def reads(source):
    return says(ToolUse("", {"source": source}), stop="tool_use")


OTHERS = {f"{n}.html": page(f"Topic{n}", paragraphs(f"topic{n}", 6)) for n in range(12)}
KILN = OTHERS | {
    "kiln.html": page(
        "Kiln",
        f'<h2 id="load">Loading</h2><p>Stack the glaze shelves.</p>{paragraphs("shelves", 2)}'
        f'<h2 id="fire">Firing</h2>{paragraphs("heat", 4)}<p>Glaze melts at cone six.</p>'
        f'<h2 id="cool">Cooling</h2>{paragraphs("draughts", 40)}<p>Open the lid at dawn.</p>',
    )
}


def test_sections_come_whole_and_in_page_order_with_no_filler(serve, claude):
    serve(KILN, context_tokens=4000).ask("At what cone does glaze melt?")
    loading, firing = results_in(claude.requests[0])
    assert (loading["title"], firing["title"]) == ("Kiln > Loading", "Kiln > Firing")
    assert [text[:8] for text in texts(firing)] == [*(f"Remark {n}" for n in range(4)), "Glaze me"]


def test_a_citation_opens_its_sentence_in_any_passage_of_a_section(serve, claude):
    claude.will(citing("cone six"), says(Text(["All."], [(1, 0, 5)])), says("It melts at six [2]."))
    server, question = serve(KILN, context_tokens=4000), "At what cone does glaze melt?"
    (native,) = server.ask(question).citations
    assert native["url"] == "/kiln.html#fire:~:text=Glaze%20melts%20at%20cone%20six."
    quoted = " ".join(citation["quote"] for citation in server.ask(question).citations)
    assert quoted.split() == " ".join(texts(results_in(claude.requests[1])[1])).split()
    local = serve(KILN, context_tokens=4000, model="smol", price_in=0, price_out=0)
    assert local.ask(question).citations == [native]


def test_steps_code_tables_and_notices_keep_their_shape(serve, claude):
    body = (
        '<div class="admonition warning"><p>Unplug the kettle.</p></div>'
        "<p><strong>On Linux</strong></p>"
        "<ol><li>Descale it.<ul><li>Use my_acid*2.</li></ul></li>"
        "<li>Run this:<pre>boil \\\n  --now</pre></li></ol>"
        "<table><tr><th>Size</th><th>Time</th></tr><tr><td>Big</td><td>4 min</td></tr></table>"
    )
    serve({"index.html": page("Kettle", body)}, context_tokens=2000).ask("kettle")
    assert texts(results_in(claude.requests[0])[0]) == [
        "> Unplug the kettle.",
        "**On Linux**",
        "1. Descale it.",
        "  - Use my_acid*2.",
        "2. Run this:",
        "```\nboil \\\n  --now\n```",
        "| Size | Time |\n|---|---|",
        "| Big | 4 min |",
    ]


def test_a_header_and_an_opening_notice_are_sent_once(serve, claude):
    rows = "".join(f"<tr><td>Ferry {n}</td><td>Pier {n} at noon</td></tr>" for n in range(120))
    body = (
        '<div class="admonition warning"><p>Sailings are paused.</p></div>'
        f"<h2>Times</h2><table><tr><th>Boat</th><th>Leaves</th></tr>{rows}</table>"
        "<h2>Fares</h2><p>A ferry costs two pounds.</p>"
    )
    serve({"index.html": page("Ferries", body)}, context_tokens=8000).ask("ferry")
    sent = json.dumps(results_in(claude.requests[0]))
    assert [sent.count(words) for words in ("paused", "Leaves", "Ferry 119")] == [1, 1, 1]


@pytest.mark.parametrize("tokens", [700, 2000, 6000, 20000])
def test_links_and_titles_count_against_the_budget(serve, claude, tokens):
    def links(n):
        return "".join(
            f'<p>Port {n}.{m} is described at length by <a href="https://e.example/{n}/{m}/'
            f'{"x" * 150}">für</a> and others.</p>'
            for m in range(8)
        )

    pages = {f"{n}.html": page(f"Port {n} {'wide ' * 20}", links(n)) for n in range(30)}
    serve(pages, context_tokens=tokens).ask("port")
    assert 2 * tokens < size(results_in(claude.requests[0])) <= 4 * tokens


def test_a_question_in_another_language_is_shown_the_main_pages(serve, claude):
    serve(KILN, context_tokens=4000).ask("Bei welcher Temperatur schmilzt Glasur?")
    sent = results_in(claude.requests[0])
    assert len({result["source"].partition("#")[0] for result in sent}) > 10
    assert size(sent) <= 16000


def test_the_model_reads_on_in_a_page_and_cites_it(serve, claude):
    claude.will(reads("/kiln.html#cool"), reads("/kiln.html#cool"), citing("Remark 9 on draughts"))
    answer = serve(KILN, context_tokens=2000).ask("At what cone does glaze melt?")
    assert answer.named("status") == [{"state": "searching", "query": "Kiln"}] * 2
    assert answer.citations[0]["url"].startswith("/kiln.html#cool:~:text=Remark%209")
    last = claude.requests[-1]
    for message in last["messages"][2::2]:
        (result,) = message["content"]
        assert size(result["content"]) <= 4000
        assert result["content"][0]["title"] == "Kiln > Cooling [part of a section]"
        assert "has more" in texts(result["content"][-1])[-1]
    remarks = [t for result in results_in(last) for t in texts(result) if t.startswith("Remark")]
    assert len(remarks) == len(set(remarks)) and last["tool_choice"] == {"type": "none"}


def test_only_a_page_of_the_site_can_be_read(serve, claude):
    server = serve(KILN, context_tokens=2000)
    for source in ("/gone.html", "https://e.example/kiln.html", "http://[", "../x"):
        claude.will(reads(source), says("No."))
        server.ask("glaze")
        (result,) = claude.requests[-1]["messages"][-1]["content"]
        assert texts(result) == ["(The site has no such page.)"], source


def test_reading_keeps_to_the_visitors_version(serve, claude):
    pages = {
        f"v{n}/{name}.html": page(name, f"<p>{name} is {n} kg.</p>{paragraphs(f'{name}{n}', 2)}")
        for n in (1, 2)
        for name in ("limits", "ports", "logs")
    }
    claude.will(reads("/v2/limits.html"), says("No."))
    serve(pages).ask("ports", page="/v1/logs.html")
    sent = json.dumps(results_in(claude.requests[1]))
    assert "limits is 1 kg" in sent and "/v2/" not in sent


@pytest.mark.parametrize("model", ["claude-haiku-5-5", "smol"])
def test_explain_gives_the_very_request(serve, claude, clock, clear_of_midnight, model):
    clock.now = time.time()
    server = serve(KILN, context_tokens=2000, model=model, price_in=0, price_out=0)
    server.ask("glaze")
    explained = json.loads(run(server.folder, "ask", "glaze", "--explain", "--json").stdout)
    assert [explained["request"]] == claude.requests


def test_a_list_of_posts_shares_the_budget_with_the_sections(serve, claude):
    dated = '<meta property="article:published_time" content="2023-01-{:02}">'.format
    posts = {
        f"{n}.html": page(f"Day {n}", paragraphs(f"posts of 2023, {n}", 2), head=dated(n))
        for n in range(1, 16)
    }
    serve(posts, context_tokens=2000).ask("List the posts of 2023")
    sent = results_in(claude.requests[0])
    assert json.dumps(sent).count("published on") == 15 and size(sent) <= 8000
