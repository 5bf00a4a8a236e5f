"""What is known of one call to the model: its reply so far, its deadline, and how it failed."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from quoth.limits.arithmetic import Usage
from quoth.settings import Settings

Json = dict[str, Any]

_LIST_PRICE_GEOS = (None, "global", "not_available")
_THINKING = ("thinking", "redacted_thinking")


class CallFailed(Exception):
    """`kind` names the trouble. `retry_after_s` is None if trying again is pointless."""

    def __init__(self, kind: str, detail: str, retry_after_s: float | None = None) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after_s = retry_after_s

    @property
    def blames_request(self) -> bool:
        """Then a visitor may have caused it, and it must not turn the model off for everyone."""
        return self.kind in ("400", "413", "422")


@dataclass(eq=False)
class Reply:
    """What is known of a call so far, however it ends."""

    may_be_billed: bool = False  # It was sent, and is not known to have been turned down.
    blocks: list[Json] = field(default_factory=list)
    stop_reason: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    final_output: int | None = None
    is_regional: bool = False
    has_ended: bool = False
    # The text and citations that have not been passed on yet. A citation follows its block.
    pieces: list[str | Json] = field(default_factory=list)
    has_news: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def has_text(self) -> bool:
        return any(block.get("text", "").strip() for block in self.blocks)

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

    def read(self, event: Json) -> bool:
        """Fold one event in, and return whether it is output. Unknown events are ignored."""
        match event["type"]:
            case "content_block_delta":
                return self._read_delta(event["delta"], self.blocks[event["index"]])
            case "content_block_start":
                block = event["content_block"]
                self.blocks.append(block)
                self._add(block.get("text"))
                # Unless thinking is shown, nothing more comes until it is over.
                return bool(block.get("text")) or block["type"] in _THINKING
            case "content_block_stop":
                for citation in self.blocks[event["index"]].get("citations") or []:
                    self._add(citation)
            case "message_start":
                self._read_usage(event["message"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                self.final_output = self._read_usage(event).get("output_tokens")
            case "message_stop":
                self.has_ended = True
            case "error":
                if not self.blocks:
                    self.final_output = self.counts.get("output_tokens")
                detail = f"the stream reported {event['error']['type']}."
                raise CallFailed("upstream_error", detail, 0)
        return False

    def _read_delta(self, delta: Json, block: Json) -> bool:
        if delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        for name in ("text", "thinking", "signature", "partial_json"):
            if delta.get(name):
                block[name] = block.get(name, "") + delta[name]
                self._add(delta.get("text"))
                return True
        return False

    def _add(self, piece: str | Json | None) -> None:
        if not piece:
            return
        if isinstance(piece, str) and self.pieces and isinstance(self.pieces[-1], str):
            self.pieces[-1] += piece
        else:
            self.pieces.append(piece)
        self.has_news.set()

    def _read_usage(self, holder: Json) -> dict[str, int]:
        """Returns the counts that this event gave."""
        usage = holder.get("usage") or {}
        counts = {name: n for name, n in usage.items() if isinstance(n, int) and n >= 0}
        self.counts |= counts
        if usage.get("inference_geo") not in _LIST_PRICE_GEOS:
            self.is_regional = True
        return counts


@dataclass
class Deadline:
    """Times on the event loop's clock. `silence` moves on as the reply makes progress."""

    silence: float
    end: float
    first_text_s: float
    stall_s: float

    @classmethod
    def start(cls, settings: Settings, *, may_load: bool = False) -> "Deadline":
        """With `may_load`, a model that is not Claude has the whole time for its first text."""
        now, whole_s = asyncio.get_running_loop().time(), settings.answer_timeout_s
        is_patient = may_load and not settings.is_claude
        first_text_s = whole_s if is_patient else settings.first_text_timeout_s
        return cls(now + first_text_s, now + whole_s, first_text_s, settings.stall_timeout_s)

    @property
    def due(self) -> float:
        return min(self.silence, self.end)

    def allow(self, silence_s: float) -> None:
        self.silence = asyncio.get_running_loop().time() + silence_s

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Time spent waiting for a turn to call is not the model's silence."""
        now = asyncio.get_running_loop().time
        started = now()
        yield
        self.silence += now() - started
