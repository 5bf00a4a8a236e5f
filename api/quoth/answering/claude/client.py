"""One streamed call to the Messages API.

The SDK makes the request, but the reply is read here as raw frames: its typed events cost more CPU
than everything else in an answer together.
"""

import asyncio
import os
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from urllib.parse import urlsplit

import aiohttp
import anthropic
import httpx2
from msgspec import json

from quoth.answering.claude.reply import CallFailed, Deadline, Reply
from quoth.log.masking import mask
from quoth.settings import Credentials

_CONNECT_S = 4
_CLOSING_S = 0.05  # A connection is used again only if its response was read to the very end.
_FOUNDRY_HOSTS = ".services.ai.azure.com"
_REMEDIES = {
    400: "Check the model, effort and max_tokens settings, and the account's spend limit.",
    401: "The key was rejected. Set a valid ANTHROPIC_API_KEY and restart.",
    402: "Add credit to the Anthropic account.",
    403: "The key was rejected. Check what it may use, and ANTHROPIC_WORKSPACE_ID.",
    404: "Check the model setting and ANTHROPIC_BASE_URL.",
    429: "The account's rate or spend limit is reached. Raise it in Anthropic's console.",
}
# Loading them takes longer than all the rest of making a client.
_certificates = cache(httpx2.create_ssl_context)


class Claude:
    def __init__(self, credentials: Credentials) -> None:
        # The SDK adds these headers even to an explicit key, and they can hold another one.
        os.environ.pop("ANTHROPIC_CUSTOM_HEADERS", None)
        host = urlsplit(credentials.base_url).hostname or ""
        self._is_foundry = host.endswith(_FOUNDRY_HOSTS)
        key = credentials.api_key.get_secret_value()
        self._headers: dict[str, str | anthropic.Omit] = {}
        if credentials.workspace_id:
            self._headers["anthropic-workspace-id"] = credentials.workspace_id
        if self._is_foundry:
            # Foundry takes a bearer token for one of Entra's.
            self._headers |= {"Authorization": anthropic.Omit(), "x-api-key": key}
        self._loading: asyncio.Task[None] | None = None
        # Only this plain client, and always with a key: the others search for cloud credentials.
        self._client = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=credentials.base_url,
            # The SDK's own retries would go unreserved, and obey Retry-After without limit.
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_S),
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(
                follow_redirects=False,
                verify=_certificates(),
                limits=httpx2.Limits(max_connections=0, keepalive_expiry=30),
            ),
        )

    def keep_loading(self, call: Callable[[], Coroutine[None, None, None]]) -> None:
        """Make a call that outlives its question, unless one is under way."""
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(call())

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])
        await self._client.close()

    async def call(
        self, body: bytes, reply: Reply, deadline: Deadline, on_output: Callable[[], None]
    ) -> None:
        """Reads the whole stream into `reply`. Raises CallFailed."""
        now, has_output = asyncio.get_running_loop().time, False
        failure = CallFailed("interrupted", "the stream stopped early.", 0)
        try:
            async with (
                asyncio.timeout_at(deadline.due) as timeout,
                aclosing(await self._send(body, reply)) as response,
            ):
                async for frame in anthropic.AsyncStream.raw_events(response):
                    if frame.data and reply.read(json.decode(frame.data)):
                        if not has_output:
                            has_output = True
                            on_output()
                        deadline.allow(deadline.stall_s)
                    elif reply.has_ended:
                        # On a copy, since the answer's later rounds have the same deadline.
                        deadline = replace(deadline, end=min(deadline.end, now() + _CLOSING_S))
                    timeout.reschedule(deadline.due)
        except TimeoutError:
            failure = CallFailed("timeout", "the model went silent or took too long.")
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            failure = CallFailed("interrupted", f"the connection broke: {error}", 0)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            failure = CallFailed("interrupted", f"the stream is malformed: {error!r}.")
        if not reply.has_ended:
            raise failure

    async def _send(self, body: bytes, reply: Reply) -> httpx2.Response:
        reply.may_be_billed = True
        # Nothing says whether a deployment is of the dearer kind, which keeps to one data zone.
        reply.is_regional = self._is_foundry
        try:
            return await self._client.post(
                "/v1/messages",
                cast_to=httpx2.Response,
                content=body,
                options={"headers": self._headers},
                stream=True,
            )
        except anthropic.APIStatusError as error:
            status = error.status_code
            reply.may_be_billed = False
            wait = error.response.headers.get("retry-after", "0")
            passing = (status in (408, 409, 429) or status >= 500) and wait.isdecimal()
            detail = f"HTTP {status}, {_cause(error)}. {_REMEDIES.get(status, '')}"
            raise CallFailed(str(status), detail, float(wait) if passing else None) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            reply.may_be_billed = not _never_connected(error)
            detail = f"{error.__cause__ or error}. Check the network and ANTHROPIC_BASE_URL."
            raise CallFailed("unreachable", detail, 0) from None


def _cause(error: anthropic.APIStatusError) -> str:
    match error.status_code, error.body:
        # Only these say which part of the request is wrong. Others might repeat the key.
        case 400 | 404, {"error": {"message": str(message)}}:
            return f"{error.type}: {mask(message[:300]).rstrip('.')}"
    return error.type or "no error type"


def _never_connected(error: BaseException | None) -> bool:
    """The transport calls a connection lost after sending a ConnectError too, so look deeper."""
    while error is not None:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return True
        error = error.__cause__
    return False
