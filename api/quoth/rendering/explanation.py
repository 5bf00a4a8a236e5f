"""How a question is read, and what the model would be sent for it."""

import json
import textwrap
from dataclasses import asdict, dataclass

import msgspec

from quoth.answering.assistant import Answer, Assistant
from quoth.answering.claude.prompt import Prompt
from quoth.answering.claude.reply import Json
from quoth.answering.greetings import greeting_in
from quoth.answering.owner import owners_answer, owners_assistant
from quoth.answering.question import Question
from quoth.answering.quotes.choice import choose
from quoth.home import Home
from quoth.indexing.query import Term
from quoth.indexing.search import BYTES_PER_TOKEN
from quoth.terminal import counted, one_line


@dataclass(frozen=True)
class Sent:
    url: str
    title: str
    score: float | None  # None for one that search did not find.
    tokens: int
    pinned: bool
    text: str


async def explain(home: Home, question: Question, *, as_json: bool) -> str:
    read_as = {"Read as": "a greeting, which needs no search and no model"}
    passages: list[Sent] = []
    request: Json | None = None  # The body of the first call.
    async with owners_assistant(home, use_model=False) as assistant:
        if not greeting_in(question.question):
            answer = owners_answer(assistant, question, [])
            prompt = answer.prompt()
            passages, request = _passages(prompt, answer), json.loads(prompt.encode())
            read_as = await _reading(assistant, answer, passages)
    if as_json:
        found = {"read_as": read_as, "passages": list(map(asdict, passages)), "request": request}
        return json.dumps(found, indent=2)
    lines = [f"{name + ':':<10}{one_line(value)}" for name, value in read_as.items()]
    return "\n".join(lines + (_request(request, passages) if request else []))


def _request(request: Json, passages: list[Sent]) -> list[str]:
    """In the request's own order. What is indented is sent as it stands."""
    tools = ", ".join(tool["name"] for tool in request.get("tools", ())) or "none"
    lines = [f"{'Model:':<10}{request['model']}", f"{'Tools:':<10}{tools}"]
    lines += ["", "System prompt", _indented(request["system"])]
    results = enumerate(passages, 1)
    for block in request["messages"][0]["content"]:
        if block["type"] == "text":
            lines += ["", "Text", _indented(block["text"])]
        else:
            number, sent = next(results)
            lines += ["", _heading(number, sent), _indented(f"{sent.url}\n{sent.text}")]
    # A model that takes no search results had them in the first text.
    unlisted = [_heading(number, sent) for number, sent in results]
    return [*lines, "", *unlisted] if unlisted else lines


def _heading(number: int, sent: Sent) -> str:
    score = "no score" if sent.score is None else f"score {sent.score:.2f}"
    notes = ", ".join(filter(None, ("pinned" if sent.pinned else "", score)))
    return f"[{number}] {one_line(sent.title)} ({notes}, {counted(sent.tokens, 'token')})"


def _indented(text: str) -> str:
    return textwrap.indent(text.rstrip(), "    ")


async def _reading(assistant: Assistant, answer: Answer, passages: list[Sent]) -> dict[str, str]:
    index, context = assistant.index, answer.context
    query, edition = context.query, context.scope.edition
    best = next(iter(context.ranked), None)
    if index.nearness(query, context.ranked[:1], 1):
        means = "words and meaning"
    else:
        means = "words, and meaning for a quote" if index.embedder_for(query, best) else "words"
    versions = ", ".join(dict(edition.versions).values()) if edition else ""
    scope = [
        f"version {versions}" if versions else "the whole site",
        f"language {edition.language}" if edition and edition.language else "",
        f"asked from {context.page.title}" if context.page else "",
        "about that page" if context.page and context.scope.is_about_page else "",
    ]
    tokens = sum(sent.tokens for sent in passages)
    sent = "the whole site" if context.is_whole else counted(len(passages), "section")
    quotes = await choose(index, context)
    first = quotes.excerpts[0].text[:200] if quotes.excerpts else ""
    return {
        "Words": ", ".join(map(_described, query.terms)) or "none",
        "Goes by": means,
        "Scope": ", ".join(filter(None, scope)),
        "Quote": f"{'sure' if quotes.is_sure else 'unsure'}: {first}" if first else "none",
        "Sent": f"{sent}, {tokens:,} of {assistant.settings.context_tokens:,} tokens",
    }


def _described(term: Term) -> str:
    if not term.forms:
        return f"{term.word} (not on the site)"
    forms = " ".join(sorted(term.forms))
    return f"{term.word or forms} ({forms}, weight {term.mass:.1f})"


def _passages(prompt: Prompt, answer: Answer) -> list[Sent]:
    index, context = prompt.index, answer.context
    scores = index.scores(context.query, context.scope.edition)
    found = []
    for extract in prompt.extracts():
        result = extract.as_result(index, prompt.citer)
        scored = [round(scores[at], 3) for at in extract.passage_ids if at in scores]
        sent = Sent(
            url=result["source"],
            title=result["title"],
            score=max(scored, default=None),
            tokens=len(msgspec.json.encode(result)) // BYTES_PER_TOKEN,
            pinned=extract.passage_ids[0] in context.pinned,
            text="\n".join(block["text"] for block in result["content"]),
        )
        found.append(sent)
    return found
