"""Reading and following a site that is hosted elsewhere."""

import gzip
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.errors import QuothError
from quoth.home import Home
from quoth.hosted import alike, crawl
from quoth.hosted.bounds import Bounds
from quoth.hosted.judging import TROUBLED_REFRESHES
from quoth.hosted.refresh import index_hosted, refresh
from quoth.hosted.status import read_status
from quoth.publishing.button import SNIPPET_LOADER
from tests.support.hosting import ALIAS, Host, Reply, about, linking, redirect, sitemap
from tests.support.servers import ProcessServer, until
from tests.support.sites import configure, html, indexed_text, open_index, page, run, snapshot


@pytest.mark.parametrize("how", [index_hosted, refresh])
@pytest.mark.parametrize("damaged", ["file", "json", "body"])
def test_damaged_copies_are_fetched_again(tmp_path, host, read, how, damaged):
    before, file = read(), tmp_path / ".quoth/hosted.sqlite"
    if damaged == "file":
        file.write_bytes(b"not a database" * 99)
    else:
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(f"UPDATE copies SET {damaged} = substr({damaged}, 1, 9)")
    host.files["/docs/logs/"] = about("rotation")
    assert read(how) == before
    assert "rotation" in indexed_text(open_index(tmp_path))
    assert not read_status(tmp_path / ".quoth").trouble


def test_pages_come_from_links_and_sitemaps_with_their_stylesheets(tmp_path, host, read):
    styled = page("Price", '<p>It is free.</p><p class="old">It costs 9.</p>', head='<link rel="stylesheet" href="/a.css?v=2">')  # fmt: skip
    shift_jis = about("日本語").encode("shift_jis")
    host.files |= {
        "/docs/": linking("old", "ports/index.html", "ports/?x=1#y", "ja", "manual.zip", "ask/"),
        "/docs/old": redirect("logs/"),
        "/docs/ports/index.html": about("ports"),
        "/docs/ja": Reply(shift_jis, headers={"Content-Type": "text/html; charset=Shift_JIS"}),
        "/robots.txt": f"Sitemap: {host.url}/maps.xml",
        "/maps.xml": sitemap("sitemap", f"{host.url}/map.xml.gz"),
        "/map.xml.gz": gzip.compress(sitemap("url", f"{host.url}/docs/price.html").encode()),
        "/docs/price.html": styled,
        "/a.css?v=2": '@import "docs/b.css";',
        "/docs/b.css": ".old { display: none }",
    }
    assert read() == {"", "logs/", "ports/index.html", "ja", "price.html"}
    index = open_index(tmp_path)
    assert "日本語" in indexed_text(index) and "costs 9" not in indexed_text(index)
    assert index.page_at("/docs/old").url == "logs/"
    assert len(host.paths) == len(set(host.paths)) and not {"/docs/manual.zip", "/docs/ask/"} & set(
        host.paths
    )
    assert {agent.partition("/")[0] for _, _, agent, _ in host.requests} == {"Quoth"}


def test_nothing_outside_the_site_or_forbidden_is_requested(host, read, keep):
    other = keep(Host({}))
    away = [
        f"{other.url}/docs/",
        "/blog/",
        "/docs-old/",
        f"{host.url}/docs/../blog/",
        "%2e%2e/blog/",
    ]
    host.files |= {f"/docs/{n}": redirect(to) for n, to in enumerate([*away, "secret/"])}
    host.files |= {
        "/docs/": linking(*away, *range(6), "secret/", "tag/", "header/", "others/", head=f'<link rel="stylesheet" href="{other.url}/a.css">'),
        "/robots.txt": f"User-agent: quoth\nDisallow: /docs/secret\nSitemap: {other.url}/sitemap.xml",
        "/sitemap.xml": sitemap("url", *away),
        "/docs/sitemap.xml": redirect(f"{other.url}/sitemap.xml"),
        "/docs/tag/": about("tag", head='<meta name="robots" content="noindex">'),
        "/docs/header/": Reply(about("header"), headers={"X-Robots-Tag": "noarchive, NoIndex"}),
        "/docs/others/": Reply(about("others"), headers={"X-Robots-Tag": "googlebot: noindex"}),
    }  # fmt: skip
    assert read() == {"", "others/"}
    assert other.requests == [] and not [
        path for path in host.paths if "blog" in path or "secret" in path
    ]
    assert {path for path in host.paths if not path.startswith("/docs/")} == {
        "/robots.txt",
        "/sitemap.xml",
    }


