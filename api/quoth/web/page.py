"""The no-script page: a form, and the answer as HTML that paints while it arrives."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import lru_cache
from html import escape, unescape
from typing import Any
from urllib.parse import urljoin

from markupsafe import Markup

from quoth.answering.assistant import Answer
from quoth.answering.events import Citation, Done, Error, Sources, Status, Text
from quoth.answering.starters import starters_for
from quoth.ask_frame import SLOT, plain_frame, templates
from quoth.errors import Refusal
from quoth.labels import labels_for
from quoth.rendering.append_only import AppendOnly
from quoth.rendering.incremental import Incremental
from quoth.rendering.to_html import Renderer
from quoth.web.served import Served

_LINK = re.compile(r'(<a [^>]*?href=")([^"#][^"]*)')


class AskPage:
    """`fields` are the form's, and travel on from one answer to the next."""

    def __init__(self, served: Served, fields: dict[str, str], origin: str) -> None:
        site = served.site
        self._served = served
        self._labels = labels_for(fields.get("lang") or site.lang)
        self._fields = {name: fields.get(name, "") for name in ("history", "page", "lang")}
        self._parts: Any = templates("quoth.web").get_template("ask.html").module
        self._contact = served.contact and urljoin(origin, served.contact)
        frame = site.frame or plain_frame(site.name, self._labels["lang"], site.ask_path)
        if origin:
            frame = _with_absolute_links(frame, f"{origin}{served.ask_root}/")
        self._head, _, self._tail = frame.partition(SLOT)

    def form(self, question: str = "") -> str:
        served, address = self._served, self._fields["page"]
        page = served.index.page_at(address) if address else None
        starters = starters_for(
            served.index, page, served.settings.starters, self._fields["lang"] or served.site.lang
        )
        return self._opening() + self._closing(question, starters)

    def refused(self, refusal: Refusal, question: str) -> str:
        labels = self._labels
        if refusal.code.startswith("history_"):
            message = labels["expired"]
        elif refusal.status == 429:
            message = labels["wait"].format(n=refusal.retry_after_s)
        else:
            message = labels["too_long"] if refusal.status == 413 and question else str(refusal)
        # A refusal may have cost the visitor nothing, so it must not cost us much.
        return self._opening(recap=False) + self._flag(message) + self._closing(question)

    def thanks(self) -> str:
        return self._opening() + self._flag(self._labels["thanks"]) + self._closing()

    async def stream(self, answer: Answer, question: str) -> AsyncGenerator[bytes]:
        labels, parts = self._labels, self._parts
        renderer = Renderer(answer.link, labels["source"], hover_titles=True)
        drawing, appender = Incremental(renderer), AppendOnly()
        yield (self._opening() + str(parts.asked(question))).encode()
        async with aclosing(answer.events()) as events:
            async for event in events:
                if isinstance(event, Text):
                    html = appender.update(drawing.write(event.text))
                elif isinstance(event, Citation):
                    html = appender.update(drawing.cite(event))
                else:
                    html = appender.update(drawing.finish(), final=True)
                    html += self._aside(event, list(renderer.citations.values()), question)
                if html:
                    yield html.encode()

    def _aside(
        self, event: Sources | Status | Done | Error, citations: list[Citation], question: str
    ) -> str:
        labels, parts = self._labels, self._parts
        if isinstance(event, Sources):
            return str(parts.reading(labels, event.sources)) if event.sources else ""
        if isinstance(event, Status):
            searching = event.state == "searching"
            return str(parts.aside(f"{labels['searching']}: {event.query}")) if searching else ""
        if isinstance(event, Error):
            if event.code == "refused":
                return str(parts.withdrawn()) + self._flag(labels["refused"]) + self._closing()
            return self._flag(labels["failed"]) + self._closing(question)

        html = "".join(map(self._label, event.labels))
        if citations:
            html += str(parts.cited(labels, citations, event.mode == "claude"))
        self._fields["history"] = event.history
        if self._served.settings.question_log:
            html += str(parts.feedback(labels, self._fields | {"id": event.id}))
        return html + self._closing()

    def _opening(self, *, recap: bool = True) -> str:
        try:
            turns = self._served.services.history.unseal(self._fields["history"])
        except Refusal:
            turns, self._fields["history"] = [], ""
        earlier = [
            (turn.question, Markup("".join(html for _, html in Renderer().blocks(turn.answer))))
            for turn in turns
            if recap
        ]
        return self._head + str(self._parts.opening(self._labels, earlier))

    def _label(self, name: str) -> str:
        if name == "contact":
            return self._flag("", self._contact)
        text = self._labels[name]
        return str(self._parts.aside(text)) if name == "quotes" else self._flag(text)

    def _flag(self, message: str, contact: str = "") -> str:
        return str(self._parts.flag(self._labels, message, contact)) if message or contact else ""

    def _closing(self, question: str = "", starters: list[str] | None = None) -> str:
        notice = self._served.notice(self._labels)
        form = self._parts.closing(self._labels, self._fields, question, notice, starters or [])
        return str(form) + self._tail


# A theme's menu can have thousands of links, and fetching the form is not rate limited.
@lru_cache(maxsize=8)
def _with_absolute_links(frame: str, here: str) -> str:
    return _LINK.sub(lambda link: link[1] + escape(urljoin(here, unescape(link[2]))), frame)
