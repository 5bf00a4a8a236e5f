"""The routes under /ask/."""

import asyncio
from importlib import import_module
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from msgspec import json
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import Message, Receive, Scope, Send

from quoth.answering.question import LONGEST_LANG, LONGEST_QUESTION, Question
from quoth.answering.starters import starters_for
from quoth.answering.suggestions import suggest
from quoth.ask_frame import STYLESHEET
from quoth.errors import Refusal, StoreDown
from quoth.labels import labels_for
from quoth.limits.arithmetic import Rate
from quoth.limits.limiter import visitor_rate
from quoth.limits.visitors import Visitor
from quoth.rendering.sse import HEARTBEAT, event_stream
from quoth.web import guards
from quoth.web.bundle import compressed_response, scripts
from quoth.web.health import health_of, is_quoting
from quoth.web.hosts import host_of
from quoth.web.page import AskPage
from quoth.web.self_report import self_report
from quoth.web.served import Served
from quoth.web.streaming import AnswerResponse

# An agent needs several requests for what a visitor does in one.
_MCP_RATE_TIMES = 3
# Each pause in typing is a search, and a whole office may share one address.
_SEARCH_RATE = Rate(burst=300, per_second=20)
_CHECK_RATE = Rate(burst=20, per_second=0.2)
_PAGE_HEADERS = {
    # With no-store, a browser has no answer to show when a visitor comes Back from a citation.
    "Cache-Control": "private, no-cache, no-transform",
    "Content-Security-Policy": "frame-ancestors 'self'; object-src 'none'; base-uri 'none'",
}
# Labels that the panel has no use for.
_SERVER_LABELS = frozenset(
    {"ask", "source", "nothing", "expired", "helpful", "summarise", "about", "earlier", "offline"}
    | {"to_claude", "to_model", "to_site", "kept", "not_kept", "hello", "welcome"}
    | {"may_claude", "may_model", "not_found", "unanswered", "placeholder", "follow_up"}
    | {"answers_kept"}
)

router = APIRouter()


class Feedback(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    id: str = Field(pattern=r"^[A-Za-z0-9_-]{16,64}$")
    helpful: bool
    note: str | None = Field(None, max_length=1000)


def _takes(model: type[BaseModel], *media_types: str) -> dict[str, Any]:
    """The guards read bodies themselves, so the schema is declared apart."""
    content = {name: {"schema": model.model_json_schema()} for name in media_types}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/stream", openapi_extra=_takes(Question, "application/json"))
async def stream(request: Request) -> Response:
    served = _guarded(request)
    question = await guards.read_json(request, Question)
    answer = await served.assistant.accept(question, _asker(request), _link_origin(request))
    chunks = event_stream(answer.events(), labels_for(question.lang or served.site.lang))
    return AnswerResponse(chunks, "text/event-stream", served.settings.answer_timeout_s, HEARTBEAT)


@router.head("/", include_in_schema=False)
@router.get("/")
async def form(request: Request, q: str = "", page: str = "", lang: str = "") -> Response:
    page = page or _referrer(request)._replace(scheme="", netloc="").geturl()
    known = page if page and _served(request).index.page_at(page) else ""
    ask_page = await _page(request, {"page": known, "lang": _cut_lang(lang)})
    return HTMLResponse(ask_page.form(q[:LONGEST_QUESTION]), headers=_PAGE_HEADERS)


@router.post("/", openapi_extra=_takes(Question, guards.FORM))
async def form_answer(request: Request) -> Response:
    served, fields = _served(request), {}
    try:
        _guarded(request)
        fields = await guards.read_form(request)
        # The form of a static host's Ask page cannot carry what its address says.
        address = dict(parse_qsl(_referrer(request).query))
        fields.setdefault("lang", _cut_lang(address.get("lang", "")))
        if (page := address.get("page")) and served.index.page_at(page):
            fields.setdefault("page", page)
        if "stopped" in fields:
            return HTMLResponse((await _page(request, fields)).form(), headers=_PAGE_HEADERS)
        question = guards.from_form(fields, Question)
        answer = await served.assistant.accept(question, _asker(request), _link_origin(request))
    except Refusal as refusal:
        return await _refused_form(request, fields, refusal)
    chunks = (await _page(request, fields)).stream(answer.events(), question.question)
    response = AnswerResponse(chunks, "text/html", served.settings.answer_timeout_s)
    response.headers.update(_PAGE_HEADERS)
    return response


@router.post("/feedback", openapi_extra=_takes(Feedback, "application/json", guards.FORM))
async def feedback(request: Request) -> Response:
    _guarded(request)
    if guards.media_type(request) != guards.FORM:
        await _vote(request, await guards.read_json(request, Feedback))
        return JSONResponse({"ok": True})
    fields = await guards.read_form(request)
    try:
        await _vote(request, guards.from_form(fields, Feedback))
    except Refusal as refusal:
        return await _refused_form(request, fields, refusal)
    return HTMLResponse((await _page(request, fields)).thanks(), headers=_PAGE_HEADERS)


@router.head("/{name}.js", include_in_schema=False)
@router.get("/{name}.js")
async def script(request: Request, name: str) -> Response:
    if name not in scripts():
        raise Refusal(404, "not_found", "Not Found")
    return compressed_response(request, scripts()[name], "text/javascript")


@router.get("/search")
async def search(request: Request, q: str = "", page: str = "") -> Response:
    """The sections that best match what has been typed so far."""
    served = _guarded(request)
    if len(q) > LONGEST_QUESTION:
        raise Refusal(413, "too_large", f"q can be at most {LONGEST_QUESTION} characters.")
    await _admit(request, "search", _SEARCH_RATE)
    results = suggest(served.index, q, page or None, _link_origin(request)) if q.strip() else []
    body = json.encode({"results": results})
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})