@given(st.lists(st.sampled_from([*"/\\.?#@:a \t", "..", "%2e", "%2F", "docs", "http:", "x.test"])))
def test_no_spelling_of_a_link_leaves_the_origin_or_climbs_a_folder(pieces):
    path = Bounds.of("https://X.test:443/docs/intro.html").on_origin("".join(pieces), "/docs/a/")
    assert path is None or (
        path[0] == "/"
        and ".." not in path.lower().replace("%2e", ".").replace("%2f", "/").split("/")
    )


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"/docs/": redirect(f"{ALIAS}/new/")}, r"redirects to http://localhost:\d+/new/"),
        ({"/docs/": Reply(status=500)}, "home page.*HTTP 500"),
        ({"/docs/": redirect("/docs/")}, "more than 10 redirects"),
        ({"/robots.txt": "User-agent: *\nDisallow: /"}, "robots.txt forbids"),
        ({"/robots.txt": Reply(status=500)}, "robots.txt: HTTP 500"),
        ({"/docs/": html('<div id="app"></div><script src="a.js"></script>')}, "script runs"),
    ],
)
def test_a_site_that_cannot_be_read_is_told_why(host, read, files, said):
    host.files |= files
    with pytest.raises(QuothError, match=said):
        read()


def test_retry_after_pauses_every_request(host, read):
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), host.files["/docs/"]])
    host.files["/docs/"] = lambda: next(replies)
    assert len(read()) == 4
    refused, following = (request[3] for request in host.requests[1:3])
    assert following - refused >= 1


def test_an_endless_calendar_and_a_bomb_end_at_their_limits(tmp_path, host, caplog, monkeypatch):
    monkeypatch.setattr(crawl, "MOST_STEPS", 20)
    bomb = Reply(gzip.compress(b" " * 11_000_000), headers={"Content-Encoding": "gzip"})
    host.files |= {"/docs/": linking("day/1", "bomb"), "/docs/bomb": bomb}
    host.otherwise = lambda path: (
        linking(int(path[10:]) + 1) if "/day/" in path else Reply(status=404)
    )
    built, _ = index_hosted(Home.open(tmp_path), f"{host.url}/docs/")
    assert built.survey.skipped["bomb.html"] == "unreadable: larger than 10 MB"
    assert "limit of 20 links in a row" in caplog.text and len(host.requests) < 30


