"""Who gets into the desk.

The desk often shares its origin with the site, whose scripts can send requests with the owner's
cookie. So the cookie alone proves nothing. A page goes only to a window of its own, which no other
window can reach, and a change needs a token that only such a page has.
"""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from quoth.answering.history import Seal
from quoth.answering.services import Services
from quoth.errors import Refusal
from quoth.limits.arithmetic import Rate
from quoth.origins import Origins, is_loopback
from quoth.web.guards import is_cross_site
from quoth.web.hosts import name_in

COOKIE = "quoth_desk"
# A session ends after a day. Its cookie stays longer, to show that this browser is no stranger.
_COOKIE_S = 30 * 86400
_GUESSES_EACH = Rate(burst=8, per_second=1 / 60)
_GUESSES_IN_ALL = Rate(burst=30, per_second=1 / 10)
_CHROMIUM = re.compile(r'"Chromium";\s*v="(\d{1,5})')
_FIRST_NOOPENER_CHROMIUM = 131


def headers_for(request: Request, nonce: str) -> dict[str, str]:
    # `same-origin` parts the desk from any opener that lacks these very policies. The newer value
    # parts it from all, but a browser that does not know it would apply none.
    # A CSP sandbox cannot stand in: it would make the desk's own forms cross-site.
    chromium = _CHROMIUM.search(request.headers.get("sec-ch-ua", ""))
    has_noopener = chromium and int(chromium[1]) >= _FIRST_NOOPENER_CHROMIUM
    return {
        "Cache-Control": "no-store",
        "Content-Security-Policy": (
            f"default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; form-action 'self'; "
            "frame-ancestors 'none'; base-uri 'none'"
        ),
        "Cross-Origin-Opener-Policy": "noopener-allow-popups" if has_noopener else "same-origin",
        "Cross-Origin-Embedder-Policy": "require-corp",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
        "X-Robots-Tag": "noindex, nofollow",
    }


def check_window(request: Request) -> None:
    """Raises Refusal, unless the reply goes to a window of its own, or to no browser at all."""
    headers = request.headers
    destination = headers.get("sec-fetch-dest")
    if destination is None and headers.get("user-agent", "").startswith("Mozilla/"):
        # Such a browser never gets a cookie, so a script that hides its name gains nothing.
        message = "The desk needs HTTPS or localhost, and a browser from 2023 or later."
        raise Refusal(403, "unsafe_browser", message)
    is_window = destination == "document" and headers.get("sec-fetch-mode") == "navigate"
    if "service-worker-navigation-preload" in headers or (destination and not is_window):
        message = (
            "The desk opens only in a window of its own, and never through a script. If the site "
            "has a service worker, have it leave the desk's address alone, or use a private window."
        )
        raise Refusal(403, "not_a_window", message)
    if request.method == "POST" and is_cross_site(request, Origins([])):
        raise Refusal(403, "cross_site", "Changes must come from the desk itself.")


@dataclass(frozen=True)
class Door:
    """For one request. `path` is the desk's, and ends with a slash."""

    request: Request
    services: Services
    password: str
    path: str

    def token(self) -> str | None:
        """What this session's forms carry, or None if it is signed out."""
        return next((token for token in self._sessions() if token), None)

    async def check_guess(self, guess: str) -> None:
        """Raises Refusal. Strangers' guesses never hold up a browser that has signed in before."""
        client, limiter = self.request.client, self.services.limiter
        caller = self.services.asker(client.host if client else "").caller
        if self._sessions():
            await limiter.admit(f"desk-known:{caller}", _GUESSES_EACH)
        else:
            await limiter.admit(f"desk:{caller}", _GUESSES_EACH)
            await limiter.admit("desk", _GUESSES_IN_ALL)
        if not hmac.compare_digest(_digest(guess), _digest(self.password)):
            raise Refusal(401, "wrong_password", "That is not the password.")

    def sign_in(self, response: Response) -> None:
        self._set_cookie(response, self._seal.close(secrets.token_urlsafe(24)), _COOKIE_S)

    def sign_out(self, response: Response) -> None:
        self._set_cookie(response, "", 0)

    @property
    def is_local(self) -> bool:
        """Whether it is plain HTTP on the owner's own machine."""
        headers = self.request.headers
        is_direct = self.request.scope["scheme"] == "http" and "x-forwarded-for" not in headers
        return is_direct and is_loopback(name_in(headers.get("host", "")))

    @property
    def _seal(self) -> Seal:
        purpose = f"quoth desk 1 {_digest(self.password)}"
        return Seal(self.services.secrets, self.services.clock, purpose)

    def _sessions(self) -> list[str | None]:
        """The token of each cookie that is ours, or None for one that has expired."""
        # A script can add a cookie of the same name, and that must not hide the real one.
        sent = ";".join(self.request.headers.getlist("cookie"))
        sessions = []
        for value in re.findall(rf"(?:^|;)\s*{COOKIE}=([\w.-]+)", sent, re.ASCII):
            try:
                sessions.append(self._seal.open(value))
            except Refusal as refusal:
                if refusal.code == "history_expired":
                    sessions.append(None)
        return sessions

    def _set_cookie(self, response: Response, value: str, max_age: int) -> None:
        response.set_cookie(
            COOKIE,
            value,
            max_age,
            path=self.path,
            secure=not self.is_local,
            httponly=True,
            samesite="strict",
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()
