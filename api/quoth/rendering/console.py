"""An answer in the terminal."""

import json
import re
from contextlib import aclosing
from dataclasses import asdict

import click

from quoth.answering.events import Citation, Done, Error, Event, Sources, Status, Text
from quoth.answering.owner import owners_answer, owners_assistant
from quoth.answering.question import Question
from quoth.errors import QuothError
from quoth.home import Home
from quoth.labels import labels_for
from quoth.terminal import inert, one_line

# Code, or a backslash that only keeps a quote's punctuation from being read as Markdown.
_ESCAPE = re.compile(r"(?s)((?<!\\)(`+).*?\2)|\\([!-/:-@\[-`{-~])")


async def ask(home: Home, question: Question, *, as_json: bool) -> None:
    seen: list[Event] = []
    async with owners_assistant(home) as assistant:
        answer = owners_answer(assistant, question, [])
        quoting = False
        async with aclosing(answer.events()) as events:
            async for event in events:
                seen.append(event)
                quoting = quoting or event == Status("quoting")
                if not as_json:
                    click.echo(inert(_inline(event, quoting)), nl=False)
    citations = list({each.n: each for each in seen if isinstance(each, Citation)}.values())
    last = seen[-1]
    if as_json:
        click.echo(json.dumps(_summary(seen, citations), indent=2))
    else:
        click.echo("\n".join(["", *_footer(last, citations)]))
    if isinstance(last, Error):
        raise QuothError(last.message)


def _inline(event: Event, quoting: bool) -> str:
    if isinstance(event, Text):
        return (
            _ESCAPE.sub(lambda match: match[1] or match[3], event.text) if quoting else event.text
        )
    if isinstance(event, Citation):
        return f"\n> [{event.n}]" if quoting else f"[{event.n}]"
    return ""


def _footer(last: Event, citations: list[Citation]) -> list[str]:
    labels = labels_for("en")
    notes = [labels[n] for n in last.labels if n != "contact"] if isinstance(last, Done) else []
    sources = [_source(citation) for citation in citations]
    return ["", *notes, *sources] if notes or sources else []


def _source(citation: Citation) -> str:
    date = f" · {citation.date}" if citation.date else ""
    return f"[{citation.n}] {one_line(citation.title)}{date}\n    {citation.url}"


def _summary(events: list[Event], citations: list[Citation]) -> dict[str, object]:
    sources = [event for event in events if isinstance(event, Sources)]
    return {
        "text": "".join(event.text for event in events if isinstance(event, Text)),
        "sources": asdict(sources[-1])["sources"] if sources else [],
        "citations": [asdict(citation) for citation in citations],
    } | asdict(events[-1])
