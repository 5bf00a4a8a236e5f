import json

import pytest

from quoth.errors import QuothError
from quoth.indexing.pins import Pins, page_of, section_of, url_to_pin
from quoth.settings import Pin, load_settings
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


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_site(tmp_path_factory.mktemp("pins"), SITE)


def is_pinned(answer):
    first = answer.citations[0]["quote"] if answer.citations else ""
    return answer.end["grounded"] and first.startswith(("By default only", "It has no milk"))


def test_a_pin_is_a_sure_answer_to_its_wordings(pinned, footing):
    server = pinned(key=None)
    same = ["Can’t open my app from my PHONE!", "I cant open the app from a phone, thanks"]
    assert all(is_pinned(server.ask(text)) for text in [*same, "rye loaf vegan?"])
    assert not is_pinned(server.ask("Is the walnut loaf vegan?"))
    assert "--host 0.0.0.0" in server.ask(same[0]).text


def test_a_question_like_a_pin_gets_its_section_first_and_is_not_sure(pinned, claude, footing):
    question = "why can't my phone open the app"
    pinned(context_tokens=100).ask(question)
    (request,) = claude.requests
    assert results_in(request)[0]["source"] == "/quickstart/#externally-visible-server"
    assert "owner says" not in json.dumps(request)
    answer = pinned(key=None).ask(question)
    assert "#externally-visible" in answer.citations[0]["url"] and not answer.end["grounded"]


@pytest.mark.parametrize(
    ("wording", "same", "other"),
    [
        ("when does the shop open", "When does your shop open?", "when does the shop close"),
        ("when is the workshop", "When's the workshop?", "where is the workshop"),
        ("unexpected argument 'proxies'", 'Unexpected argument: "proxies"', "unexpected argument"),
        ("can I log in", "Can we log in, please?", "can't I log in"),
        ("convert JSON to YAML", "convert json to yaml", "convert YAML to JSON"),
        ("upgrade to 2.1", "Upgrade to 2.1.", "upgrade from 2.1"),
        ("is there a C++ client", "Is there a c++ client?", "is there a C# client"),
        ("what does == do", "What does `==` do?", "what does != do"),
        ("如何安装", "如何安装？", "如何卸载"),
    ],
)
def test_only_case_punctuation_and_small_words_may_differ(index, wording, same, other):
    pins = Pins(index, [Pin(questions=[wording], url="/quickstart/#walnut")])
    edition = index.editions.choose()
    assert pins.section_for(same, edition) and not pins.section_for(other, edition)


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


def test_eval_with_no_file_asks_the_pins_and_fails_on_a_lost_one(tmp_path, words):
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
