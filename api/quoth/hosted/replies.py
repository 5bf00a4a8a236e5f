"""What a host's reply means: a page, or that the page is gone, refused or fumbled."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from msgspec.structs import replace

from quoth.hosted.alike import wording_of
from quoth.hosted.bounds import Bounds, without_query
from quoth.hosted.client import AGENT, Client, Failed, Response
from quoth.hosted.kinds import PAGE, ROBOTS, Kind, NotOfKind
from quoth.hosted.mirror import Copy, Leads

MOST_REDIRECTS = 10
_PERMANENT = (301, 308)
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_FOR_AGENT = re.compile(r"(?!max-|unavailable_after)([\w-]+)\s*:")
_LOGIN = re.compile(r"(?i)\b(?:(?:log|sign)[-_]?[io]n|o?auth\d?|authorize|sso|saml\d?)\b")


class Verdict(Enum):
    PAGE = auto()  # Or a redirect, or a file of the kind that was wanted.
    GONE = auto()  # It goes at once.
    REFUSED = auto()  # It goes if the next look finds the same.
    FUMBLED = auto()  # Its last copy stays, however long that lasts.


_BY_STATUS = dict.fromkeys((404, 410), Verdict.GONE) | dict.fromkeys(
    (401, 403, 451), Verdict.REFUSED
)


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    why: str = ""
    copy: Copy = field(default_factory=Copy)
    body: bytes | None = None  # None if the last copy's still holds.

    @property
    def may_pass(self) -> bool:
        """Whether it is a failure that a visitor may well not meet. Most 4xx are for everybody."""
        is_4xx = self.why.startswith("HTTP 4") and self.why not in ("HTTP 408", "HTTP 429")
        return self.verdict is Verdict.FUMBLED and not is_4xx


async def ask(
    client: Client,
    bounds: Bounds,
    path: str,
    kind: Kind,
    last: Copy | None,
    allows: Callable[[str], bool],
) -> Reply:
    """A page's redirect is returned. Another file's are followed, as far as robots.txt allows."""
    address = bounds.origin + path
    # With no conditions, a fetch shows whether a noindex header is still there.
    conditions = last.conditions if last and not last.noindex else {}
    try:
        for _ in range(MOST_REDIRECTS + 1):
            response = await client.get(address, conditions, kind.wanted, kind.most_bytes)
            if not response.location:
                return _reply(response, bounds, bounds.on_origin(address) or path, kind, last)
            location = urljoin(address, response.location)
            if kind is PAGE:
                return _redirect(location, response.status, bounds, path)
            onward = bounds.on_origin(location)
            if kind is not ROBOTS and not (onward and allows(onward)):
                verdict = Verdict.REFUSED if onward or is_login(location, path) else Verdict.GONE
                return Reply(verdict, f"it redirects to {without_query(location)}")
            address = location
    except (Failed, ValueError) as failure:
        return Reply(Verdict.FUMBLED, str(failure))
    return Reply(Verdict.FUMBLED, f"more than {MOST_REDIRECTS} redirects")


def is_login(location: str, path: str) -> bool:
    """Whether a redirect's address is named like a login, or carries the way back to the page."""
    parts = urlsplit(location)
    named = parts.netloc + parts.path.removesuffix(without_query(path))
    ways_back = (value for _, value in parse_qsl(parts.query) if "/" in value)
    return bool(_LOGIN.search(named)) or any(back.endswith(unquote(path)) for back in ways_back)


def _redirect(location: str, status: int, bounds: Bounds, path: str) -> Reply:
    target = bounds.on_origin(location)
    if not (target and bounds.holds(target)) and is_login(location, path):
        return Reply(Verdict.REFUSED, f"it redirects to a login, {without_query(location)}")
    leads = Leads(wording=wording_of([without_query(location)]))
    copy = Copy(location=location, is_temporary=status not in _PERMANENT, leads=leads)
    return Reply(Verdict.PAGE, copy=copy, body=b"")


def _reply(response: Response, bounds: Bounds, path: str, kind: Kind, last: Copy | None) -> Reply:
    if "cf-mitigated" in response.headers:
        return Reply(Verdict.FUMBLED, "a challenge for bots")
    if response.status == 304 and last:
        return Reply(Verdict.PAGE, copy=replace(last, noindex=_says_noindex(response)))
    if response.status != 200:
        return Reply(_BY_STATUS.get(response.status, Verdict.FUMBLED), f"HTTP {response.status}")
    if response.body is None:
        media_type = response.headers.get("content-type", "")
        leads, is_pdf = Leads(wording=wording_of([media_type])), "/pdf" in media_type.lower()
        return Reply(Verdict.PAGE, "", Copy(skipped="not HTML", is_pdf=is_pdf, leads=leads), b"")
    body = response.html if kind is PAGE else response.body
    if kind is PAGE and not body.strip() and last and last.digest:
        return Reply(Verdict.FUMBLED, "an empty reply")
    try:
        leads = kind.leads(body, bounds, path)
    except NotOfKind:
        other = Copy(leads=PAGE.leads(body, bounds, path))
        if other.leads.has_password:
            return Reply(Verdict.REFUSED, "it asks for a password", other)
        return Reply(Verdict.FUMBLED if last else Verdict.GONE, "the host sent another page", other)
    headers = response.headers
    copy = Copy(
        digest=hashlib.sha256(body).hexdigest(),
        conditions={ask: headers[name] for name, ask in _CONDITIONS.items() if name in headers},
        noindex=_says_noindex(response),
        leads=leads,
    )
    return Reply(Verdict.PAGE, copy=copy, body=body)


def _says_noindex(response: Response) -> bool:
    for tag in map(str.lower, response.robots_tags):
        agent = _FOR_AGENT.match(tag)
        rules = re.split(r"[,\s]+", re.sub(r"max-[\w-]+:\s*\w+", "", tag).replace(":", " "))
        if (not agent or agent[1] == AGENT.lower()) and {"noindex", "none"} & set(rules):
            return True
    return False
