import csv
import json
import time
from contextlib import closing

import pytest

from quoth.home import Home
from quoth.log import reader
from quoth.log.record import Part, Record
from quoth.log.stores import open_log
from tests.support.desk import Owner, ask
from tests.support.fake_claude import says
from tests.support.hosting import Host
from tests.support.pdfs import pdf, text
from tests.support.servers import ThreadServer
from tests.support.sites import TEAPOT, index_site, page, run, snapshot, write

PORT = "What is the default port?"
CAR = "Can I bring my zebra?"


def test_today_puts_a_fault_first_with_its_remedy(serve, store, keep, clock):
    server = serve(daily_answers=1, **store)
    owner = keep(Owner(server))
    assert owner.texts(".alert") == []
    ask(server, clock, PORT, True)
    ask(server, clock, CAR)
    first, *_ = owner.texts(".alert, dl")
    assert "cap is reached" in first and "daily_answers" in first
    figures = owner.texts("dd")
    assert figures[:4] == ["2", "1 found nothing", "1 up", "0 down"]
    assert "1 of 1 answer" in figures[5] and {"Quotes", "5 pages"} <= set(figures)
    assert float(owner.open().css_first("progress").attributes["value"]) == 1
    assert owner.texts(".then-now h3", "todo") == ["They got, and would get now"]


@pytest.mark.parametrize("key", [{}, {"key": None}], ids=["claude", "quotes"])
def test_an_answer_is_drawn_as_the_visitor_saw_it(serve, keep, clock, key):
    server = serve(**key)
    seen = ask(server, clock, PORT)
    drawn = keep(Owner(server)).open("conversation", id=seen.end["id"]).css_first(".answer")
    shown = type(drawn.parser)(seen.html).body
    assert drawn.text().strip() == shown.text()
    links = [[a.attributes["href"] for a in each.css("a")] for each in (drawn, shown)]
    assert links[0] == links[1] != []


def test_conversations_are_searched_and_filtered(serve, store, keep, clock):
    server = serve(key=None, **store)
    first = ask(server, clock, "When do logs rotate?", page="/licence.html")
    ask(server, clock, "and on Windows?", False, "Which version?", history=first.end["history"])
    clock.now += 86400
    ask(server, clock, CAR)
    ask(server, clock, PORT)
    owner, logs = keep(Owner(server)), ["When do logs rotate?", "and on Windows?"]
    for fields, expected in [
        ({}, [PORT, CAR, *logs]),
        ({"show": "voted_down"}, logs),
        ({"show": "nothing"}, [CAR]),
        ({"page": "licence"}, logs[:1]),
        ({"day": "2027-01-15"}, logs),
        ({"q": "ZEBR"}, [CAR]),
        ({"q": "4180 default"}, [PORT]),
        ({"q": "version", "show": "nothing"}, []),
        ({"day": "1999-01-01", "until": "nan"}, []),
    ]:
        assert owner.texts(".question", "conversations", **fields) == expected
    assert owner.http.get("conversations?day=soon").status_code == 400


def test_paging_finds_each_conversation_once_however_far_back(
    serve, store, keep, clock, monkeypatch
):
    monkeypatch.setattr(reader, "MOST_SEARCHED", 20)
    server = serve(key=None, **store)
    with closing(open_log(Home.open(server.folder))) as log:
        for n in range(150):
            question = f"{'zebra' if n % 7 == 0 else 'port'} {n}"
            row = Record(
                f"r{n}", clock.now - n // 2, question, "", "grounded", "claude", None, [], 0, 1, 2
            )
            row.conversation, row.answer = "r149" if n == 0 else "", [Part("Yes.")]
            log.put(row, 600)
    owner = keep(Owner(server))
    for query, expected in (("", range(150)), ("zebra", [*range(0, 150, 7), 149])):
        found, link = [], f"?q={query}"
        while link:
            shown = owner.open(f"conversations{link}")
            found += [int(each.text().split()[1]) for each in shown.css(".question")]
            link = next((a.attributes["href"] for a in shown.css("a") if a.text() == "Older"), "")
        assert sorted(found) == list(expected)


