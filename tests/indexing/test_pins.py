import json

import pytest

from quoth.errors import QuothError
from quoth.indexing.pins import page_of, section_of, url_to_pin
from quoth.settings import load_settings
from tests.support.fake_claude import results_in
from tests.support.sites import TEAPOT, index_site, page, run, write

SITE = TEAPOT | {
    "quickstart/index.html": page(
        "Quickstart",
        """<p>Open your app in a browser once it has started.</p>
        <h2 id="externally-visible-server">Externally Visible Server</h2>
        <p>By default only this computer can connect. Listen on every address instead:</p>
        <pre>teapot --host 0.0.0.0</pre>
        <h2 id="bread">Bread</h2><h3 id="rye">Rye</h3><p>It has no milk, egg or honey.</p>
        <h2 id="walnut">Walnut loaf</h2><p>The walnut loaf is glazed with honey.</p>""",
    )
}
PINS = """
[[pinned]]
questions = ["can't open my app from my phone"]
url = "/quickstart/#externally-visible-server"

[[pinned]]
Questions = "Is the rye loaf vegan?"
url = "quickstart/index.html#bread"

[[pinned]]
questions = ["What is the default port?"]
url = "/guide/ports.html#gone"

[[pinned]]
questions = ["When do logs rotate?"]
url = "/gone/"
"""


@pytest.fixture
def pinned(serve, monkeypatch, tmp_path):
    def pinned(**settings):
        pins = load_settings(write(tmp_path / "pins", {"quoth.toml": PINS})).pinned
        monkeypatch.setenv("QUOTH_PINNED", json.dumps([pin.model_dump() for pin in pins]))
        return serve(SITE, **settings)

    return pinned


def is_pinned(answer):
    first = answer.citations[0]["quote"] if answer.citations else ""
    return answer.end["grounded"] and first.startswith(("By default only", "It has no milk"))


def test_a_question_and_its_rewordings_get_the_section_and_others_do_not(pinned, footing):
    server = pinned(key=None)
    same = [
        "Can’t open my app from my PHONE!",
        "why can't my phone open the app",
        "rye loaf vegan?",
    ]
    if footing == "meaning":
        same += ["cannot access my application from my phone", "is your rye bread vegan"]
    other = ["can't open my app", "Is the walnut loaf vegan?", "what is your phone number"]
    assert [text for text in same + other if is_pinned(server.ask(text))] == same
    assert "--host 0.0.0.0" in server.ask(same[0]).text


@pytest.mark.parametrize("context_tokens", [100, 8000])
def test_the_model_gets_the_section_first(pinned, claude, context_tokens):
    answer = pinned(context_tokens=context_tokens).ask("can't open my app from my phone")
    (request,) = claude.requests
    assert results_in(request)[0]["source"] == "/quickstart/#externally-visible-server"
    assert "owner says" in json.dumps(request) and answer.sources[0] == "/quickstart/"


def test_a_lost_pin_is_named_when_indexing_and_changes_no_answer(pinned, caplog):
    server = pinned(key=None)
    assert "#gone names a section that its page lacks" in caplog.text
    assert "/gone/ is not an indexed page" in caplog.text and caplog.text.count("The pin for") == 2
    assert "4180" in server.ask().text and "every night" in server.ask("When do logs rotate?").text


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        (PINS + "daily_budget_usd = 0.5", "daily_budget_usd.*above the first"),
        ('[[pinned]]\nquestions = []\nurl = "/a"', "pinned"),
        ('[[pinned]]\nquestions = ["a"]', "url"),
        ('[[pinned]]\nquestions = ["a"]\nurl = "//[x"', "url"),
    ],
)
def test_a_bad_pin_is_named(tmp_path, toml, named):
    with pytest.raises(QuothError, match=named):
        load_settings(write(tmp_path, {"quoth.toml": toml}))


def test_explain_shows_what_the_model_would_get_and_calls_none(pinned, claude):
    server, question = pinned(), "can't open my app from my phone"
    asked = ("ask", question, "--explain", "--page", "/install.html")
    shown = run(server.folder, *asked).stdout
    assert "phone (not on the site)" in shown and "asked from Installing" in shown
    assert "Externally Visible Server (pinned" in shown and "    teapot --host 0.0.0.0" in shown
    passages = json.loads(run(server.folder, *asked, "--json").stdout)["passages"]
    assert claude.requests == [] and any(each["score"] for each in passages)
    server.ask(question, page="/install.html")
    sent = [result["source"] for result in results_in(claude.requests[0])]
    assert [each["url"] for each in passages] == sent


def test_eval_with_no_file_asks_the_pins_and_fails_on_a_lost_one(tmp_path):
    index_site(write(tmp_path, {"quoth.toml": PINS}), SITE)
    result = run(tmp_path, "eval", "--min-answered", 100, ok=False)
    assert "answered 50.0" in result.stdout and "What is the default port?" in result.stdout


def test_a_pin_has_all_of_its_section_and_can_start_within_it(tmp_path):
    body = """<h2 id="setup">Getting ready</h2>
        <div role="tablist"><button role="tab" id="a" aria-controls="linux">Linux</button>
        <button role="tab" id="b" aria-controls="mac">Mac</button></div>
        <div role="tabpanel" id="linux"><p>To get the well-known teapot, run apt.</p></div>
        <div role="tabpanel" id="mac"><p>To get the well-known teapot, run brew.</p></div>
        <h2 id="api">Functions</h2>
        <dl><dt>boil()</dt><dd>Heats the water.</dd><dt id="t.pour">pour()</dt><dd>Fills a cup.</dd>
        <dt>rinse()</dt><dd>Cleans the pot.</dd></dl>
        <h2 id="example">Example</h2><p>First one.</p><h2 id="end">End</h2><p>That is all.</p>
        <h2 id="example-1">Example</h2><p>Second one.</p>"""
    index = index_site(tmp_path, {"a.html": page("Teapot", body)})

    def last_words(url):
        passages = map(index.passage, section_of(index, page_of(index, url), url))
        return [each.sentences[-1].text.split()[-1].rstrip(".") for each in passages]

    assert last_words("/a.html#setup") == ["apt", "brew"]
    assert last_words("/a.html#api") == ["water", "cup", "pot"]
    assert last_words("/a.html#t.pour") == ["cup"]
    assert last_words("/a.html#example") == ["one"]
    assert last_words("/a.html#setup:~:text=To%20get,run%20brew.") == ["brew"]
    assert last_words("/a.html#setup:~:text=run%20winget") == []
    assert url_to_pin(index, "/a.html#api", "Heats the water.") == "/a.html#api"
    for url in ("/a.html#setup", "/a.html"):
        offered = url_to_pin(index, url, "To get the well-known teapot, run brew.")
        assert last_words(offered)[0] == "brew"
