"""What the model is sent, and how its citations and searches are followed."""

import json
from itertools import groupby

import pytest

from tests.support.fake_claude import Status, Text, Thinking, ToolUse, results_in, says, steps
from tests.support.sites import TEAPOT, page


def citing(words, before=()):
    """A reply that cites the block with these words, wherever it is in the request."""

    def reply(request):
        places = [
            (number, at, at + 1)
            for number, result in enumerate(results_in(request))
            for at, block in enumerate(result["content"])
            if words in block["text"]
        ]
        return steps(request, *before, Text(["So ", "it is."], places[:1]), Text([" Done."]))

    return reply


def size(results):
    return len(json.dumps(results, separators=(",", ":"), ensure_ascii=False).encode())


def searches(query, *before):
    return says(*before, ToolUse(query), stop="tool_use")


def test_the_end_of_one_round_does_not_hurry_the_next(serve, claude):
    claude.will(searches("logs"), says(Text([0.3, "They rotate", 0.3, " at two."])))
    answer = serve().ask()
    assert (answer.text, answer.end.get("mode")) == ("They rotate at two.", "claude")


def test_passages_go_as_search_results_with_a_sentence_a_block(serve, claude):
    serve(instructions="Speak like a butler.").ask()
    (request,) = claude.requests
    best = results_in(request)[0]
    assert (best["source"], best["title"]) == (
        "/guide/ports.html#default",
        "Ports > Choosing a port",
    )
    assert [block["text"] for block in best["content"]][:2] == [
        "Any free one will do.",
        "The default port is 4180.",
    ]
    assert "Speak like a butler." in request["system"]


@pytest.mark.parametrize(
    ("settings", "effort"),
    [
        ({}, "low"),
        ({"effort": "high"}, "high"),
        ({"effort": "none"}, None),
        ({"model": "claude-haiku-4-5"}, None),
    ],
)
def test_effort_is_low_where_the_model_takes_it(serve, claude, settings, effort):
    serve(**settings).ask()
    assert claude.requests[0].get("output_config", {}).get("effort") == effort


def test_a_citation_follows_its_claim_and_links_to_the_sentence(serve, claude):
    claude.will(citing("4180"))
    answer = serve().ask()
    kinds = groupby(name for name in answer.names if name != "html")
    assert [name for name, _ in kinds] == ["sources", "text", "citation", "text", "done"]
    assert answer.citations[0] == {
        "n": 1,
        "url": "/guide/ports.html#default:~:text=The%20default%20port%20is%204180.",
        "title": "Ports",
        "section": "Choosing a port",
        "quote": "The default port is 4180.",
        "date": "",
    }
    assert (answer.text, answer.end["grounded"]) == ("So it is. Done.", True)


def test_a_sentence_keeps_its_number_and_a_range_is_one_citation(serve, claude):
    claude.will(says(Text(["A"], [(0, 1, 2)]), Text(["B"], [(0, 0, 2), (0, 1, 2)])))
    citations = serve().ask().citations
    assert [citation["n"] for citation in citations] == [1, 2, 1]
    assert citations[1]["quote"] == "Any free one will do. The default port is 4180."


def test_a_citation_of_nothing_sent_leaves_the_answer_ungrounded(serve, claude):
    claude.will(says(Text(["Trust me."], [(99, 0, 1), (0, 99, 100), (-1, 0, 1)])))
    answer = serve().ask()
    assert (answer.citations, answer.end["grounded"], answer.end["mode"]) == ([], False, "claude")


def test_only_links_to_the_site_or_from_a_passage_are_live(serve, claude):
    links = [
        "/install.html?leak=1#linux",
        "/install.html#made-up",
        "https://mirrors.example/teapot",
        "https://mirrors.example/teapot?leak=1",
        "https://mirrors.example/tea",
        "//evil.example/install.html",
        "/missing.html",
        "javascript:install.html",
    ]
    claude.will(says(" ".join(f"[x]({link})" for link in links)))
    hrefs = [part.partition('"')[0] for part in serve().ask().html.split('href="')[1:]]
    assert hrefs == ["/install.html#linux", "/install.html", "https://mirrors.example/teapot"]


def test_a_second_search_finds_the_page_and_its_citation_is_right(serve, claude):
    thinking = Thinking("The site is in English.", "c2ln")
    claude.will(searches("logs rotate", thinking, Text(["Moment."])), citing("every night"))
    answer = serve().ask("Wann werden Protokolle gewechselt? Port?")
    assert answer.named("status") == [{"state": "searching", "query": "logs rotate"}]
    assert answer.sources[0] == "/guide/logs.html"
    assert answer.citations[0]["quote"] == "Logs rotate every night at two."
    assert answer.text == "Moment.\n\nSo it is. Done."
    first, second = claude.requests
    assert results_in(first) and second["messages"][0] == first["messages"][0]
    assert (second["system"], second["tools"]) == (first["system"], first["tools"])
    replayed = {"type": "thinking", "thinking": "The site is in English.", "signature": "c2ln"}
    assert second["messages"][1]["content"][0] == replayed


