"""A running server, as a visitor's browser meets it. No model is called, and nothing is logged."""

import time
from ipaddress import ip_address
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from quoth.checking.findings import Findings
from quoth.checking.locating import Health, locate
from quoth.checking.site import check_site
from quoth.errors import QuothError
from quoth.hosted.client import Client, Failed
from quoth.settings import origin_of
from quoth.terminal import counted

# A network may shorten the server's pause, but only a buffer takes nearly all of it.
_LEAST_PAUSE_SHARE = 0.2
_SETBACKS = {
    "budget": (
        "The day's cap is spent, so visitors get quotes.",
        "Raise daily_budget_usd or daily_answers, or wait for midnight UTC.",
    ),
    "unavailable": (
        "Claude or the ledger is failing, so visitors get quotes.",
        "Read the server's log, or run `quoth check` in the server's folder.",
    ),
}
_FORWARD = (
    "Have the proxy set X-Forwarded-For (nginx: proxy_set_header X-Forwarded-For $remote_addr;), "
    "and list it in trusted_proxies unless it is on loopback."
)

_Path = Annotated[str, Field(pattern=r"^/")]


class _Report(BaseModel):
    site_origin: str = Field(pattern=r"^(https?://[\w.:\[\]-]+)?$")
    base_path: _Path
    citations: list[_Path] = Field(max_length=50)
    arrival: Literal["direct", "forwarded", "hidden", "untrusted"]
    is_nearby: bool
    address: str
    pause_s: float


async def check_server(address: str) -> Findings:
    findings = Findings()
    async with Client() as client:
        try:
            routes, health = await locate(client, address)
        except QuothError as error:
            findings.error("server", str(error))
            return findings
        if health.status == "reading":
            message = "The server is reading the site for the first time, and cannot answer yet."
            findings.fault("index", message, "Check again in a few minutes.")
            return findings
        _judge_health(routes, health, findings)
        try:
            report = await _check_stream(client, routes, findings)
        except (Failed, ValidationError) as error:
            cause = error if isinstance(error, Failed) else "its reply is not Quoth's"
            findings.fault(
                "streaming",
                f"POST {routes}check failed: {cause}.",
                "Have the proxy pass on all under /ask/, and run this version of Quoth there.",
            )
            return findings
        origin = report.site_origin or origin_of(routes)
        await _check_origin(client, routes, origin, findings)
        citations = [origin + path for path in report.citations]
        await check_site(client, origin + report.base_path, citations, routes, findings)
    return findings


def _judge_health(routes: str, health: Health, findings: Findings) -> None:
    pages = counted(health.pages, "page")
    findings.ok("server", f"{routes} serves {pages}, from release {health.release}.")
    if health.status != "ok":
        message = f"The index is {health.status}: {health.trouble}"
        findings.fault("index", message, "Check that the site is up, and read the server's log.")
    if health.reason in _SETBACKS:
        findings.fault("claude", *_SETBACKS[health.reason])
    elif health.mode == "claude":
        remedy = "To try the key with a real answer, run `quoth check` in the server's folder."
        findings.note("claude", "The server has a key, and knows of no failure.", remedy)
    else:
        findings.note("claude", "The server has no key, so visitors get the site's own sentences.")


async def _check_stream(client: Client, routes: str, findings: Findings) -> _Report:
    headers = {"Origin": origin_of(routes), "Sec-Fetch-Site": "same-origin"}
    async with client.request("POST", f"{routes}check", headers) as reply:
        if reply.status != 200:
            raise Failed(f"HTTP {reply.status}")
        # A reply that came whole has given its connection back already.
        transport = reply.connection and reply.connection.transport
        peer = transport.get_extra_info("peername") if transport else None
        first = await reply.content.readuntil(b"\n\n")
        started = time.monotonic()
        if not await reply.content.readuntil(b"\n\n"):
            raise Failed("the stream was cut")
        pause_s = time.monotonic() - started
    report = _Report.model_validate_json(first.partition(b"data: ")[2])
    if pause_s >= _LEAST_PAUSE_SHARE * report.pause_s:
        findings.ok("streaming", "Events arrive as they are sent.")
    else:
        findings.fault(
            "streaming",
            "A proxy buffers the stream, so visitors see nothing until an answer is whole.",
            "Turn off buffering and compression for /ask/ (nginx: proxy_buffering off;).",
        )
    is_proxied = "via" in reply.headers or reply.headers.get("server", "uvicorn") != "uvicorn"
    is_over_internet = bool(peer and ip_address(peer[0]).is_global)
    is_hidden = (
        report.arrival == "hidden"
        or (report.arrival == "direct" and is_proxied)
        or (report.is_nearby and is_over_internet)
    )
    _judge_visitors(report, findings, is_hidden=is_hidden)
    return report


def _judge_visitors(report: _Report, findings: Findings, *, is_hidden: bool) -> None:
    shared = "so all visitors share one set of limits"
    if report.arrival == "untrusted":
        remedy = "Add the proxy's address to trusted_proxies, and restart the server."
        findings.fault("visitors", f"The server does not trust its proxy, {shared}.", remedy)
    elif is_hidden:
        findings.fault("visitors", f"A proxy hides visitors' addresses, {shared}.", _FORWARD)
    elif report.address:
        findings.ok(
            "visitors",
            f"The server sees this machine as {report.address}. If that is a CDN's address, "
            "add the CDN's ranges to trusted_proxies.",
        )
    elif report.arrival == "forwarded":
        findings.ok("visitors", "The proxy passes on each visitor's address.")
    else:
        findings.ok("visitors", "No proxy is in between, so the server sees visitors' addresses.")


async def _check_origin(client: Client, routes: str, origin: str, findings: Findings) -> None:
    """Makes the panel's requests. The question is left out, so 400 shows that it got through."""
    is_apart = origin != origin_of(routes)
    headers = {"Origin": origin}
    if routes.startswith("https:"):
        headers["Sec-Fetch-Site"] = "cross-site" if is_apart else "same-origin"
    steps = [("GET", "chat.js", headers), ("POST", "stream", headers)]
    remedy = "Have the proxy pass on Host with its port (nginx: proxy_set_header Host $http_host;)."
    if is_apart:
        asks = {"Access-Control-Request-Method": "POST"}
        asks["Access-Control-Request-Headers"] = "content-type"
        steps.append(("OPTIONS", "stream", headers | asks))
        remedy = "Add it to allowed_origins. A proxy must pass on OPTIONS, and add no CORS headers."
    problems = []
    for method, route, sent in steps:
        try:
            async with client.request(method, routes + route, sent) as reply:
                allowed = reply.headers.getall("access-control-allow-origin", [])
                if reply.status not in ((400,) if method == "POST" else (200, 204)):
                    problems.append(f"{method} {route} gives HTTP {reply.status}")
                elif is_apart and allowed not in ([origin], ["*"]):
                    problems.append(f"{method} {route} lacks one right Access-Control-Allow-Origin")
        except Failed as failure:
            problems.append(f"{method} {route} fails ({failure})")
    if problems:
        findings.fault("origin", f"Pages at {origin} cannot ask: {', '.join(problems)}.", remedy)
    else:
        findings.ok("origin", f"Pages at {origin} may ask.")
    if origin.startswith("https:") and routes.startswith("http:"):
        message = "Browsers do not let a site on HTTPS call a server on plain HTTP."
        findings.fault("origin", message, "Put the server behind HTTPS, and check that address.")
