"""What the owner takes down goes, and what the host fumbles stays."""

import errno
import sqlite3
import zlib
from contextlib import closing

import pytest

from quoth import files
from quoth.errors import QuothError
from quoth.home import Home
from quoth.hosted.crawl import crawl
from quoth.hosted.refresh import index_hosted, refresh
from quoth.hosted.status import read_status
from tests.support.hosting import ALIAS, HANG_UP, Host, Reply, about, linking, redirect
from tests.support.servers import ThreadServer
from tests.support.sites import html, indexed_text, open_index, page, run, snapshot

WHOLE = {"", "ports/", "logs/", "licence/"}
LOGIN = page("Members", '<p>Please log in.</p><form><input type="password"></form>')
MAINTENANCE = page("Back soon", "<p>We are down for maintenance.</p>")
HTML = {"Content-Type": "text/html"}


def trouble(folder):
    return read_status(folder / ".quoth").trouble


def on_disk(folder):
    with closing(sqlite3.connect(folder / ".quoth/hosted.sqlite")) as db:
        bodies = [zlib.decompress(body) for (body,) in db.execute("SELECT body FROM copies")]
    return b"".join([*bodies, *snapshot(folder).values()])


def answer_all(host, reply):
    host.files, host.otherwise = {}, reply if callable(reply) else lambda path: reply


def not_found(path):
    return page("Page not found", f'<p>There is nothing at {path}.</p><a href="/docs/">Home</a>')


@pytest.mark.parametrize(
    "refusal",
    [
        *(Reply(status=status) for status in (401, 403, 451)),
        redirect("/docs/login?next=1", 302),
        redirect(f"{ALIAS}/gate?back=%2Fdocs%2Flogs%2F", 302),
    ],
)
def test_a_page_that_is_refused_twice_goes_and_leaves_no_text(tmp_path, host, read, refusal):
    read()
    assert b"all about logs" in on_disk(tmp_path)
    host.files |= {"/docs/logs/": refusal, "/docs/login?next=1": LOGIN}
    assert read(refresh) == WHOLE
    assert read(refresh) == WHOLE - {"logs/"}
    assert b"all about logs" not in on_disk(tmp_path)


@pytest.mark.parametrize("how", [index_hosted, refresh])
def test_a_page_that_turns_into_a_password_form_leaves_no_text(tmp_path, host, read, how):
    read()
    host.files["/docs/logs/"] = LOGIN
    read(how)
    assert b"all about logs" not in on_disk(tmp_path)


def test_a_site_that_turns_noindex_goes_once_that_has_lasted(tmp_path, host, read, patience):
    read()
    noindex = {"X-Robots-Tag": "noindex"}
    host.files = {path: Reply(body, headers=noindex) for path, body in host.files.items()}
    host.files["/docs/"] = linking(*WHOLE, head='<meta name="robots" content="noindex">')
    for _ in range(patience):
        assert read(refresh) == WHOLE
    assert read(refresh) == set() and "no page to index" in trouble(tmp_path)


def test_one_refusal_is_forgotten(host, read):
    read()
    for reply in [Reply(status=403), about("logs")] * 2:
        host.files["/docs/logs/"] = reply
        assert read(refresh) == WHOLE


@pytest.mark.parametrize(
    "closed",
    [
        Reply(status=401),
        LOGIN,
        lambda path: LOGIN if path == "/docs/door" else redirect("/docs/door", 302),
        lambda path: redirect(f"{ALIAS}/sso?state={len(path)}", 302),
        lambda path: "User-agent: *\nDisallow: /" if path == "/robots.txt" else about("anything"),
    ],
    ids=["401", "form", "redirect to a form", "single sign-on", "robots"],
)
def test_a_closed_site_goes_whole_until_it_opens(tmp_path, host, read, closed):
    read()
    opened = host.files, host.otherwise
    answer_all(host, closed)
    assert read(refresh) == WHOLE and trouble(tmp_path)
    for _ in range(3):
        assert read(refresh) == set() and trouble(tmp_path)
        assert b"is all about" not in on_disk(tmp_path)
    host.files, host.otherwise = opened
    assert read(refresh) == WHOLE and not trouble(tmp_path)