@pytest.mark.parametrize(
    "onward",
    [
        lambda path: [f"/docs/cal/{int(path[10:]) * 8 + day}" for day in range(1, 9)],
        lambda path: [f"{path}/a", f"{path}/b"],
    ],
    ids=["calendar", "catch-all"],
)
def test_a_branching_endless_part_ends_and_costs_no_real_page(
    host, read, caplog, monkeypatch, onward
):
    monkeypatch.setattr(alike, "MOST_REPEATS", 10)
    monkeypatch.setattr(crawl, "_BATCH", 5)
    words = [f"topic{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    host.files["/docs/"] = linking("cal/0", "post/0")
    for number, word in enumerate(words):
        text = f'<p>All about {word}.</p><nav><a href="{number + 1}">Next</a></nav>'
        host.files[f"/docs/post/{number}"] = page(word, text)
    host.otherwise = lambda path: linking(*onward(path)) if "/cal/" in path else Reply(status=404)
    assert {f"post/{number}" for number in range(len(words))} <= read()
    assert "differ only in numbers, at /docs/cal/" in caplog.text and len(host.requests) < 120


def test_a_host_may_drop_final_slashes_and_know_only_one_spelling(host, read):
    host.files |= {
        "/docs/": redirect("/docs"),
        "/docs": linking("docs/price", "docs/price.html"),
        "/docs/price.html": about("price"),
    }
    assert read() == {"", "price.html"}


@pytest.mark.parametrize("outage", [redirect("/maintenance/"), Reply(status=503)])
def test_an_outage_does_not_count_towards_believing_a_broken_site(host, read, patience, outage):
    whole = read()
    host.files["/docs/"] = outage
    for _ in range(patience):
        assert read(refresh) == whole
    host.files["/docs/"] = linking()
    assert read(refresh) == whole


def test_a_site_that_was_believed_smaller_is_doubted_afresh(host, read, patience):
    names = [f"topic{letter}/" for letter in "abcdefgh"]
    host.files |= {f"/docs/{name}": about(name[:-1]) for name in names}
    host.files["/docs/"] = linking(*names)
    whole = read()
    host.files["/docs/"] = linking(*names[:3])
    assert read(refresh) == whole
    assert (smaller := read(refresh)) == {"", *names[:3]}
    host.files["/docs/"] = linking()
    assert read(refresh) == smaller


@pytest.mark.parametrize("workers", ["1", "2"])
def test_one_process_refreshes_the_site_and_sigterm_leaves_none(
    tmp_path, host, read, keep, workers
):
    read()
    asked, over, address = [], threading.Event(), f"{host.url}/docs/"
    host.files["/robots.txt"] = lambda: asked.append(True) or (over.wait(120) and "")
    process = keep(ProcessServer(tmp_path, address, "--workers", workers)).process
    until(lambda: asked, 90)
    children = psutil.Process(process.pid).children(recursive=True)
    readers = [child for child in children if address in child.cmdline()]
    process.terminate()
    assert process.wait(60) == 0
    assert len(readers) == len(asked) == 1 and not readers[0].is_running()
    over.set()


def test_a_refresh_that_is_killed_is_reported(tmp_path, host, read, keep):
    read()
    over = threading.Event()
    host.files["/robots.txt"] = lambda: over.wait(120) and ""
    server = keep(ProcessServer(tmp_path, f"{host.url}/docs/"))
    (reader,) = psutil.Process(server.process.pid).children()
    reader.kill()
    until(lambda: "ended with status -9" in read_status(tmp_path / ".quoth").trouble)
    over.set()


def test_a_refresh_is_conditional_and_brings_changes_and_deletions(tmp_path, host, read):
    read()
    first = open_index(tmp_path).folder
    host.requests.clear()
    read(refresh)
    assert open_index(tmp_path).folder == first
    assert {status for _, status, _, _ in host.requests} == {304, 404}
    host.files["/docs/ports/"] += "<!-- Served in 3 ms -->"
    read(refresh)
    assert open_index(tmp_path).folder == first
    host.files |= {"/docs/ports/": about("harbours"), "/docs/logs/": Reply(status=502)}
    host.files["/docs/licence/"] = Reply(status=410)
    assert read(refresh) == {"", "ports/", "logs/"}
    assert "harbours" in indexed_text(open_index(tmp_path))
    assert read_status(tmp_path / ".quoth").trouble == ""


def test_an_address_that_nothing_names_is_forgotten_though_no_text_changes(host, read):
    for how, deploy in [(index_hosted, 1), (refresh, 2), (refresh, 2)]:
        host.files["/docs/"] = linking("logs/", f"logs/?v={deploy}")
        host.files[f"/docs/logs/?v={deploy}"] = about("logs")
        host.requests.clear()
        assert read(how) == {"", "logs/"}
    assert "/docs/logs/?v=1" not in host.paths


@pytest.mark.parametrize(
    ("broken", "trouble", "left"),
    [
        ({"/docs/": Reply(status=503), "/docs/logs/": None}, "HTTP 503", 3),
        (dict.fromkeys(("/docs/ports/", "/docs/logs/", "/docs/licence/")), "3 of 4 pages", 1),
    ],
)
def test_a_broken_site_keeps_its_index_until_that_has_lasted(
    tmp_path, host, read, caplog, broken, trouble, left
):
    whole = read()
    host.files |= broken
    for _ in range(TROUBLED_REFRESHES):
        assert read(refresh) == whole
    assert trouble in read_status(tmp_path / ".quoth").trouble and caplog.text.count(trouble) == 1
    assert len(read(refresh)) == left


def test_one_command_follows_a_site_and_a_restart_needs_no_host(tmp_path, host, keep):
    configure(tmp_path, refresh_minutes=0.005, visitor_burst=10_000)
    address = f"{host.url}/docs/"
    server = keep(ProcessServer(tmp_path, address))
    reply = server.post("all about ports", headers={"Origin": host.url})
    assert reply.headers["access-control-allow-origin"] == host.url
    assert server.ask("all about ports").citations[0]["url"].startswith(f"{address}ports/#")
    assert {
        server.http.get(path).status_code
        for path in ("/docs/ports/", "/docs/secret", "/docs/hosted.json")
    } == {404}
    assert server.http.get("/docs/ask/", headers={"Host": "ask.example"}).status_code == 200
    host.files["/docs/ports/"] = about("harbours")
    until(lambda: server.ask("harbours").citations, 90)
    server.close()
    host.files["/docs/"] = Reply(status=500)
    again = keep(ProcessServer(tmp_path, address))
    assert again.ask("harbours").citations
    until(lambda: "last good index" in again.log, 90)


def test_index_lists_a_hosted_site_and_writes_only_its_state(tmp_path, host):
    result = run(tmp_path, "index", f"{host.url}/docs/", "--list")
    assert "indexed ports/index.html" in result.stdout and "Indexed 4 pages" in result.stdout
    assert {path.partition("/")[0] for path in snapshot(tmp_path)} == {".quoth"}
    assert "quoth button" in run(tmp_path, "index", host.url, "--add-button", ok=False).stderr


def test_the_snippet_leads_to_the_server_under_the_sites_path(tmp_path, read):
    assert "api_url" in run(tmp_path, "button", ok=False).stderr
    read()
    configure(tmp_path, api_url="https://ask.example")
    snippet = run(tmp_path, "button").stdout
    routes = "https://ask.example/docs/ask/"
    assert f'<a href="{routes}" data-quoth="{routes}chat.js"' in snippet
    assert f"</a><script>{SNIPPET_LOADER}</script>" in snippet and snippet.count("\n") == 1
    assert not any(opening in snippet for opening in ("{{", "{%", "{#"))
    german = run(tmp_path, "button", "--lang", "de-AT").stdout
    assert f'href="{routes}?lang=de-AT"' in german and ">Fragen</a>" in german
    unlabelled = run(tmp_path, "button", "--lang", "fi")
    assert ">Ask</a>" in unlabelled.stdout and "no labels in 'fi'" in unlabelled.stderr


def test_a_key_that_a_destination_lacks_is_pointed_out(prepare, claude):
    folder = prepare()
    run(folder, "publish", "--from", "site")
    asked = run(folder, "ask", "What is the default port?", "deployed")
    assert "4180" in asked.stdout and "key in ./.env is not used" in asked.stderr
    assert claude.requests == []
