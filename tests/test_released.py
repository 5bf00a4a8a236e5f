"""Today's code on what the released version stored. See released/README.md."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from redis import Redis

from tests.support.fake_claude import KEY
from tests.support.servers import Clock, ThreadServer
from tests.support.sites import TEAPOT, run, write

RELEASED = Path(__file__).parent / "released"
VISITS = json.loads((RELEASED / "visits.json").read_bytes())
QUESTIONS = ["What is the default port?", "Can it brew café au lait? Tell [email]"]


@pytest.fixture
def site(tmp_path):
    with tarfile.open(RELEASED / "teapot.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path / "teapot"


@pytest.fixture(params=["sqlite", "redis"])
def visit(request, site, claude, keep):
    """Points the destination at the fake Claude and at one of the stores."""
    visit = VISITS[request.param]
    env = f"ANTHROPIC_API_KEY={KEY}\nANTHROPIC_BASE_URL={claude.url}\n"
    if request.param == "redis":
        url = request.getfixturevalue("redis").url
        restore(keep(Redis.from_url(url)))
        env += f"QUOTH_REDIS_URL={url}\nQUOTH_SECRET='{visit['secret']}'\n"
    write(site / "deployed", {".env": env})
    return visit


def restore(client):
    for key, stored in json.loads((RELEASED / "redis.json").read_bytes()).items():
        if stored["type"] == "hash":
            client.hset(key, mapping=stored["value"])
        elif stored["type"] == "zset":
            client.zadd(key, stored["value"])
        else:
            client.set(key, stored["value"])


def reported(site, *options):
    return json.loads(run(site, "report", "deployed", "--json", *options).stdout)


def test_the_report_has_every_question_vote_and_cent(site, visit, tmp_path):
    report = reported(site, "--csv", tmp_path / "rows.csv")
    assert (report["questions"], report["up_votes"], report["down_votes"]) == (2, 1, 1)
    assert [gap["notes"] for gap in report["gaps"]] == [["Nothing on coffee"]]
    (day,) = [day for day in report["days"] if day["questions"]]
    assert (day["day"], day["answers"], day["dollars"]) == ("2026-01-02", 2, 0.000194)
    assert (day["daily_budget_usd"], day["daily_answers"]) == (None, None)
    rows = csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    assert [(row["question"], row["page"]) for row in rows] == [
        (QUESTIONS[0], "/install.html"),
        (QUESTIONS[1], ""),
    ]


def test_the_conversation_the_day_and_the_votes_go_on(site, visit, claude, keep):
    server = keep(ThreadServer(site / "deployed", Clock(visit["at"] + 60)))
    assert "5190" in server.http.get("/guide/ports.html").text
    assert server.ask("And the timeout?", history=visit["history"]).end["mode"] == "claude"
    earlier = json.dumps(claude.requests[0]["messages"][:2])
    assert QUESTIONS[0] in earlier and visit["answer"] in earlier
    # Two of the day's three answers were given by the released version.
    assert server.ask().end["reason"] == "budget"
    vote = {"id": visit["id"], "helpful": False}
    assert server.http.post("/ask/feedback", json=vote).status_code == 200
    report = reported(site)
    assert (report["questions"], report["up_votes"], report["down_votes"]) == (4, 0, 2)


@pytest.mark.parametrize("semantic", ["false", "true"])
def test_the_sites_own_index_answers(site, semantic):
    asked = run(site, "ask", QUESTIONS[0], env={"QUOTH_SEMANTIC": semantic})
    assert "The default port is 5190." in asked.stdout


def test_releases_roll_back_and_are_published_over(site, keep):
    def quoted():
        server = keep(ThreadServer(site / "deployed"))
        answer = server.ask()
        assert answer.citations[0]["url"].partition("#")[0].endswith("/guide/ports.html")
        return answer.text

    assert "5190" in quoted()
    run(site, "rollback")
    assert "4180" in quoted()
    write(site / "site", {"guide/ports.html": TEAPOT["guide/ports.html"].replace("4180", "6200")})
    run(site, "publish", "--from", "site")
    assert "6200" in quoted()
    run(site, "rollback")
    assert "4180" in quoted()
    assert set(QUESTIONS) <= {topic["question"] for topic in reported(site)["topics"]}
