"""The desk's routes. Its work is done on a thread of its own, one page at a time."""

import asyncio
import hmac
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.answering.services import Services
from quoth.errors import QuothError, Refusal
from quoth.home import Home
from quoth.indexing.search import Index
from quoth.insights.exports import CSV_HEAD, csv_line
from quoth.insights.rendering import pages
from quoth.insights.stores import open_stores
from quoth.web import guards
from quoth.web.desk.actions import ACTIONS
from quoth.web.desk.door import Door, check_window, headers_for
from quoth.web.desk.views import VIEWS
from quoth.web.desk.visit import Visit
from quoth.web.health import health_of
from quoth.web.served import Served

_CSV = "questions.csv"
_LINES_AT_A_TIME = 200
_OF_THE_LOG = ("today", "conversations", "todo")


class Desk:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._index: Index | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="quoth-desk")
        self._checking = asyncio.Lock()

    def route(self, path: str, ask_root: str, home: Home, served: Served | None) -> ASGIApp | None:
        """The app for a path that is the desk's. Nothing is `served` until there is an index."""
        root, password = f"{ask_root}/desk/", home.settings.desk_password
        if not (password and f"{path}/".startswith(root)):
            return None

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            request, nonce = Request(scope, receive), secrets.token_urlsafe(12)
            door = Door(request, self._services, password.get_secret_value(), quote(root))
            if path.startswith(root):
                response = await self._respond(door, path.removeprefix(root), home, served, nonce)
            else:
                response = RedirectResponse(door.path)
            response.headers.update(headers_for(request, nonce))
            await response(scope, receive, send)

        return app

    async def _respond(
        self, door: Door, name: str, home: Home, served: Served | None, nonce: str
    ) -> Response:
        request = door.request
        try:
            check_window(request)
        except Refusal as refusal:
            return PlainTextResponse(str(refusal), refusal.status)
        token = door.token()
        frame = {
            "nonce": nonce,
            "root": door.path,
            "token": token,
            "settings": home.settings,
            "site": served.site.name if served else "Quoth",
            "origin": served.link_origin(None) if served else "",
            "fields": dict(request.query_params),
        }
        try:
            if request.method not in ("GET", "HEAD", "POST"):
                raise Refusal(405, "bad_request", "The desk takes only GET and POST.")
            form = await guards.read_form(request) if request.method == "POST" else None
            if form and "password" in form:
                await door.check_guess(form["password"])
                response = RedirectResponse(door.path, 303)
                door.sign_in(response)
                return response
            if not token:
                return _page("sign_in", frame | {"message": ""}, 401 if name else 200)
            if form is not None and not hmac.compare_digest(
                form.get("token", "").encode(), token.encode()
            ):
                raise Refusal(403, "stale_form", "That form is out of date. Go back and reload it.")
            return await self._signed_in(door, name or "today", form, home, served, frame)
        except QuothError as error:
            status = error.status if isinstance(error, Refusal) else 503
            page = _page("message" if token else "sign_in", frame | {"message": str(error)}, status)
            if isinstance(error, Refusal) and error.retry_after_s:
                page.headers["Retry-After"] = str(error.retry_after_s)
            return page

    async def _signed_in(
        self,
        door: Door,
        name: str,
        form: dict[str, str] | None,
        home: Home,
        served: Served | None,
        frame: dict[str, Any],
    ) -> Response:
        if name not in ({*VIEWS, _CSV} if form is None else {*ACTIONS, "sign-out", "setup"}):
            raise Refusal(404, "not_found", "The desk has no such page.")
        if name == "sign-out":
            response = RedirectResponse(door.path, 303)
            door.sign_out(response)
            return response
        if name == _CSV:
            attached = {"Content-Disposition": f'attachment; filename="{_CSV}"'}
            return StreamingResponse(self._csv(home), headers=attached, media_type="text/csv")
        # The check may call the model, so only a POST runs it.
        checked = await self._check(home) if form and name == "setup" else {}
        health = await health_of(served) if served else {}
        origin = f"{'http' if door.is_local else 'https'}://{door.request.headers.get('host', '')}"

        async def work() -> Response:
            with open_stores(home, self._services.clock()) as stores:
                index, fields = self._own_index(home), form or frame["fields"]
                visit = Visit(stores, self._services, index, fields, health, origin)
                if name in ACTIONS:
                    return RedirectResponse(door.path + ACTIONS[name](visit), 303)
                is_listing = name in _OF_THE_LOG and stores.log.store.unlisted_until()
                values = await VIEWS[name](visit) | {"health": health, "is_listing": is_listing}
                return _page(name, frame | values | checked)

        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, lambda: asyncio.run(work()))

    def _own_index(self, home: Home) -> Index | None:
        """The server's must stay on the event loop's thread. None until the first is written."""
        try:
            folder = home.current_index()
        except QuothError:
            return None
        if self._index is None or self._index.folder != folder:
            self._index = Index(home)
        return self._index

    async def _check(self, home: Home) -> dict[str, Any]:
        from quoth.checking.folder import check_folder  # It imports Claude's SDK, which is large.

        async with self._checking:
            return {"findings": await asyncio.to_thread(asyncio.run, check_folder(home.folder))}

    def _csv(self, home: Home) -> Iterator[str]:
        """Starlette reads this on other threads."""
        with open_stores(home, self._services.clock()) as stores:
            lines = chain([CSV_HEAD], map(csv_line, stores.log.store.since(stores.log.start)))
            while chunk := "".join(islice(lines, _LINES_AT_A_TIME)):
                yield chunk


def _page(name: str, values: dict[str, Any], status: int = 200) -> Response:
    def link(**changes: object) -> str:
        """This page's address, with other fields."""
        return f"?{urlencode(values['fields'] | {'did': ''} | changes)}"

    template = pages("quoth.web.desk").get_template(f"{name}.html")
    return HTMLResponse(template.render(values, name=name, link=link), status)
