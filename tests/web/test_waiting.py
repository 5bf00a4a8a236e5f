"""`quoth serve URL` during its first read."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import httpx2
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from quoth.checking.server import check_server
from quoth.labels import labels_for
from tests.support.browser import Visitor, launch
from tests.support.desk import PASSWORD, Owner
from tests.support.hosting import Host
from tests.support.servers import Client, free_port, is_listening, until
from tests.support.sites import page, run

pytestmark = pytest.mark.usefixtures("words")


class FirstRead(Client):
    """A server on $PORT, whose site holds its home page back until `gate` is set."""

    def __init__(self, folder, *arguments):
        self.gate, self.asked, port = threading.Event(), threading.Event(), free_port()
        super().__init__(f"http://127.0.0.1:{port}", "/docs/ask")
        self.host = Host({"/docs/": self._home_page})
        self.env = {"QUOTH_SITE_URL": f"{self.host.url}/docs/", "QUOTH_API_URL": self.url}
        command = [sys.executable, "-m", "quoth", "serve", f"{self.host.url}/docs/", *arguments]
        env = os.environ | self.env | {"PORT": str(port)}
        self.process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True)
        until(lambda: is_listening(port))

    def _home_page(self):
        self.asked.set()
        self.gate.wait(60)
        return page("Ports", "<p>The default port is 5280.</p>")

    def finish(self):
        self.gate.set()
        until(self._is_ready, 60)

    def _is_ready(self):
        # A connection that is made in the instant of the handover is dropped.
        with suppress(httpx2.TransportError):
            return self.http.get("/ask/health").json()["status"] == "ok"

    def close(self):
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.gate.set()
        self.host.close()


def assert_it_is_getting_ready(server):
    for path in ("/ask/health", "/docs/ask/health"):
        health = server.http.get(path)
        assert (health.status_code, health.json()["status"]) == (200, "reading")
    refused = server.post()
    assert (refused.status_code, refused.json()["code"]) == (503, "reading")
    assert refused.headers["retry-after"]
    form = server.http.get("/docs/ask/?lang=ja", headers={"Accept-Language": "fr"})
    assert form.status_code == 503 and labels_for("ja")["preparing"] in form.text
    sent = server.http.post("/docs/ask/", headers={"Accept-Language": "fr-CH,en;q=0.5"})
    assert labels_for("fr")["preparing"] in sent.text


def test_a_signal_ends_the_server_and_its_read(tmp_path, keep):
    server = keep(FirstRead(tmp_path))
    assert server.asked.wait(30)
    children = psutil.Process(server.process.pid).children(recursive=True)
    readers = [child for child in children if "index" in child.cmdline()]
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert len(readers) == server.host.paths.count("/robots.txt") == 1
    assert not any(child.is_running() for child in children)


def test_the_panel_says_so_in_the_pages_language_and_then_works(tmp_path, keep):
    server, labels = keep(FirstRead(tmp_path, "--workers", "2")), labels_for("de")
    assert_it_is_getting_ready(server)
    snippet = run(tmp_path, "button", "--lang", "de", env=server.env).stdout
    server.host.files["/docs/de.html"] = page("Hallo", snippet, lang="de")
    with sync_playwright() as playwright:
        visitor = Visitor(launch(playwright).new_page())
        visitor.page.goto(f"{server.host.url}/docs/de.html")
        expect(visitor.open().panel).to_contain_text(labels["preparing"])
        expect(visitor.ask().turn.locator(".flag")).to_have_text(labels["preparing"])
        server.finish()
        visitor.press(labels["retry"])
        expect(visitor.answer).to_contain_text("5280")
    assert visitor.errors == []


def test_a_visitor_the_check_and_the_desk_are_told_to_wait_until_the_read_ends(
    tmp_path, keep, monkeypatch
):
    monkeypatch.setenv("QUOTH_DESK_PASSWORD", PASSWORD)
    server = keep(FirstRead(tmp_path))
    assert_it_is_getting_ready(server)
    assert "first time" in asyncio.run(check_server(server.url)).as_text()
    owner = keep(Owner(server))
    assert "reading the site" in owner.open().text()
    assert (
        "access-control-allow-origin" not in owner.http.get("", headers={"Origin": "null"}).headers
    )
    for path in ("todo", "pins", "pages"):
        assert "still reading" in owner.open(path).text()
    assert "No conversations" in owner.open("conversations").text()
    snippet = owner.texts("pre", "setup")
    assert f"{server.url}/docs/ask/chat.js" in snippet[0]
    assert server.asked.wait(30)
    assert "still being read" in owner.press(owner.open("setup"), "Run the check").text()

    server.finish()
    assert "5280" in server.ask().text
    assert f"{server.url}/docs/ask/ serves" in asyncio.run(check_server(server.url)).as_text()
    assert "1 page" in owner.texts("dd") and owner.texts("pre", "setup") == snippet
