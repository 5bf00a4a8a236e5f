"""What a request must pass before it is a question. Each guard raises Refusal."""

import asyncio
from ipaddress import ip_address
from typing import TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request

from quoth.errors import Refusal
from quoth.terminal import Warnings

LARGEST_BODY = 256 * 1024
BODY_TIMEOUT_S = 10
FORM = "application/x-www-form-urlencoded"

M = TypeVar("M", bound=BaseModel)


def check_origin(request: Request, allowed: list[str]) -> None:
    """Refuse what a browser sends for another site's page. Other clients send neither header."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if origin in allowed or site in ("same-origin", "none"):
        return
    # Browsers leave Sec-Fetch-Site out on plain HTTP.
    if not site and (origin is None or origin.partition("://")[2] == request.headers.get("host")):
        return
    raise Refusal(403, "cross_site", "This assistant only answers on its own site.")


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


class ProxyWatch:
    """Tells the owner when every visitor seems to be the same proxy, and so shares its limits."""

    _TELLING_RUN = 5

    def __init__(self, warnings: Warnings) -> None:
        self._warnings = warnings
        self._address = ""
        self._run = 0

    def see(self, request: Request, address: str) -> None:
        forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
        if forwarded:
            suspect = address not in forwarded
            remedy = "Add the proxy's address to trusted_proxies."
        else:
            host = request.headers.get("host", "").rpartition(":")[0]
            suspect = _is_loopback(address) and host != "localhost" and not _is_loopback(host)
            remedy = "Have the proxy set X-Forwarded-For."
        self._run = (self._run * (address == self._address) + 1) * suspect
        self._address = address
        if self._run >= self._TELLING_RUN:
            self._warnings.warn(
                "proxy",
                "Questions seem to arrive through an untrusted proxy, so all visitors share one "
                f"set of limits. {remedy}",
            )


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address.strip("[]")).is_loopback
    except ValueError:
        return False