def test_a_link_is_live_once_a_search_has_found_it(serve, claude):
    link = "[the mirrors](https://mirrors.example/teapot)"
    claude.will(searches("mirrors", Text([f"Perhaps {link}."])), says(f"See {link}."))
    assert 'See <a href="https://mirrors.example/teapot"' in serve().ask("Do logs rotate?").html


def test_there_are_at_most_two_more_rounds(serve, claude):
    claude.default = searches("nothing like this")
    assert serve().ask().end["mode"] == "quotes"
    assert [request["tool_choice"]["type"] for request in claude.requests] == [
        "auto",
        "auto",
        "none",
    ]


def test_each_round_is_reserved_first(serve, claude):
    claude.will(says(ToolUse("logs"), stop="tool_use", output_tokens=4000))
    answer = serve(daily_budget_usd=0.004).ask()
    assert (answer.end["reason"], len(claude.requests)) == ("budget", 1)


def test_replayed_thinking_is_reserved_though_it_is_not_sent(serve, claude, words):
    # 4,000 tokens cost $0.40 here, and the rest of a round's reservation is under $0.70.
    for thought, calls in [(1, 2), (4000, 3)]:
        server = serve(price_in=100, price_out=0, daily_budget_usd=0.9, state_dir=f".s{thought}")
        claude.will(says(Thinking(), ToolUse("logs"), stop="tool_use", output_tokens=thought))
        server.ask()
        assert len(claude.requests) == calls


def test_a_refused_replay_is_asked_again_with_the_passages_alone(serve, claude):
    first = searches("logs rotate", Thinking("hm"), Text(["\n"]))
    claude.will(first, Status(400, "invalid_request_error"), citing("every night"))
    answer = serve().ask()
    assert answer.citations[0]["quote"] == "Logs rotate every night at two."
    _, replay, flat = claude.requests
    assert [message["role"] for message in flat["messages"]] == ["user"]
    assert results_in(flat) == results_in(replay) and "tools" not in flat


def test_a_failed_later_round_ends_in_quotes(serve, claude):
    claude.will(searches("logs", Text(["Moment."])), Status(400), Status(400))
    answer = serve().ask()
    assert answer.text.startswith("Moment.\n\n> ") and answer.end["mode"] == "quotes"


def test_a_cited_answer_stands_if_a_later_round_fails(serve, claude):
    claude.will(searches("logs", Text(["It is 4180."], [(0, 0, 1)])), Status(400), Status(400))
    answer = serve().ask()
    assert (answer.text, answer.end["mode"], answer.end["truncated"]) == (
        "It is 4180.",
        "claude",
        True,
    )


def test_thinking_stays_out_of_the_next_turn(serve, claude):
    server = serve()
    claude.will(searches("logs", Thinking("hm")), citing("every night", [Thinking("ah", "b3Ro")]))
    server.ask(history=server.ask().end["history"])
    assert "thinking" not in json.dumps(claude.requests[-1]["messages"])


def test_a_small_site_is_sent_whole_as_one_cached_prefix(serve, claude):
    server = serve(context_tokens=8000)
    claude.will(citing("4180"), citing("every night"))
    second = server.ask("Logs?", history=server.ask().end["history"], page="/install.html")
    prefixes = [r["messages"][0]["content"][: len(results_in(r))] for r in claude.requests]
    assert prefixes[0] == prefixes[1] and "tools" not in claude.requests[0]
    assert {block["source"].partition("#")[0] for block in prefixes[0]} == {
        f"/{path}".replace("index.html", "") for path in TEAPOT
    }
    assert prefixes[0][-1]["cache_control"] == {"type": "ephemeral"}
    assert second.citations[0]["url"].startswith("/guide/logs.html#rotation")


def test_passages_keep_to_the_budget(serve, claude):
    pages = {f"{n}.html": page(f"P{n}", f"<p>{f'Port {n} is open. ' * 40}</p>") for n in range(30)}
    serve(pages, context_tokens=1000).ask()
    assert 3000 < size(results_in(claude.requests[0])) <= 4000


def test_another_model_gets_numbered_text_and_its_markers_become_citations(serve, claude):
    claude.will(says(Text(["The default port is 4180 [", "1", "]. Use a[1] or `x [1]` [99]."])))
    answer = serve(model="smol", price_in=0, price_out=0).ask()
    (request,) = claude.requests
    assert results_in(request) == [] and not request.keys() & {"tools", "output_config"}
    assert "[1] Ports > Choosing a port\n" in request["messages"][0]["content"][0]["text"]
    assert answer.text == "The default port is 4180. Use a[1] or `x [1]` [99]."
    assert [citation["quote"] for citation in answer.citations] == ["The default port is 4180."]
