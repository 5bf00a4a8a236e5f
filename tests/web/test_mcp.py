import asyncio

from mcp import Client

from tests.support.sites import TEAPOT, page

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


def test_it_is_rate_limited_apart_from_questions(serve):
    server = serve(visitor_burst=1)
    statuses = [server.http.post("/ask/mcp", json=PING).status_code for _ in range(4)]
    assert statuses == [200, 200, 200, 429]
    assert server.post().status_code == 200


def test_it_can_be_turned_off(serve):
    assert serve(mcp=False).http.post("/ask/mcp", json=PING).status_code == 404
