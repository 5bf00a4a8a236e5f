import pytest

from quoth.home import Home
from quoth.hosted import client, judging
from quoth.hosted.refresh import index_hosted
from quoth.indexing.store import Store
from tests.support.hosting import Host, about, linking


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "RETRY_WAITS_S", (0.001,) * 3)
    monkeypatch.setattr(client, "SLOW_DOWN_WAITS_S", (0.02,) * 7)


@pytest.fixture
def patience(monkeypatch):
    """How many refreshes doubt a broken site. Only one test needs the real number."""
    monkeypatch.setattr(judging, "TROUBLED_REFRESHES", 1)
    return 1


@pytest.fixture
def host(keep):
    names = ("ports", "logs", "licence")
    pages = {f"/docs/{name}/": about(name) for name in names}
    return keep(Host(pages | {"/docs/": linking(*(f"{name}/" for name in names))}))


@pytest.fixture
def read(tmp_path, host):
    """Index the host, or refresh its index, and return the pages' addresses."""

    def read(how=index_hosted):
        home = Home.open(tmp_path)
        how(home, f"{host.url}/docs")
        return {each.url for each in Store(home.current_index()).pages}

    return read
