import asyncio
import weakref

import pytest
import uvicorn

from quoth.collector import reclaim
from quoth.home import Home
from quoth.web import app, embedding, served, server
from quoth.web.health import watch_model
from tests.support.servers import until
from tests.support.sites import index_site, page

pytestmark = pytest.mark.usefixtures("words")

PETS = {"pets.html": page("Pets", "<p>Dogs are welcome.</p>")}


def test_an_index_that_was_replaced_is_let_go(serve, monkeypatch):
    rests_s = iter([0, 3600])  # The watch has looked at the first index, and now rests.
    monkeypatch.setattr(
        app, "watch_model", lambda each: watch_model(each, lambda _: asyncio.sleep(next(rests_s)))
    )
    monkeypatch.setattr(served, "_RECLAIM_AFTER_S", 0.5)
    monkeypatch.setattr(embedding, "_LOOK_EVERY_S", 0.02)
    running = serve(key=None)
    running.ask()
    first = weakref.ref(running.app.follower.served.index)
    index_site(running.folder, PETS)
    assert running.ask("Are dogs welcome?").sources == ["/pets.html"]
    until(lambda: first() is None, 10)


def test_the_command_lets_go_of_the_index_that_it_began_with(prepare, monkeypatch):
    folder, left = prepare(key=None), []

    def run(self, sockets):
        quoth = self.config.app()
        first = weakref.ref(quoth.follower.served.index)
        index_site(folder, PETS)
        asyncio.run(quoth.follower.current())
        asyncio.run(quoth.services.close())
        reclaim()
        left.append(first())

    monkeypatch.setattr(server, "behind_proxies", lambda inner, settings: inner)
    monkeypatch.setattr(uvicorn.Server, "run", run)
    server.serve(Home.open(folder), "127.0.0.1", 0, 1)
    assert left == [None]
