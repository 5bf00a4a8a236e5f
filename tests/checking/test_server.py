import asyncio
from functools import partial

import pytest

from quoth.checking.server import check_server
from quoth.hosted.status import note_trouble
from quoth.web import self_report
from tests.support.hosting import Host, redirect
from tests.support.servers import StaticHost, ThreadServer, free_port
from tests.support.sites import TEAPOT, run, write
from tests.web.test_proxies import behind, nginx

HOST = "proxy_set_header Host $http_host;"
BUFFER = "proxy_ignore_headers X-Accel-Buffering;"
FORWARD = "proxy_set_header X-Forwarded-For $remote_addr;"


@pytest.fixture
def no_pause(monkeypatch):
    """For a test that is not about buffering."""
    monkeypatch.setattr(self_report, "_PAUSE_S", 0)


def faults(address):
    found = asyncio.run(check_server(address)).all
    return [(each.check, each.message) for each in found if each.status == "fault"]


def test_a_sound_server_passes_at_any_of_its_addresses(serve, claude, request):
    server = serve(site_url="https://docs.example/docs", ask_path="help")
    assert faults(server.url) == []
    request.getfixturevalue("no_pause")
    assert faults(f"{server.url}/docs") == faults(f"{server.url}/docs/help/") == []
    assert claude.requests == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (None, []),
        (f"{HOST} {FORWARD} {BUFFER} gzip_types text/event-stream;", ["streaming"]),
        (f"{HOST} proxy_http_version 1.1;", ["visitors"]),
        ("", ["visitors", "origin"]),
    ],
)
def test_faults_of_a_real_proxy(serve, lines, expected):
    with behind(partial(nginx, lines=lines), serve(key=None)) as client:
        assert [name for name, _ in faults(client.url)] == expected


def test_a_site_that_drifts_from_its_server(prepare, keep, tmp_path, no_pause):
    host, port = keep(StaticHost(tmp_path / "site")), free_port()
    prepare(key=None, site_url=host.url, api_url=f"http://127.0.0.1:{port}")
    server = keep(ThreadServer(tmp_path, port=port))
    assert faults(server.url) == []
    assert "another server" in faults(host.url)[0][1]

    (tmp_path / "site/install.html").unlink()
    other = '<a data-quoth="https://old.example/ask/chat.js">Ask</a>'
    write(tmp_path / "site", {"index.html": TEAPOT["index.html"], "guide/ports.html": other})
    bare, astray, missing, changed = (message for _, message in faults(server.url))
    assert "No button" in bare and "https://old.example/ask/" in astray
    assert "install.html (HTTP 404)" in missing and "ports.html" in changed


@pytest.mark.parametrize(
    "stub",
    [
        '<meta http-equiv="refresh" content="0; url=install.html">',
        '<script>location.replace("install.html")</script>',
    ],
)
def test_a_home_page_that_forwards_needs_no_button(prepare, keep, tmp_path, no_pause, stub):
    host, port = keep(StaticHost(tmp_path / "site")), free_port()
    prepare(key=None, site_url=host.url, api_url=f"http://127.0.0.1:{port}")
    write(tmp_path / "site", {"index.html": stub})
    assert "button" not in dict(faults(keep(ThreadServer(tmp_path, port=port)).url))


def test_a_followed_site_is_checked_from_an_empty_folder(keep, tmp_path, no_pause):
    links = '<a href="install.html">Installing</a></body>'
    host = keep(Host({"/d/": TEAPOT["index.html"].replace("</body>", links)}))
    host.files["/d/install.html"] = TEAPOT["install.html"]
    run(tmp_path, "index", f"{host.url}/d/")
    server = keep(ThreadServer(tmp_path))
    (empty := tmp_path / "empty").mkdir()
    said = run(empty, "check", server.url, ok=False).stdout
    assert "FAULT button" in said and said.endswith("1 fault.\n")
    assert list(empty.iterdir()) == []

    note_trouble(tmp_path / ".quoth", "The home page is down.")
    health = server.http.get("/d/ask/health").json()
    assert (health["status"], health["trouble"]) == ("stale", "The home page is down.")
    assert faults(server.url)[0] == ("index", "The index is stale: The home page is down.")


def test_every_request_goes_through_the_environments_proxy(serve, keep, monkeypatch):
    server = serve(key=None)
    proxy = keep(Host({f"{server.url}/ask/health": server.http.get("/ask/health").text}))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr("quoth.hosted.client.is_loopback", lambda name: False)
    # This proxy takes no POST.
    assert faults(server.url) == [("streaming", f"POST {server.url}/ask/check failed: HTTP 501.")]


def test_a_redirect_elsewhere_is_named_and_not_followed(keep):
    other = keep(Host({}))
    host = keep(Host({}, otherwise=lambda path: redirect(other.url + path)))
    ((_, message),) = faults(host.url)
    assert other.url in message
    assert other.requests == []
