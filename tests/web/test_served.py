import weakref

from quoth.web import embedding, served
from tests.support.servers import until
from tests.support.sites import index_site, page


def test_an_index_that_was_replaced_is_let_go(serve, words, monkeypatch):
    monkeypatch.setattr(served, "_RECLAIM_AFTER_S", 0.5)
    monkeypatch.setattr(embedding, "_LOOK_EVERY_S", 0.02)
    server = serve(key=None)
    server.ask()
    first = weakref.ref(server.app.follower.served.index)
    index_site(server.folder, {"pets.html": page("Pets", "<p>Dogs are welcome.</p>")})
    assert server.ask("Are dogs welcome?").sources == ["/pets.html"]
    until(lambda: first() is None, 10)
