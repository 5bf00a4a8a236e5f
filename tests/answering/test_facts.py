"""Questions on what a site and its pages are, with a key and without."""

import json
from contextlib import closing

import pytest

from tests.support.fake_claude import Text, ToolUse, results_in, says
from tests.support.servers import Clock, ThreadServer
from tests.support.sites import PELICANCONF, configure, html, index_site, page, post, run, write

FOOTER = '<footer><a href="mailto:hello@leaves.example">Write</a></footer>'


def dated(title, date, author, tag, text):
    head = f"""<meta property="article:published_time" content="{date}">
    <meta name="author" content="{author}"><meta property="article:tag" content="{tag}">"""
    return html(f"<main><h1>{title}</h1><p>{text}</p></main>{FOOTER}", title, head)


BLOG = {
    "index.html": html(
        f"<main><h1>Leaves</h1><p>Welcome, and mind the kettle.</p></main>{FOOTER}",
        "Leaves",
        '<meta name="description" content="Notes on growing tea.">',
    ),
    "about.html": page("About", "<p>Two gardeners keep these notes.</p>"),
    "give.html": page(
        "Giving",
        """<p>You can donate on <a href="https://fund.example/leaves?a=1">our fund page</a>, or with
        <a href="form.pdf">this form</a>.</p>""",
    ),
    "soil.html": dated(
        "Acid soil", "2012-05-01", "Ada Moss", "garden", "My latest post is on soil. Add sulphur."
    ),
    "pruning.html": dated(
        "Pruning in winter", "2023-01-10", "Ben Okri", "garden", "Prune bushes to knee height."
    ),
    "kettles.html": dated(
        "Choosing a kettle", "2023-11-02", "Ada Moss", "kitchen", "The newest kettles are steel."
    ),
    "oolong.html": dated(
        "Rolling oolong", "2024-03-09", "Ben Okri", "green tea", "Roll the leaves in a cloth."
    ),
}
LATER = {
    "four.html": dated("Teapot 4.0 is here", "2021-06-07", "Cy", "go", "It pours faster."),
    "brew.html": dated("Tea in summer", "2020-07-08", "Cy", "IT", "Serve it cold."),
}
# Too large to be sent whole.
LARGER = BLOG | {"long.html": page("Weather", f"<p>{'It rained all week. ' * 30}</p>")}


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blog")
    write(folder, {"quoth.toml": "visitor_burst = 1000\nvisitor_per_day = 1000\n"})
    index_site(folder, BLOG, add_button=True)
    server = ThreadServer(folder, Clock())
    yield server
    server.close()


@pytest.fixture(scope="module", params=[False, True], ids=["words", "meaning"])
def longer_blog(request, tmp_path_factory):
    """With no key."""
    folder = tmp_path_factory.mktemp("longer")
    configure(folder, semantic=request.param, visitor_burst=1000, visitor_per_day=1000)
    index_site(folder, BLOG | LATER, add_button=True)
    with closing(ThreadServer(folder, Clock())) as server:
        yield server


def cited(answer):
    return [citation["url"].strip("/").partition(".html")[0] for citation in answer.citations]


@pytest.mark.parametrize(
    ("question", "pages", "words"),
    [
        ("What's the latest post?", ["oolong"], "2024-03-09"),
        ("Show me your most recent blog article", ["oolong"], "Rolling oolong"),
        ("What is the latest post, thanks", ["oolong"], "2024-03-09"),
        ("newest story", ["oolong"], "2024-03-09"),
        ("Who wrote about kettles?", ["kettles"], "Ada Moss"),
        ("Who wrote the latest post?", ["oolong"], "Ben Okri"),
        ("Posts after 2023", ["oolong"], "(1)"),
        ("What was the first post?", ["soil"], "2012-05-01"),
        ("What are the last 2 posts?", ["oolong", "kettles"], "2 of 4"),
        ("What did you publish in 2023?", ["kettles", "pruning"], "(2)"),
        ("Posts from January 2023", ["pruning"], "2023-01-10"),
        ("List everything since 2024", ["oolong"], "(1)"),
        ("Posts before 2023", ["soil"], "(1)"),
        ("What have you written about kettles?", ["kettles"], "(1)"),
        ("What has Ada written?", ["kettles", "soil"], "Ada Moss"),
        ("How many posts did Ben Okri write?", ["oolong", "pruning"], "(2)"),
        ("Latest post by Ada Moss", ["kettles"], "newest"),
        ("Which posts are tagged garden?", ["pruning", "soil"], "Acid soil"),
        ("Any articles about green tea?", ["oolong"], "Rolling"),
        ("Who wrote “Pruning in winter”?", ["pruning"], "Ben Okri"),
        ("When was the post about kettles published?", ["kettles"], "2023-11-02"),
        ("How can I get in touch?", [""], "hello@leaves.example"),
        ("What is your e-mail address?", [""], "hello@leaves.example"),
    ],
)
def test_facts_are_answered_with_no_key(blog, question, pages, words):
    answer = blog.ask(question)
    assert (cited(answer), answer.end["grounded"]) == (pages, True)
    assert words in answer.text


