"""How a question is read, and what the model would be sent for it."""

import json
from dataclasses import asdict, dataclass

from quoth.answering.assistant import Answer, Assistant
from quoth.answering.citations import Citer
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


@dataclass(frozen=True)
class Explanation:
    read_as: dict[str, str]
    passages: list[Sent]


async def explain(home: Home, question: Question, *, as_json: bool) -> str:
    async with owners_assistant(home, use_model=False) as assistant:
        answer = owners_answer(assistant, question, [])
        if greeting_in(question.question):
            found = Explanation({"Read as": "a greeting, which needs no search and no model"}, [])
        else:
            found = Explanation(await _reading(assistant, answer), _passages(assistant, answer))
    if as_json:
        return json.dumps(asdict(found), indent=2)
    lines = [f"{name + ':':<10}{one_line(value)}" for name, value in found.read_as.items()]
    for number, sent in enumerate(found.passages, 1):
        score = "no score" if sent.score is None else f"score {sent.score:.2f}"
        notes = ", ".join(filter(None, ("pinned" if sent.pinned else "", score)))
        heading = f"[{number}] {one_line(sent.title)} ({notes}, {counted(sent.tokens, 'token')})"
        lines += ["", heading, *(f"    {line}" for line in (sent.url, *sent.text.split("\n")))]
    return "\n".join(lines)


async def _reading(assistant: Assistant, answer: Answer) -> dict[str, str]:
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
    tokens = sum(sent.tokens for sent in _passages(assistant, answer))
    sent = "the whole site" if context.is_whole else counted(len(answer.sent), "passage")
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


def _passages(assistant: Assistant, answer: Answer) -> list[Sent]:
    index, context = assistant.index, answer.context
    scores = index.scores(context.query, context.scope.edition)
    citer, found = Citer(index, index.site.origin), []
    for at in answer.sent:
        page, passage = index.page_of(at), index.passage(at)
        text = "\n".join(passage.sentences[each].text for each in passage.citable)
        sent = Sent(
            url=citer.passage_url(page, passage.anchor),
            title=" > ".join((page.title, *passage.headings)),
            score=round(scores[at], 3) if at in scores else None,
            tokens=len(text.encode()) // BYTES_PER_TOKEN,
            pinned=at in context.pinned,
            text=text,
        )
        found.append(sent)
    return found
