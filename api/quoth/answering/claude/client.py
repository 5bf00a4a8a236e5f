"""One streamed call to the Messages API.

The SDK makes the request, but the reply is read here as bytes: its typed events cost more CPU
than everything else in an answer together.
"""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import anthropic
import anyio
import httpx2
import orjson

from quoth.answering.claude.sse import EventDecoder
from quoth.limits.arithmetic import Usage
from quoth.log.masking import mask
from quoth.settings import Credentials, Settings

Json = dict[str, Any]

_CONNECT_S = 4
_THINKING = ("thinking", "redacted_thinking")
_LIST_PRICE_GEOS = (None, "global", "not_available")
_REMEDIES = {
    400: "Check the model, effort and max_tokens settings, and the account's spend limit.",
    401: "The key was rejected. Set a valid ANTHROPIC_API_KEY and restart.",
    402: "Add credit to the Anthropic account.",
    403: "The key was rejected. Check what it may use, and ANTHROPIC_WORKSPACE_ID.",
    404: "Check the model setting and ANTHROPIC_BASE_URL.",
    429: "The account's rate or spend limit is reached. Raise it in Anthropic's console.",
}


class CallFailed(Exception):
    """`kind` names the trouble. `retry_after_s` is None if trying again is pointless."""

    def __init__(self, kind: str, detail: str, retry_after_s: float | None = None) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after_s = retry_after_s


@dataclass(eq=False)
class Reply:
    """What is known of a call so far, however it ends."""

    may_be_billed: bool = False  # It was sent, and is not known to have been turned down.
    blocks: list[Json] = field(default_factory=list)
    stop_reason: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    final_output: int | None = None
    is_regional: bool = False

    def usage(self, max_tokens: int) -> Usage | None:
        """A call that was cut short never reports its output, so that is taken as the most."""
        if "input_tokens" not in self.counts:
            return None
        return Usage(
            self.counts["input_tokens"],
            max_tokens if self.final_output is None else self.final_output,
            self.counts.get("cache_creation_input_tokens", 0),
            self.counts.get("cache_read_input_tokens", 0),
            self.is_regional,
        )


@dataclass
class Deadline:
    """Times on the event loop's clock. `silence` moves on as the reply makes progress."""

    silence: float
    end: float
    first_text_s: float
    stall_s: float

    @classmethod
    def start(cls, settings: Settings) -> "Deadline":
        now, first_text_s = asyncio.get_running_loop().time(), settings.first_text_timeout_s
        end = now + settings.answer_timeout_s
        return cls(now + first_text_s, end, first_text_s, settings.stall_timeout_s)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Time spent waiting for a turn to call is not the model's silence."""
        now = asyncio.get_running_loop().time
        started = now()
        yield
        self.silence += now() - started


class Claude:
    def __init__(self, credentials: Credentials) -> None:
        # The SDK adds these headers even to an explicit key, and they can hold another one.
        os.environ.pop("ANTHROPIC_CUSTOM_HEADERS", None)
        workspace = credentials.workspace_id
        self._client = anthropic.AsyncAnthropic(
            api_key=credentials.api_key.get_secret_value(),
            base_url=credentials.base_url,
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            # The SDK's own retries would go unreserved, and obey Retry-After without limit.
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_S),
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(
                follow_redirects=False,
                limits=httpx2.Limits(max_connections=0, keepalive_expiry=30),
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def stream(
        self,
        body: bytes,
        reply: Reply,
        deadline: Deadline,
        on_start: Callable[[], None] | None = None,
    ) -> AsyncGenerator[str | Json]:
        """Yields each piece of text, and each citation once its block ends. Raises CallFailed."""
        now = asyncio.get_running_loop().time
        response = await self._send(body, reply, deadline)
        chunks, decoder = response.aiter_bytes(), EventDecoder()
        patience_s = deadline.first_text_s
        try:
            while True:
                # The timeout must not span a yield, or it would cancel whoever reads us.
                async with asyncio.timeout_at(min(deadline.silence, deadline.end)):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    raise CallFailed("interrupted", "the stream stopped early.", 0)
                for data in decoder.feed(chunk):
                    event = orjson.loads(data)
                    if event["type"] == "message_stop":
                        return
                    for piece in _apply(event, reply):
                        patience_s = deadline.stall_s
                        yield piece
                    if event["type"] == "content_block_delta":
                        deadline.silence = now() + patience_s
                    elif event["type"] == "message_start" and on_start:
                        on_start()
                    elif event.get("content_block", {}).get("type") in _THINKING:
                        # Unless thinking is shown, nothing more comes until it is over.
                        patience_s = max(deadline.first_text_s, deadline.stall_s)
                        deadline.silence = now() + patience_s
        except TimeoutError:
            raise CallFailed("timeout", "the model went silent or took too long.") from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise CallFailed("interrupted", f"the connection broke: {error}", 0) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CallFailed("interrupted", f"the stream is malformed: {error!r}.") from None
        finally:
            # A disconnect cancels this task, and with it any unshielded await.
            with anyio.CancelScope(shield=True):
                await response.aclose()

    async def _send(self, body: bytes, reply: Reply, deadline: Deadline) -> httpx2.Response:
        reply.may_be_billed = True
        try:
            async with asyncio.timeout_at(min(deadline.silence, deadline.end)):
                response = await self._client.post(
                    "/v1/messages", cast_to=httpx2.Response, content=body, stream=True
                )
        except TimeoutError:
            raise CallFailed("timeout", "no reply in time.") from None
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
        assert isinstance(response, httpx2.Response)
        return response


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


def _apply(event: Json, reply: Reply) -> list[str | Json]:
    """Fold one event into the reply. Unknown events and deltas are ignored."""
    kind = event["type"]
    if kind == "content_block_delta":
        delta, block = event["delta"], reply.blocks[event["index"]]
        if delta["type"] == "text_delta":
            block["text"] += delta["text"]
            return [delta["text"]] if delta["text"] else []
        if delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        for name in ("thinking", "signature", "partial_json"):
            if name in delta:
                block[name] = block.get(name, "") + delta[name]
    elif kind == "content_block_start":
        block = event["content_block"]
        reply.blocks.append(block)
        return [block["text"]] if block.get("text") else []
    elif kind == "content_block_stop":
        return list(reply.blocks[event["index"]].get("citations") or [])
    elif kind == "message_start":
        _read_usage(event["message"], reply)
    elif kind == "message_delta":
        reply.stop_reason = event["delta"].get("stop_reason")
        reply.final_output = _read_usage(event, reply).get("output_tokens")
    elif kind == "error":
        if not reply.blocks:
            reply.final_output = reply.counts.get("output_tokens")
        raise CallFailed("upstream_error", f"the stream reported {event['error']['type']}.", 0)
    return []


def _read_usage(holder: Json, reply: Reply) -> dict[str, int]:
    """Returns the counts that this event gave."""
    usage = holder.get("usage") or {}
    counts = {name: n for name, n in usage.items() if isinstance(n, int) and n >= 0}
    reply.counts |= counts
    if usage.get("inference_geo") not in _LIST_PRICE_GEOS:
        reply.is_regional = True
    return counts
