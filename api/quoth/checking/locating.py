"""From any address of a server to that of its Ask routes."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from yarl import URL

from quoth.checking.fetching import fetch
from quoth.errors import QuothError
from quoth.hosted.client import Client, Failed
from quoth.settings import origin_of

_ROUTE = re.compile(r"/(health|stream|chat\.js|index\.html)/?$")


class Health(BaseModel):
    status: str
    mode: str
    pages: int
    reason: str | None = None
    release: str = "unknown"
    trouble: str = ""


async def locate(client: Client, address: str) -> tuple[str, Health]:
    """The routes' address, which ends with a slash, and their health. Raises QuothError."""
    try:
        url = URL(address).with_user(None)
        given = str(url.origin()) + _ROUTE.sub("", url.raw_path).rstrip("/") + "/"
        origin = origin_of(given)
    except ValueError:
        raise QuothError(f"{address} is no address. Give one like https://example.org.") from None
    statuses = []
    try:
        async for routes in _candidates(client, given, origin):
            if origin_of(routes) != origin:
                raise QuothError(
                    f"{given} is a site whose button calls another server. "
                    f"Run `quoth check {routes}`."
                )
            page = await fetch(client, f"{routes}health")
            statuses.append(page.reply.status)
            # Health also answers at the host's root, and says there where the routes are.
            own_path = page.reply.headers.get("content-location", "")
            found = origin + own_path if own_path.startswith("/") else page.url
            with suppress(ValidationError):
                health = Health.model_validate_json(page.reply.body or b"")
                return found.removesuffix("health"), health
    except Failed as failure:
        raise QuothError(
            f"Cannot reach {given}: {failure}. Start `quoth serve`, and check the address."
        ) from None
    raise QuothError(
        f"No Quoth server answers at {given} (HTTP {max(statuses)}). Check that `quoth serve` "
        "is running and that the proxy passes /ask/ to it, or give the Ask page's whole address."
    )


async def _candidates(client: Client, given: str, origin: str) -> AsyncIterator[str]:
    yield f"{given}ask/"
    yield given
    # A server's root redirects to the site's base path, and a button names a custom ask_path.
    for start in dict.fromkeys([given, f"{origin}/"]):
        page = await fetch(client, start)
        folder = page.url.rpartition("/")[0]
        yield f"{folder}/"
        yield f"{folder}/ask/"
        if page.button:
            yield page.button