@router.get("/panel")
async def panel(request: Request, page: str = "", lang: str = "") -> Response:
    """What the chat needs for one page, in one language."""
    served = _served(request)
    found = served.index.page_at(page) if page else None
    lang = lang or (found and found.lang) or served.site.lang
    labels = labels_for(lang)
    setup = {
        "labels": {name: text for name, text in labels.items() if name not in _SERVER_LABELS},
        "starters": starters_for(served.index, found, served.settings.starters, lang),
        "notice": served.notice(labels, was_quotes=await is_quoting(served, _asker(request))),
        "contact": served.contact,
        "feedback": served.settings.question_log,
    }
    return compressed_response(request, json.encode(setup), "application/json")


@router.get(f"/{STYLESHEET}")
async def page_styles(request: Request) -> Response:
    return compressed_response(request, _served(request).stylesheet, "text/css")


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health(request: Request) -> Response:
    served = _served(request)
    # It also answers at the host's root, and this tells `quoth check` where the other routes are.
    headers = {
        "Cache-Control": "no-store",
        "Content-Location": quote(f"{served.ask_root}/health", "/%"),
    }
    return JSONResponse(await health_of(served), headers=headers)


@router.post("/check", include_in_schema=False)
async def check(request: Request) -> Response:
    """For `quoth check`. It is sent as an answer is, so that a proxy treats it as one."""
    served = _guarded(request)
    await _admit(request, "check", _CHECK_RATE)
    chunks = self_report(request, served)
    return AnswerResponse(chunks, "text/event-stream", served.settings.answer_timeout_s)


class McpEndpoint:
    """Hands the SDK a request only once it has passed the same guards as a question."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        served = _guarded(request)
        if not served.settings.mcp:
            raise Refusal(404, "not_found", "This site has turned MCP off.")
        pending: list[Message] = [{"type": "http.request", "body": await guards.read_body(request)}]
        await _admit(request, "mcp", visitor_rate(served.settings, _MCP_RATE_TIMES))
        await served.assistant.follow_pins()

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        # Most servers never need the SDK, and its import is slow enough to stall other answers.
        mcp = await asyncio.to_thread(import_module, "quoth.web.mcp")
        await mcp.handle(scope, replay, send)


async def stray_page(request: Request) -> Response:
    """For a browser at an address under /ask/ that shows nothing."""
    lang = _cut_lang(request.query_params.get("lang", ""))
    if request.scope["path"] == f"{request.scope['root_path']}/feedback":
        # A vote leaves this in the address bar.
        return RedirectResponse(f"./?{request.url.query}".removesuffix("?"), 303)
    return HTMLResponse((await _page(request, {"lang": lang})).not_found(), 404, _PAGE_HEADERS)


def refusal_headers(refusal: Refusal) -> dict[str, str]:
    if refusal.retry_after_s:
        return {"Retry-After": str(refusal.retry_after_s)}
    return {"Connection": "close"} if refusal.status == 408 else {}


def _served(request: Request) -> Served:
    served: Served = request.scope["quoth"]
    return served


def _guarded(request: Request) -> Served:
    served = _served(request)
    if guards.is_cross_site(request, served.origins):
        raise Refusal(403, "cross_site", "This assistant only answers on its own site.")
    return served


def _referrer(request: Request) -> SplitResult:
    try:
        return urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return urlsplit("")


def _cut_lang(lang: str) -> str:
    """A tag from an address goes into the form, whose question a long one would get refused."""
    return lang[:LONGEST_LANG]


def _asker(request: Request) -> Visitor:
    return _served(request).services.asker(request.client.host if request.client else "")


async def _admit(request: Request, bucket: str, rate: Rate) -> None:
    await _served(request).services.limiter.admit(f"{bucket}:{_asker(request).key}", rate)


def _link_origin(request: Request) -> str:
    origin = request.headers.get("origin", "")
    is_own = host_of(origin) == request.headers.get("host")
    return _served(request).link_origin(None if is_own else origin)


async def _page(request: Request, fields: dict[str, str]) -> AskPage:
    served = _served(request)
    quoting = await is_quoting(served, _asker(request))
    return AskPage(served, fields, _link_origin(request), is_quoting=quoting)


async def _refused_form(request: Request, fields: dict[str, str], refusal: Refusal) -> Response:
    html = (await _page(request, fields)).refused(refusal, fields.get("question", ""))
    return HTMLResponse(html, refusal.status, _PAGE_HEADERS | refusal_headers(refusal))


async def _vote(request: Request, vote: Feedback) -> None:
    served = _served(request)
    settings, services = served.settings, served.services
    if not settings.question_log:
        raise Refusal(404, "not_found", "This site does not collect feedback.")
    visitor, note = _asker(request).key, vote.note or ""
    await _admit(request, "feedback", visitor_rate(settings))
    try:
        known = await services.log.vote(vote.id, vote.helpful, note, settings.log_days, visitor)
    except StoreDown:
        raise Refusal(503, "unavailable", "Feedback cannot be saved just now.", 5) from None
    if not known:
        raise Refusal(404, "unknown_answer", "There is no such answer.")