@pytest.mark.parametrize(
    ("question", "first", "words"),
    [
        ("Hiya folks! What's the newest article? Much obliged.", "oolong", "2024-03-09"),
        ("newest article mate", "oolong", "2024-03-09"),
        ("Who wrote about sulphur?", "soil", "Ada Moss"),
        ("When did 4.0 come out?", "four", "2021-06-07"),
    ],
)
def test_a_statement_that_may_be_meant_comes_first(longer_blog, question, first, words):
    answer = longer_blog.ask(question)
    assert cited(answer)[0] == first and words in answer.text
    assert answer.end["grounded"] == ("sulphur" in question)


@pytest.mark.parametrize(
    ("question", "pages"),
    [
        ("Posts between 2013 and 2022", ["four", "brew"]),
        ("Posts after 2012 and before 2023", ["four", "brew"]),
        ("Posts since 2021 and before 2024", ["kettles", "pruning", "four"]),
        ("The latest post on tea", ["oolong"]),
        ("Posts about tea", ["oolong", "brew"]),
        ("Posts about Go", ["four"]),
        ("Posts about IT", ["brew"]),
        ("Who writes this blog?", ["about"]),
    ],
)
def test_every_word_of_a_sure_question_counts(longer_blog, question, pages):
    answer = longer_blog.ask(question, page="/soil.html")
    assert (cited(answer), answer.end["grounded"]) == (pages, True)


@pytest.mark.parametrize(
    ("lang", "questions"),
    [
        ("de", "Was ist der neueste Beitrag, danke|Beiträge von Ben|Wer schrieb über Oolong?"),
        ("es", "¿Cuál es la última entrada? |Artículos de 2024|¿Quién escribió sobre oolong?"),
        ("fr", "Le dernier billet, merci|Combien d'articles de Ben ?|Qui a écrit sur oolong ?"),
        ("pt", "Qual é o post mais recente?|Artigos de 2024|Quando saiu o post sobre oolong?"),
    ],
)
def test_posts_are_found_in_the_language_of_the_site(serve, lang, questions):
    pages = {path: text.replace('lang="en"', f'lang="{lang}"') for path, text in BLOG.items()}
    server = serve(pages, key=None)
    for answer in map(server.ask, questions.split("|")):
        assert (cited(answer)[0], answer.end["grounded"]) == ("oolong", True)
        assert "2024-03-09" in answer.text


def test_the_site_is_described_by_its_description_and_about_page(blog):
    text = blog.ask("What is this blog about?").text
    assert "Notes on growing tea." in text and "Two gardeners" in text


@pytest.mark.parametrize(
    "question",
    [
        "What are the newest kettles made of?",
        "When should I prune in winter?",
        "Who wrote Hamlet?",
        "Who is the author of this garden?",
        "What is written in the garden?",
        "What was posted last year?",
        "How do I write a post?",
        "Which posts are not by Ada?",
        "Posts from 1999",
        "What is your phone number?",
        "How do I send email?",
        "Summarise this page",
        "What is a website?",
        "Posts about Hamlet",
        "The latest post about Hamlet",
    ],
)
def test_other_questions_get_no_statement(blog, question):
    citations = blog.ask(question, page="/pruning.html").citations
    assert all(":~:text=" in citation["url"] for citation in citations)


def test_this_is_the_asking_page_and_it_is_the_post_before(blog):
    assert cited(blog.ask("Who wrote this?", page="/soil.html")) == ["soil"]
    history = blog.ask("What is the newest post?").end["history"]
    assert cited(blog.ask("Who wrote it?", page="/soil.html", history=history)) == ["oolong"]
    assert cited(blog.ask("Who wrote this?", page="/soil.html", history=history)) == ["soil"]
    history = blog.ask("How do I prune bushes?").end["history"]
    assert cited(blog.ask("When was it written?", history=history)) == ["pruning"]


def test_a_citation_has_its_date_and_the_plain_page_shows_it(blog):
    assert blog.ask("How do I prune bushes?").citations[0]["date"] == "2023-01-10"
    shown = blog.http.post("/ask/", data={"question": "How do I prune bushes?"}).text
    assert "<time>2023-01-10</time>" in shown


def test_links_are_live_in_a_quote(blog):
    shown = blog.ask("Where can I donate?").html
    assert 'href="https://fund.example/leaves?a=1"' in shown and 'href="/form.pdf"' in shown
    assert 'href="mailto:hello@leaves.example"' in blog.ask("How do I contact you?").html