def test_a_server_stops_quoting_a_closed_site(tmp_path, host, read, keep):
    read()
    server = keep(ThreadServer(tmp_path))
    assert server.ask("all about ports").citations
    answer_all(host, Reply(status=403))
    read(refresh), read(refresh)
    assert not server.ask("all about ports").citations
    health = server.http.get("/docs/ask/health").json()
    assert (health["status"], health["pages"]) == ("stale", 0)
    assert "all about ports" in run(tmp_path, "report").stdout


@pytest.mark.parametrize("missing", ["404", "page", "home"])
@pytest.mark.parametrize(
    "outage",
    [
        lambda path: page("Back soon", f"<p>We cannot serve {path} (id f{len(path)}a).</p>"),
        lambda path: MAINTENANCE if path == "/docs/wait" else redirect("/docs/wait", 302),
        redirect(f"{ALIAS}/status"),
        Reply(status=403, headers={"cf-mitigated": "challenge"}),
        lambda path: HANG_UP,
        Reply("Back soon", headers={"Content-Type": "text/plain"}),
    ],
    ids=["in place", "redirect", "elsewhere", "challenge", "down", "text"],
)
def test_an_outage_is_never_indexed(tmp_path, host, read, caplog, patience, outage, missing):
    if missing != "404":
        host.otherwise = not_found if missing == "page" else lambda path: host.files["/docs/"]
    read()
    working = host.files, host.otherwise
    answer_all(host, outage)
    for _ in range(patience + 2):
        assert read(refresh) == WHOLE and trouble(tmp_path) in caplog.text
    assert "all about ports" in indexed_text(open_index(tmp_path)) and trouble(tmp_path)
    host.files, host.otherwise = working
    assert read(refresh) == WHOLE and not trouble(tmp_path)


def test_an_outage_of_a_part_holds_up_no_other(tmp_path, host, read):
    read()
    host.files = dict.fromkeys(host.files, MAINTENANCE)
    host.files |= {"/docs/": linking("ports/", "logs/", "licence/", "new"), "/docs/new": about("x")}
    assert read(refresh) == WHOLE | {"new"} and "3 pages have turned alike" in trouble(tmp_path)
    assert "maintenance" not in indexed_text(open_index(tmp_path))


def test_pages_may_be_merged_and_versions_may_come_to_agree(tmp_path, host, read):
    versions = {f"/docs/v{n}/limits/": about(word) for n, word in enumerate(["a", "bb", "ccc"])}
    host.files |= versions | {"/docs/": linking("ports/", "logs/", "licence/", *versions)}
    read()
    host.files |= dict.fromkeys(versions, about("limits")) | {"/docs/all": about("everything")}
    host.files |= {f"/docs/{url}": redirect("/docs/all") for url in WHOLE - {""}}
    assert "all" in read() and "ports/" not in read() and not trouble(tmp_path)
    assert "about limits" in indexed_text(open_index(tmp_path))


@pytest.mark.parametrize("missing", ["page", "home", "redirect"])
def test_pages_like_the_reply_for_no_page_are_missing(tmp_path, host, read, missing):
    names = ["north/", "south/", "east/", "west/", "ports/", "logs/", "licence/"]
    host.files |= {f"/docs/{name}": about(name[:-1]) for name in names}
    host.files |= {"/docs/": linking(*names, "dead/"), "/docs/sorry": not_found("all")}
    host.otherwise = {
        "page": not_found,
        "home": lambda path: host.files["/docs/"],
        "redirect": lambda path: redirect("/docs/sorry", 302),
    }[missing]
    assert read() == {"", *names} and len(host.requests) < 20
    for name in names[4:]:
        del host.files[f"/docs/{name}"]
    host.files["/docs/"] = host.files["/docs/"].replace("serves", "sends")
    assert read(refresh) == {"", *names[:4]} and not trouble(tmp_path)


@pytest.mark.parametrize(
    "failure",
    [*(Reply(status=status) for status in (403, 404, 500)), Reply(MAINTENANCE, headers=HTML)],
)
def test_the_last_robots_txt_and_stylesheet_hold(tmp_path, host, read, failure):
    head = '<link rel="stylesheet" href="/a.css">'
    host.files |= {
        "/robots.txt": "User-agent: *\nDisallow: /docs/logs/",
        "/a.css": ".old { display: none }",
        "/docs/ports/": page("Ports", '<p>It is free.</p><p class="old">It is 9.</p>', head=head),
    }
    read()
    host.files |= {"/robots.txt": failure, "/a.css": failure, "/docs/licence/": about("terms")}
    read(refresh)
    text = indexed_text(open_index(tmp_path))
    assert "terms" in text and "It is 9" not in text and "/docs/logs/" not in host.paths


