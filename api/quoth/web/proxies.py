"""Learning a visitor's address from a proxy, and telling the owner of one that hides it."""

from typing import Any, Literal, cast

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from quoth.origins import is_loopback
from quoth.settings import Settings, origin_of
from quoth.terminal import Warnings
from quoth.web.hosts import host_of, is_nearby, name_in
from quoth.web.served import Served

_NGINX_LINES = (
    "For nginx, add these lines beside proxy_pass: "
    "proxy_set_header Host $http_host; "
    "proxy_set_header X-Forwarded-For $remote_addr; "
    "proxy_set_header X-Forwarded-Proto $scheme;"
)
_TRUST = "Add the proxy's address to trusted_proxies."
_SHARED = "so all visitors share one set of limits"
_PROXY_HEADERS = ("x-real-ip", "x-forwarded-proto", "x-forwarded-host", "forwarded", "via")
# A visitor can send X-Forwarded-For too, so one request proves no untrusted proxy.
_TELLING_RUN = 5
_FORWARDED_FOR = b"x-forwarded-for"


def behind_proxies(app: ASGIApp, settings: Settings) -> ASGIApp:
    """The app, with each request's client as a trusted proxy names it in `visitor_header`."""
    trusted = ["127.0.0.1", "::1", *map(str, settings.trusted_proxies)]
    forwarded = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app), trusted))
    source = settings.visitor_header.lower().encode()

    async def renamed(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["headers"] = [
                (_FORWARDED_FOR if name == source else name, value)
                for name, value in scope["headers"]
                if name != _FORWARDED_FOR
            ]
        await forwarded(scope, receive, send)

    return forwarded if source == _FORWARDED_FOR else renamed


class ProxyWatch:
    """Only ever warns. What it sees changes no request's treatment."""

    def __init__(self, warnings: Warnings) -> None:
        self._warnings = warnings
        self._untrusted = ""
        self._run = 0

    def see(self, request: Request, served: Served) -> None:
        address, how = request.client.host if request.client else "", arrival(request, served)
        self._count_untrusted(address if how == "untrusted" else "")
        if how == "hidden":
            trust = "" if is_loopback(address) else f"{_TRUST} "
            self._warnings.warn(
                "proxy hides visitors",
                f"Questions seem to arrive through a proxy that names no visitor, {_SHARED}. "
                f"{trust}Have the proxy set X-Forwarded-For and Host. {_NGINX_LINES}",
            )
        elif how != "direct" and _is_refused_for_its_host(request, served):
            self._warnings.warn(
                "proxy hides host",
                "A proxy seems to change the Host header, so browsers on plain HTTP are refused. "
                f"Have it pass Host on, with the port. {_NGINX_LINES}",
            )

    def _count_untrusted(self, address: str) -> None:
        self._run = self._run + 1 if address == self._untrusted else 1
        self._untrusted = address
        if address and self._run >= _TELLING_RUN:
            self._warnings.warn(
                "proxy untrusted",
                f"Questions seem to arrive through an untrusted proxy, {_SHARED}. {_TRUST}",
            )


def arrival(
    request: Request, served: Served
) -> Literal["direct", "forwarded", "hidden", "untrusted"]:
    """Whether a request came through a proxy, and if so whether that named its visitor."""
    address = request.client.host if request.client else ""
    if forwarded := ",".join(request.headers.getlist("x-forwarded-for")):
        # The address is taken from the header only if the proxy is trusted.
        return "forwarded" if address in forwarded else "untrusted"
    return "hidden" if _came_by_proxy(request, address, served) else "direct"


def _came_by_proxy(request: Request, address: str, served: Served) -> bool:
    if not is_nearby(address):
        return False
    headers = request.headers
    # No browser speaks HTTP/1.0, but most versions of nginx do, unless told otherwise.
    if request.scope["http_version"] == "1.0" or any(name in headers for name in _PROXY_HEADERS):
        return True
    host, origin = headers.get("host", ""), headers.get("origin")
    if is_loopback(address) and not is_loopback(name_in(host)) and name_in(host) != "0.0.0.0":
        return True
    if origin is None or host_of(origin) == host:
        return False
    if headers.get("sec-fetch-site") == "same-origin":
        return True
    if origin in served.origins and served.settings.api_url and is_loopback(name_in(host)):
        # The site's pages call api_url, so something passed this on from there.
        return not is_loopback(name_in(host_of(origin_of(served.settings.api_url))))
    return _is_refused_for_its_host(request, served)


def _is_refused_for_its_host(request: Request, served: Served) -> bool:
    """Whether a browser on plain HTTP seems to have lost its Host, or the port, on the way."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin", "")
    # A browser that calls loopback directly does send Sec-Fetch-Site.
    if "sec-fetch-site" in request.headers or not origin.startswith("http://"):
        return False
    if origin in served.origins or host_of(origin) == host:
        return False
    return is_loopback(name_in(host)) or name_in(host) == name_in(host_of(origin))
