"""An answer as Server-Sent Events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import orjson

from quoth.answering.assistant import Answer
from quoth.answering.events import Citation, Done, Error, Event, Text
from quoth.answering.receipts import Fields, Receipt
from quoth.rendering.incremental import Append, Incremental, Redraw
from quoth.rendering.to_html import CARET, Renderer

# A comment, which clients skip.
HEARTBEAT = b": waiting\n\n"


async def event_stream(answer: Answer, labels: dict[str, str]) -> AsyncGenerator[bytes]:
    drawing = Incremental(Renderer(answer.link, labels["source"]))
    receipt: Receipt | None = None
    is_withdrawn = False
    async with aclosing(answer.events()) as events:
        async for event in events:
            if answer.is_refused and not is_withdrawn:
                is_withdrawn, receipt = True, answer.receipt()
                yield _resume(receipt.opening)
            if isinstance(event, Text):
                # After its text, so that no cut leaves a client with proof of more than it has.
                proof = receipt.add(event.text) if receipt else None
                yield _frame(event) + _html(drawing.write(event.text)) + _resume(proof)
            elif isinstance(event, Citation):
                yield _frame(event) + _html(drawing.cite(event))
            elif isinstance(event, Done | Error):
                yield _html(drawing.finish()) + _frame(event)
            elif receipt is None:
                receipt = answer.receipt()
                yield _frame(event) + _resume(receipt.opening)
            else:
                yield _frame(event)


def _resume(fields: Fields | None) -> bytes:
    return encode_event(b"resume", fields) if fields else b""


def _frame(event: Event) -> bytes:
    return encode_event(type(event).__name__.lower().encode(), event)


def _html(update: Append | Redraw | None) -> bytes:
    if isinstance(update, Redraw):
        update = Redraw(update.at, [html.replace(CARET, "<i></i>") for html in update.blocks])
    return encode_event(b"html", update) if update else b""


def encode_event(name: bytes, data: object) -> bytes:
    json = orjson.dumps(data)
    if not json.isascii():
        # Many clients split lines the way Python does, at these characters too.
        for separator in ("\u2028", "\u2029", "\x85"):
            json = json.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return b"event: %b\ndata: %b\n\n" % (name, json)