def test_a_deleted_robots_txt_is_believed_at_the_second_look(host, read):
    host.files["/robots.txt"] = "User-agent: *\nDisallow: /docs/logs/"
    read()
    del host.files["/robots.txt"]
    assert "logs/" not in read(refresh) and read(refresh) == WHOLE


def hide_with_a_failing_sheet(host, path):
    head = '<link rel="stylesheet" href="/a.css">'
    host.files[path] = page("Ports", '<p>It is free.</p><p class="old">It is 9.</p>', head=head)
    host.files |= {"/a.css": '@import "b.css";', "/b.css": Reply(status=502)}


def test_a_page_keeps_its_last_copy_while_its_new_stylesheet_fails(tmp_path, host, read, patience):
    read()
    hide_with_a_failing_sheet(host, "/docs/ports/")
    host.files["/docs/licence/"] = about("terms")
    for _ in range(patience + 2):
        read(refresh)
    text = indexed_text(open_index(tmp_path))
    assert "about ports" in text and "terms" in text and "It is 9" not in text
    assert "/b.css" in trouble(tmp_path)


def test_at_a_first_read_a_page_waits_for_its_stylesheet(tmp_path, host, read, caplog):
    hide_with_a_failing_sheet(host, "/docs/ports/")
    assert read() == WHOLE - {"ports/"} and "/b.css: HTTP 502" in caplog.text
    assert "waits for its stylesheet /b.css" in open_index(tmp_path).skipped()["ports/index.html"]
    host.files["/b.css"] = ".old { display: none }"
    assert read(refresh) == WHOLE and "It is 9" not in indexed_text(open_index(tmp_path))


@pytest.mark.parametrize("status", [400, 403, 404])
def test_no_page_waits_for_a_stylesheet_that_visitors_lack_too(host, read, status):
    hide_with_a_failing_sheet(host, "/docs/ports/")
    host.files["/b.css"] = Reply(status=status)
    assert read() == WHOLE


def test_a_stylesheet_does_not_take_the_place_of_the_page_at_its_path(host, read):
    host.files["/docs/"] = linking("logs/", head='<link rel="stylesheet" href="logs/?css=1">')
    assert read() == {"", "logs/"}


def test_a_home_page_that_waits_for_its_stylesheet_names_it(host, read):
    hide_with_a_failing_sheet(host, "/docs/")
    with pytest.raises(QuothError, match=r"waits for its stylesheet /b\.css"):
        read()


@pytest.mark.parametrize("how", ["redirect", "type", "wrapped"])
def test_robots_txt_counts_however_it_is_served(host, read, keep, how):
    rules = "User-agent: *\nDisallow: /docs/logs/"
    host.files["/robots.txt"] = {
        "redirect": redirect(f"{keep(Host({'/rules': rules})).url}/rules"),
        "type": Reply(rules, headers=HTML),
        "wrapped": Reply(html(f"<pre>{rules}</pre>"), headers=HTML),
    }[how]
    assert read() == WHOLE - {"logs/"}


def test_a_host_that_is_down_keeps_its_copy_and_is_soon_left_alone(tmp_path, host):
    arguments = (f"{host.url}/docs/", tmp_path / "other", Home.open(tmp_path).settings)
    before = crawl(*arguments)
    answer_all(host, Reply(status=503))
    host.requests.clear()
    after = crawl(*arguments)
    assert after.entries == before.entries and b"about logs" in after.source("logs/index.html")
    assert set(host.paths) == {"/robots.txt", "/docs/"} and after.home_failure == "HTTP 503"


def test_a_full_disk_shows_in_health_and_the_log(tmp_path, host, read, caplog, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    read()
    host.files["/docs/logs/"] = about("rotation")
    monkeypatch.setattr(files, "replace", full)
    assert read(refresh) == WHOLE
    assert "No space left" in trouble(tmp_path) and "No space left" in caplog.text
    monkeypatch.undo()
    read(refresh)
    assert "rotation" in indexed_text(open_index(tmp_path)) and not trouble(tmp_path)
