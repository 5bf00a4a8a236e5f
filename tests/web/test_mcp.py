import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from mcp import Client

from quoth.pages.to_markdown import page_markdown
from quoth.web import page_texts
from tests.support.sites import TEAPOT, index_site, page

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def test_the_sdks_client_can_search_and_read_only_indexed_pages(serve, claude):
    server = serve(TEAPOT | {"drafts/plan.html": page("Plan", "<p>Secret plan.</p>")})

    async def session(mode):
        async with Client(f"{server.url}/ask/mcp", mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"search", "read_page"}
            found = await client.call_tool("search", {"query": "install on linux"})
            best = found.structured_content["results"][0]
            assert best["url"] == f"{server.url}/install.html#linux"
            text = (await client.call_tool("read_page", {"url": best["url"]})).content[0].text
            assert text.startswith("# Installing\n") and "```\nsudo apt install teapot\n" in text
            for url in ("/drafts/plan.html", "../.env", "https://other.example/install.html"):
                assert (await client.call_tool("read_page", {"url": url})).is_error

    for mode in ("auto", "legacy"):
        asyncio.run(session(mode))
    assert claude.requests == []


@pytest.mark.usefixtures("words")
def test_a_long_page_is_rendered_once_while_other_requests_go_on(serve, monkeypatch):
    body = "".join(f"<h2>Kettle {n}</h2><p>It boils {n} cups at a time.</p>" for n in range(3000))
    server = serve(TEAPOT | {"long.html": page("Long", body)})
    rendering, gate, titles = threading.Event(), threading.Event(), []

    def held(title, passages):
        titles.append(title)
        rendering.set()
        assert gate.wait(30)
        return page_markdown(title, passages)

    def read(start):
        params = {"name": "read_page", "arguments": {"url": "/long.html", "start": start}}
        call = PING | {"method": "tools/call", "params": params}
        return server.http.post("/ask/mcp", json=call).json()["result"]["content"][0]["text"]

    monkeypatch.setattr(page_texts, "page_markdown", held)
    with ThreadPoolExecutor(4) as pool:
        firsts = pool.map(read, [0] * 4)
        assert rendering.wait(30)
        assert server.http.get("/ask/health").status_code == 200
        gate.set()
        (first,) = set(firsts)
    text, _, start = first.removesuffix(".)").partition("\n\n(Continued at start=")
    assert re.findall(r"boils (\d+)", text + read(int(start))) == [str(n) for n in range(3000)]
    assert titles == ["Long"]


def test_thirty_people_at_one_address_can_search_and_vote_but_not_flood(serve):
    server = serve(key=None, visitor_burst=30)
    vote = {"id": server.ask().end["id"], "helpful": True}
    for route, body, burst in (("mcp", PING, 90), ("feedback", vote, 30)):
        statuses = [
            server.http.post(f"/ask/{route}", json=body).status_code for _ in range(burst + 1)
        ]
        assert statuses == [200] * burst + [429]


def test_it_is_rate_limited_apart_from_questions(serve):
    server = serve(visitor_burst=1)
    statuses = [server.http.post("/ask/mcp", json=PING).status_code for _ in range(4)]
    assert statuses == [200, 200, 200, 429]
    assert server.post().status_code == 200


def test_it_can_be_turned_off(serve):
    assert serve(mcp=False).http.post("/ask/mcp", json=PING).status_code == 404


def test_a_browsers_client_passes_its_preflight_only_from_an_allowed_origin(serve):
    server = serve(allowed_origins=["https://agent.example"])
    names = "content-type,mcp-protocol-version,mcp-method,mcp-name,last-event-id,authorization"
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": names}
    for origin, status in (("https://agent.example", 200), ("https://other.example", 400)):
        preflight = server.http.options("/ask/mcp", headers=asks | {"Origin": origin})
        assert preflight.status_code == status


def test_it_gives_its_version_and_the_name_of_the_site_that_is_live(serve):
    server = serve()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}

    def introduction():
        call = PING | {"method": "initialize", "params": hello}
        return server.http.post("/ask/mcp", json=call).json()["result"]["serverInfo"]

    assert introduction() == {"name": "quoth", "title": "Teapot", "version": version("quoth")}
    index_site(server.folder, {"index.html": page("Kettle", "<p>Kettle boils water for tea.</p>")})
    assert introduction()["title"] == "Kettle"
