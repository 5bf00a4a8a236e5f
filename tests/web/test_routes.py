import threading

import pytest

from quoth.labels import labels_for
from tests.support.fake_claude import Status, Text, says
from tests.support.servers import Events, read_until, until

SITE = "https://me.example"


def test_scripts_are_served_by_name_to_the_sites_origin(serve):
    server = serve(key=None, allowed_origins=[SITE])
    script = server.http.get("/ask/chat.js", headers={"Origin": SITE})
    assert script.headers["access-control-allow-origin"] == SITE
    for name in ("bundle", "bundle.min", "main"):
        assert server.http.get(f"/ask/{name}.js").status_code == 404


def test_a_silent_stream_sends_comments(serve, claude, monkeypatch):
    monkeypatch.setattr("quoth.web.streaming.LOOK_EVERY_S", 0.01)
    gate = threading.Event()
    claude.will(says(Text(["It is ", gate, "4180."])))
    with serve().stream() as response:
        chunks = response.iter_text()
        body = read_until(chunks, "It is") + read_until(chunks, ": waiting\n\n")
        gate.set()
        assert Events(body + "".join(chunks)).text == "It is 4180."


@pytest.mark.parametrize(
    ("settings", "label"), [({}, "unavailable"), ({"daily_budget_usd": 0.000001}, "limit")]
)
def test_an_answer_without_the_model_says_why_first(serve, claude, settings, label):
    claude.default = Status(401, "authentication_error")
    server, labels = serve(**settings), labels_for("en")
    assert server.ask().end["labels"] == [label, "quotes"]
    empty = server.ask("Zebra xylophone?")
    assert (empty.text, empty.end["labels"]) == (labels["unanswered"], [label])
    page = server.http.post("/ask/", data={"question": "Zebra xylophone?"}).text
    assert labels[label].partition(",")[0] in page.replace("&#39;", "'")
    assert labels["reading"] not in page


def test_the_panels_notice_follows_the_cap_and_is_never_stale(serve, clock):
    server = serve(daily_answers=1)
    first = server.http.get("/ask/panel")
    assert first.json()["notice"].startswith("Questions go to")
    assert first.headers["cache-control"] == "no-cache"
    server.ask()

    def revalidate():
        return server.http.get("/ask/panel", headers={"If-None-Match": first.headers["etag"]})

    until(lambda: revalidate().status_code == 200)
    assert revalidate().json()["notice"].startswith("Questions may go to")
    clock.now += 86400
    until(lambda: revalidate().status_code == 304)


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("/contact/", "/repo/contact/"),
        ("/repo/contact/", "/repo/contact/"),
        ("/reports", "/repo/reports"),
        ("mailto:a@b.example", "mailto:a@b.example"),
    ],
)
def test_the_contact_link_is_under_the_base_path_once(serve, written, given):
    server = serve(key=None, site_url=f"{SITE}/repo", contact_url=written)
    assert server.http.get("/repo/ask/panel").json()["contact"] == given


def test_the_sites_starters_show_only_in_its_language(serve):
    server = serve(key=None, starters=["Why tea?"])
    assert server.http.get("/ask/panel?lang=en-GB").json()["starters"] == ["Why tea?"]
    for lang in ("ar", "it"):
        assert "Why tea?" not in server.http.get(f"/ask/panel?lang={lang}").json()["starters"]


def test_search_finds_sections_and_spends_nothing(serve, claude, caplog):
    caplog.set_level("INFO", "quoth")
    server = serve(visitor_burst=1, allowed_origins=[SITE])
    for _ in range(5):
        response = server.http.get("/ask/search?q=default+por", headers={"Origin": SITE})
    best = response.json()["results"][0]
    assert best.keys() == {"url", "title", "section", "excerpt", "marks"}
    assert best["url"].startswith(SITE) and "4180" in best["excerpt"] and "default" in best["marks"]
    assert response.headers["cache-control"] == "no-store"
    assert claude.requests == [] and not [r for r in caplog.records if r.name == "quoth.answers"]
    assert server.post().status_code == 200


def test_search_has_guards_and_a_limit_of_its_own(serve):
    server = serve(key=None)
    foreign = server.http.get("/ask/search?q=port", headers={"Origin": "https://else.example"})
    assert foreign.status_code == 403
    assert server.http.get("/ask/search", params={"q": "x" * 8001}).status_code == 413
    statuses = [server.http.get("/ask/search").status_code for _ in range(301)]
    assert statuses == [200] * 300 + [429]
    assert server.post().status_code == 200
