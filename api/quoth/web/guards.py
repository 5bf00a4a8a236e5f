"""What a request must pass before it is a question. Each guard raises Refusal."""

import asyncio
from typing import TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request

from quoth.errors import Refusal
from quoth.origins import Origins
from quoth.web.hosts import host_of

LARGEST_BODY = 256 * 1024
BODY_TIMEOUT_S = 10
FORM = "application/x-www-form-urlencoded"

M = TypeVar("M", bound=BaseModel)


def is_cross_site(request: Request, allowed: Origins) -> bool:
    """Whether a browser sent it for another site's page. Other clients send neither header."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if origin in allowed or site in ("same-origin", "none"):
        return False
    # Browsers leave Sec-Fetch-Site out on plain HTTP.
    return bool(site) or (origin is not None and host_of(origin) != request.headers.get("host"))


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_body(request: Request) -> bytes:
    too_large = Refusal(413, "too_large", f"A request can be at most {LARGEST_BODY // 1024} KiB.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "too_slow", "The request took too long to arrive.") from None
    return bytes(body)


async def read_json(request: Request, model: type[M]) -> M:
    if media_type(request) != "application/json":
        raise Refusal(400, "bad_request", "Send JSON, with Content-Type: application/json.")
    try:
        return model.model_validate_json(await read_body(request))
    except ValidationError as error:
        raise _refusal(error) from None


async def read_form(request: Request) -> dict[str, str]:
    if media_type(request) != FORM:
        raise Refusal(400, "bad_request", f"Send a form, with Content-Type: {FORM}.")
    try:
        text = (await read_body(request)).decode()
        fields = parse_qsl(text, errors="strict", max_num_fields=20)
    except ValueError:
        raise Refusal(400, "bad_request", "The form is not valid UTF-8 form data.") from None
    return {name: value.replace("\r\n", "\n") for name, value in fields}


def from_form(fields: dict[str, str], model: type[M]) -> M:
    try:
        return model.model_validate(fields, strict=False)
    except ValidationError as error:
        raise _refusal(error) from None


def _refusal(error: ValidationError) -> Refusal:
    fault = error.errors(include_input=False)[0]
    message = f"{fault['loc'][0] if fault['loc'] else 'body'}: {fault['msg']}."
    if fault["type"] == "string_too_long":
        return Refusal(413, "too_large", message)
    return Refusal(400, "bad_request", message.replace("Value error, ", ""))