def test_a_deleted_conversation_leaves_nothing_behind(serve, store, keep, clock):
    server = serve(key=None, **store)
    first = ask(server, clock, CAR, False, "My zebra")
    ask(server, clock, "Or a small zebra?", history=first.end["history"])
    ask(server, clock, PORT)
    owner = keep(Owner(server))
    assert "zebra" in owner.open("todo").text()
    owner.press(owner.open("conversation", id=first.end["id"]), "Delete")
    (row,) = csv.DictReader(owner.http.get("questions.csv").text.lstrip("\ufeff").splitlines(True))
    assert row["question"] == PORT and "4180" in row["answer"]
    assert "zebra" not in owner.open("todo").text() and owner.texts("dd")[0] == "1"
    server.close()
    assert not any(b"zebra" in each for each in snapshot(server.folder / ".quoth").values())


def test_done_holds_until_the_next_complaint_and_ignoring_until_it_is_undone(
    serve, store, keep, clock
):
    server = serve(key=None, **store)
    owner = keep(Owner(server))
    for question, vote in ((PORT, False), (CAR, None), (CAR.upper(), None), ("Windows?", None)):
        ask(server, clock, question, vote)
    assert owner.texts("article h2", "todo") == [CAR.upper(), PORT]
    owner.press(owner.press(owner.open("todo"), "Mark done"), "Ignore")
    assert owner.texts("article h2", "todo") == []
    ask(server, clock, CAR)
    ask(server, clock, PORT, False)
    assert owner.texts("article h2", "todo") == [CAR]
    assert owner.texts("article .end.soft", "todo")[0].startswith("1 time ")
    shown = owner.open("pins")
    while "Reopen" in shown.text():
        shown = owner.press(shown, "Reopen")
    assert owner.texts("article h2", "todo") == [CAR, PORT]


def test_a_pin_works_at_once_everywhere_and_outlasts_releases(
    prepare, store, keep, clock, monkeypatch
):
    folder = prepare(key=None)
    for name, value in store.items():
        monkeypatch.setenv(f"QUOTH_{name.upper()}", value)
    with (folder / "quoth.toml").open("a") as settings:
        settings.write('[[pinned]]\nquestions = ["Any giraffes?"]\nurl = "/guide/logs.html"\n')
    run(folder, "publish", "--from", "site")
    clock.now = time.time() - 600
    one, other = (keep(ThreadServer(folder / "deployed", clock)) for _ in range(2))

    def is_pinned(server):
        answer = server.ask(CAR.lower())
        return answer.end["grounded"] and "free for personal" in answer.text

    ask(one, clock, CAR)
    owner = keep(Owner(one))
    assert "Nothing is open" in owner.pin("commercial use", "Licence").text()
    assert is_pinned(other) and is_pinned(one) and other.ask("Any giraffes?").end["grounded"]
    call = {"name": "search", "arguments": {"query": CAR}}
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    third = keep(ThreadServer(folder / "deployed", clock))
    reply = third.http.post(
        "/ask/mcp", json=asked, headers={"Accept": "application/json, text/event-stream"}
    )
    assert "free for personal" in reply.text
    write(folder / "site", {"new.html": page("New", "<p>Something else is new.</p>")})
    run(folder, "publish", "--from", "site")
    assert is_pinned(other)
    run(folder, "rollback")
    assert is_pinned(other) and is_pinned(keep(ThreadServer(folder / "deployed", clock)))
    scores = json.loads(run(folder / "deployed", "eval", "--json").stdout)
    assert (scores["questions"], scores["answered"]) == (2, 100)
    report = json.loads(run(folder, "report", "deployed", "--json").stdout)
    assert ([topic["question"] for topic in report["solved"]], report["gaps"]) == ([CAR], [])
    assert owner.texts(".lines [dir]", "pins") == [CAR, "Any giraffes?"]
    owner.press(owner.open("pins"), "Remove")
    assert owner.texts("article h2", "todo") == [CAR] and not is_pinned(other)


