"""The site for agents: search and read over MCP. It never calls the model."""

from functools import lru_cache
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from quoth.answering.citations import Citer
from quoth.answering.context import ranking
from quoth.answering.question import LONGEST_QUESTION
from quoth.pages.model import Kind
from quoth.pages.to_markdown import to_markdown
from quoth.web.served import Served

_MOST_RESULTS = 8
_PAGE_CHARS = 80_000


class Found(BaseModel):
    url: str
    title: str
    text: str


class Results(BaseModel):
    results: list[Found]


async def search(
    query: Annotated[str, Field(max_length=LONGEST_QUESTION)], context: Context[Any, Any]
) -> Results:
    """Search this site with a question or keywords. Returns the best passages, best first.

    On a site with several versions, name one in the query to search it, as in "limits in v2".
    """
    served, citer = _site(context)
    index = served.index
    results = []
    for passage_id in ranking(index, query)[:_MOST_RESULTS]:
        page, passage = index.page_of(passage_id), index.passage(passage_id)
        text = "".join(to_markdown(s for s in passage.sentences if s.kind != Kind.HEADING))
        title = " > ".join((page.title, *passage.headings))
        results.append(Found(url=citer.passage_url(page, passage.anchor), title=title, text=text))
    return Results(results=results)


async def read_page(
    url: Annotated[str, Field(max_length=4000)],
    context: Context[Any, Any],
    start: Annotated[int, Field(ge=0)] = 0,
) -> str:
    """Read one page of this site as Markdown. A long page says which `start` continues it."""
    served, citer = _site(context)
    if (page := citer.page_at(url)) is None:
        raise ToolError("This site has no such page. Use a URL that search returned.")
    text = await served.page_texts.markdown(page)
    end = start + _PAGE_CHARS
    return text[start:end] + (f"\n\n(Continued at start={end}.)" if end < len(text) else "")


async def handle(scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing is kept between requests, so each starts and stops an SDK app of its own."""
    server = _server(scope["quoth"].site.name)
    # The SDK's check wants a list of hosts. Quoth's own guard looks at the origin instead.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
    sessions = server.session_manager
    async with sessions.run():
        await sessions.handle_request(scope, receive, send)


@lru_cache(maxsize=1)
def _server(site_name: str) -> MCPServer:
    server = MCPServer(
        "quoth",
        title=site_name,
        version=version("quoth"),
        instructions=f"Search and read the pages of this website: {site_name}",
        log_level="WARNING",
        subscriptions=False,
    )
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    server.tool(annotations=read_only)(search)
    server.tool(annotations=read_only, structured_output=False)(read_page)
    return server


def _site(context: Context[Any, Any]) -> tuple[Served, Citer]:
    request = context.request_context.request
    assert isinstance(request, Request)
    served: Served = request.scope["quoth"]
    here = f"{request.scope['scheme']}://{request.headers.get('host', '')}"
    return served, Citer(served.index, served.link_origin(None) or served.site.origin or here)