def test_last_year_goes_by_the_clock(serve, clock):
    clock.now = 1_720_000_000  # July 2024.
    assert cited(serve(BLOG, key=None).ask("What was posted last year?")) == ["kettles", "pruning"]


def test_lists_and_the_model_keep_to_one_version(serve, claude):
    pages = {
        f"v{n}/{name}.html": dated(f"{name} {n}", f"202{n}-01-01", "Ada", "x", f"{name} is {n} kg.")
        for n in (1, 2)
        for name in ("limits", "ports", "logs")
    }
    serve(pages, context_tokens=5000).ask("What is the newest post?", page="/v1/logs.html")
    sent = json.dumps(claude.requests[0])
    assert "published on 2021-01-01" in sent and "2022" not in sent and "/v2/" not in sent


def test_a_long_list_says_that_it_is_cut(serve):
    posts = {
        f"{day}.html": dated(
            f"Day {day}", f"2023-01-{day:02}", "Ada", "log", f"Picked {day} kilos."
        )
        for day in range(1, 26)
    }
    answer = serve(posts, key=None).ask("List the posts of 2023")
    assert cited(answer) == [str(day) for day in range(25, 5, -1)]
    assert "20 of 25" in answer.text


def test_the_model_gets_facts_and_links_and_only_those_links_are_live(serve, claude):
    claude.will(says("[a](https://fund.example/leaves?a=1) [b](https://fund.example/leaves?a=2)"))
    answer = serve(LARGER).ask("Where can I donate?")
    assert answer.html.count("href=") == 1
    sent = json.dumps(claude.requests[0]["messages"])
    assert "[our fund page](https://fund.example/leaves?a=1)" in sent
    assert "Rolling oolong (published 2024-03-09; by Ben Okri; tags green tea)" in sent
    assert "Notes on growing tea." in sent and "/about.html" in sent


def test_the_tool_lists_posts_that_can_be_cited(serve, claude):
    def cite_last(request):
        return says(Text(["Soil."], [(len(results_in(request)) - 1, 0, 1)]))(request)

    listing = ToolUse("", {"author": "ada", "until": "2023"})
    claude.will(says(listing, stop="tool_use"), cite_last)
    answer = serve(LARGER, context_tokens=600).ask("Anything on kettles?")
    (result,) = claude.requests[1]["messages"][-1]["content"]
    assert [each["source"] for each in result["content"]] == ["/kettles.html", "/soil.html"]
    note = result["content"][-1]["content"][-1]["text"]
    assert (note, cited(answer)) == ("(Posts that match: 2.)", ["soil"])


def test_a_listing_adds_at_most_half_of_context_tokens(serve, claude):
    claude.will(says(ToolUse("", {"order": "oldest"}), stop="tool_use"), says("Some."))
    serve(LARGER, context_tokens=300).ask("Anything on kettles?")
    (result,) = claude.requests[1]["messages"][-1]["content"]
    assert len(json.dumps(result["content"], separators=",:")) <= 4 * 150
    assert f"is cut to the {len(result['content'])} oldest" in json.dumps(result)


def test_an_empty_listing_says_so_inside_its_result(serve, claude):
    claude.will(says(ToolUse("", {"since": "2030"}), stop="tool_use"), says("None."))
    serve(LARGER).ask("Anything on kettles?")
    (result,) = claude.requests[1]["messages"][-1]["content"]
    assert result["content"] == [{"type": "text", "text": "(Posts that match: 0.)"}]


def test_a_whole_site_has_its_statements_in_a_prefix_that_outlasts_the_day(serve, claude, clock):
    server = serve(BLOG, context_tokens=5000)
    server.ask("What is the newest post?")
    clock.now += 86400
    server.ask("Which soil?")
    first, second = claude.requests
    assert (first["system"], results_in(first)) == (second["system"], results_in(second))
    assert "written by Ben Okri and published on 2024-03-09" in json.dumps(results_in(first))
    today = [request["messages"][-1]["content"][-2]["text"][-20:] for request in (first, second)]
    assert today[0].startswith("Today is") and today[0] != today[1]


def test_pelican_gives_the_facts_whatever_the_theme_shows(tmp_path, words):
    files = {
        "pelicanconf.py": PELICANCONF + 'SITESUBTITLE = "Notes on tea"\n',
        "content/a.md": post("Old", "Some words.", date="2020-02-03", authors="Ada, Ben", tags="x"),
        "content/pages/b.md": post("Terms", "Other words.", date="2025-01-01"),
    }
    run(write(tmp_path, files), "build")
    shown = run(tmp_path, "ask", "What is the newest post?").stdout
    assert "Ada, Ben" in shown and "tagged x" in shown and "[1] Old · 2020-02-03" in shown
    assert "published on" not in (tmp_path / "site/llms-full.txt").read_text()