def test_a_pin_must_name_a_section_and_one_that_is_lost_is_a_fault(serve, keep, clock):
    server = serve(key=None)
    ask(server, clock, CAR)
    owner = keep(Owner(server))
    token = owner.open().css_first("[name=token]").attributes["value"]
    for url in ("", "javascript:x", "http://[", "https://example.org/licence.html", "/licence#no"):
        assert owner.http.post("pin", data={"token": token, "url": url}).status_code == 409
    owner.pin("commercial use", "Licence")
    (server.folder / "site/licence.html").unlink()
    index_site(server.folder, {})
    assert "1 pinned section" in owner.texts(".alert")[0] and "Gone" in owner.open("pins").text()


def test_pages_show_what_was_read_and_why_the_rest_was_not(serve, keep):
    hidden = page("Draft", "<p>Not yet.</p>", head='<meta name="robots" content="noindex">')
    owner = keep(Owner(serve(TEAPOT | {"draft.html": hidden}, key=None)))
    (skipped,) = owner.texts(".lines li", "pages", show="skipped", q="draft")
    assert "draft.html" in skipped and "noindex" in skipped
    (link,) = owner.open("pages", q="ports").css(".lines a")
    assert "The default port is 4180." in owner.open(link.attributes["href"]).text()
    assert owner.http.get("page?url=/none").status_code == 404


def test_set_up_has_the_snippet_and_checks_only_on_a_post(serve, claude, keep):
    server = serve()
    owner = keep(Owner(server))
    shown = owner.open("setup")
    assert f"{server.url}/ask/chat.js" in shown.css_first("pre").text() and not claude.requests
    assert "The index has 5 pages" in owner.press(shown, "Run the check").text() and claude.requests


def test_everybodys_text_stays_text(serve, claude, keep, clock):
    hostile = '"><script>x</script><img src=x> [a](javascript:x) {{ 7 * 7 }}'
    escaped = hostile.replace("<", "&lt;")
    server = serve(TEAPOT | {"x.html": page(escaped, f"<p>Some words, then {escaped}</p>")})
    claude.will(says(hostile))
    answer_id = ask(server, clock, hostile, False, hostile, lang='"><script>').end["id"]
    owner = keep(Owner(server))
    topic = owner.open("todo").css_first("a.main").attributes["href"]
    shown = [owner.open(path) for path in ("", "todo", topic, "pages", "page?url=/x.html")]
    shown += [owner.open("conversations", q=hostile), owner.open("conversation", id=answer_id)]
    owner.pin("script", "")
    for each in [*shown, owner.open("pins")]:
        assert "<script>" in each.text() and not each.css("script, img, [href^=javascript]")


def test_a_store_that_is_down_is_named_with_its_remedy(serve, redis, keep):
    server = serve(key=None, redis_url=redis.url, secret="s" * 32)
    owner = keep(Owner(server))
    redis.close()
    response = owner.http.get("")
    assert response.status_code == 503 and "Check redis_url" in response.text
    assert "Cannot use Redis" in owner.press(owner.open("setup"), "Run the check").text()


def test_a_pdf_and_a_page_of_another_site_can_be_read_and_pinned(serve, keep, clock):
    host = keep(Host({"/": page("Stables", "<p>Striped horses sleep in the barn.</p>")}))
    pages = TEAPOT | {
        "menu.html": page("Menu", '<p>Here is <a href="menu.pdf">our menu</a> for today.</p>'),
        "menu.pdf": pdf(text("Scones are baked fresh every single morning.")),
    }
    server = serve(pages, key=None, site_url="https://example.org/docs", other_sites=[host.url])
    owner = keep(Owner(server))
    for question, words in ((CAR, "Striped horses"), ("Any giraffes?", "Scones")):
        ask(server, clock, question)
        owner.pin(words, "")
        assert words in server.ask(question).text
    links = [a.attributes["href"] for a in owner.open("pages").css(".lines a")]
    read = " ".join(owner.open(link).text() for link in links)
    assert "Striped horses" in read and "Scones" in read
