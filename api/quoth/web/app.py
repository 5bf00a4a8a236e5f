"""The whole server as one ASGI app: the Ask routes and the site, under the site's base path."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from urllib.parse import quote, unquote

from fastapi import FastAPI, Request
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from quoth.answering.services import Services
from quoth.errors import Refusal
from quoth.home import Home
from quoth.web.desk import open_desk
from quoth.web.embedding import keep_embedded
from quoth.web.guards import is_cross_site
from quoth.web.health import watch_model
from quoth.web.hosts import UNKNOWN_HOST
from quoth.web.preview import PreviewFiles, preview_route
from quoth.web.proxies import ProxyWatch
from quoth.web.refused_origins import RefusedOrigins
from quoth.web.routes import McpEndpoint, refusal_headers, router, stray_page
from quoth.web.served import Follower, Served
from quoth.web.static import SiteFiles

_SWEEP_EVERY_S = 60
# Only headers that no existing site can depend on the absence of.
_SECURITY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"strict-origin-when-cross-origin"),
]
# Not robots.txt: a crawler that may not fetch a page still lists it, and never sees this.
_NO_INDEX = (b"x-robots-tag", b"noindex")


class App:
    """Raises QuothError if the settings, the index or the model's price will not do."""

    def __init__(
        self,
        home: Home,
        clock: Callable[[], float] = time.time,
        *,
        on_loopback: bool = True,
        is_preview: bool = False,
    ) -> None:
        home.current_index()
        self.services = Services(home, clock)
        self.follower = Follower(Served(home, self.services))
        self._api = FastAPI(
            title="Quoth",
            routes=[Route("/mcp", McpEndpoint(), methods=["POST"])],
            lifespan=self._lifespan,
            exception_handlers={Refusal: _refused, HTTPException: _refused},
            docs_url=None,
            redoc_url=None,
            redirect_slashes=False,
            telemetry={"auto_configure": False},
        )
        self._api.include_router(router)
        self._on_loopback = on_loopback
        self._is_preview = is_preview
        self._proxy_watch = ProxyWatch(self.services.warnings)
        self._refused_origins = RefusedOrigins(clock)
        self._desk = open_desk(home.settings, self.services)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._api(scope, receive, send)
            return

        scope["quoth"] = served = await self.follower.current()
        host = Headers(scope=scope).get("host", "")
        added = [*_SECURITY_HEADERS, _NO_INDEX] if served.hosts.is_copy(host) else _SECURITY_HEADERS

        def secured(message: Message) -> Awaitable[None]:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                message["headers"] = own + [each for each in added if each[0] not in dict(own)]
            return send(message)

        if self._on_loopback and served.is_local_build and not served.hosts.is_known(host):
            self.services.warnings.warn("host", f"Refused a host name. {UNKNOWN_HOST}")
            app: ASGIApp = JSONResponse({"code": "unknown_host", "message": UNKNOWN_HOST}, 403)
        else:
            app = self._route(served, scope)
        await app(scope, receive, secured)

    def _route(self, served: Served, scope: Scope) -> ASGIApp:
        path, base, ask = scope["path"], unquote(served.site.base_path), unquote(served.ask_root)
        if path == f"/{served.site.ask_path}/health":
            # A platform's probe is set up before the site's path is known.
            path = f"{ask}/health"
        # Before CORS, which must never let a page read the desk.
        if self._desk and (desk := self._desk.route(path, ask, served.home, served)):
            return desk
        if path.startswith(f"{ask}/"):
            own = self._is_preview and preview_route(served, path.removeprefix(f"{ask}/"))
            scope["root_path"] = ask
            scope["path"] = path.removesuffix("index.html")
            return own or self._ask_routes(served, Request(scope))
        is_hosted = served.site.is_hosted
        if path.startswith(base) and path != ask and not is_hosted:
            scope["root_path"] = base.rstrip("/")
            return (
                PreviewFiles(served)
                if self._is_preview
                else SiteFiles(served.site_folder, served.home)
            )
        if path in (ask, "/", base, base.rstrip("/")):
            query = scope["query_string"].decode("latin-1")
            folder = quote(f"{ask}/" if path == ask or is_hosted else base)
            return RedirectResponse(f"{folder}?{query}" if query else folder)
        return PlainTextResponse("Not Found", 404)

    def _ask_routes(self, served: Served, request: Request) -> ASGIApp:
        if request.method == "POST":
            self._proxy_watch.see(request, served)
        # Here and not in the guard: a refused page gets no further than the script's import.
        if is_cross_site(request, served.origins):
            self._refused_origins.see(request.headers.get("origin", ""))
        return CORSMiddleware(
            self._api,
            served.origins.named,
            ["GET", "POST"],
            allow_headers=["*"],  # MCP's clients send several of their own.
            allow_origin_regex=served.origins.pattern,
            expose_headers=["Retry-After"],
        )

    @asynccontextmanager
    async def _lifespan(self, api: FastAPI) -> AsyncIterator[None]:
        chores = [self._sweep(), watch_model(self.follower)]
        if not self._is_preview:  # A preview has a new index at each save.
            chores.append(keep_embedded(self.follower))
        tasks = [asyncio.create_task(chore) for chore in chores]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self.services.close()

    async def _sweep(self) -> None:
        while True:
            await self.services.limiter.sweep()
            await self.services.log.sweep(self.follower.served.settings.log_days)
            await asyncio.sleep(_SWEEP_EVERY_S)


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return await stray_page(request)
        code = "not_found" if error.status_code == 404 else "bad_request"
        return JSONResponse(
            {"code": code, "message": error.detail}, error.status_code, error.headers
        )
    assert isinstance(error, Refusal)
    body = {"code": error.code, "message": str(error)}
    return JSONResponse(body, error.status, refusal_headers(error))
