"""A paced, bounded GET. It follows no redirect, so that its caller can judge each one."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from urllib.request import getproxies, proxy_bypass

import aiohttp
import webencodings
from yarl import URL

from quoth.origins import is_loopback

AGENT = "Quoth"
IN_FLIGHT = 4
PER_SECOND = 4
REQUEST_S = 30
LONGEST_PAUSE_S = 120
RETRY_WAITS_S = (0.25, 1.0, 4.0)  # After an error of the server, or a broken connection.
# After a 429 that names no time. A host may count its requests by the minute.
SLOW_DOWN_WAITS_S = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_MOST_LOST = 8  # Addresses in a row. After that the host is down, and retries only cost time.
_GAPS_AFTER_429_S = (0.1, 2.0)
_RECOVERY = 0.98  # Of the gap between requests, with each good reply.
_LONGEST_HEADER = 2**18
_REDIRECTS = (301, 302, 303, 307, 308)
_GZIP = b"\x1f\x8b"


class Failed(Exception):
    """A request that may well succeed another time. The message says what went wrong."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    charset: str
    robots_tags: list[str]
    body: bytes | None  # None if it is not of the kind that was wanted.

    @property
    def html(self) -> bytes:
        """A header outranks the page's own label, and so does the mark that this puts first."""
        if not (self.body and webencodings.lookup(self.charset)):
            return self.body or b""
        text: str = webencodings.decode(self.body, self.charset)[0]
        return text.encode("utf-8-sig")

    @property
    def location(self) -> str:
        """Where it redirects to, if it does."""
        return self.headers.get("location", "") if self.status in _REDIRECTS else ""


class _Broken(Failed):
    """Worth trying again at once."""


class Client:
    """For one host. Unless it is patient, it tries each request once."""

    def __init__(self, gap_s: float = 0.0, *, is_patient: bool = False) -> None:
        self.least_gap_s = gap_s  # Between one request and the next.
        self._gap_s = 0.0  # What the host has shown that it needs.
        self._quiet_until = self._slowed_at = 0.0
        self._is_patient, self._lost = is_patient, 0
        self._session = aiohttp.ClientSession(
            headers={"User-Agent": f"{AGENT}/{version('quoth')}", "Accept-Encoding": "gzip"},
            timeout=aiohttp.ClientTimeout(total=REQUEST_S),
            cookie_jar=aiohttp.CookieJar(unsafe=True),  # Also from a host that has no name.
            max_field_size=_LONGEST_HEADER,
        )

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self._session.close()

    async def get(
        self, address: str, headers: dict[str, str], wanted: Callable[[str], bool], most_bytes: int
    ) -> Response:
        """`wanted` judges a media type. Raises Failed."""
        retry_waits, slow_down_waits = iter(RETRY_WAITS_S), iter(SLOW_DOWN_WAITS_S)
        while True:
            sent_at = await self._take_turn()
            outcome: Response | _Broken
            try:
                async with self.request("GET", address, headers, is_raw=True) as reply:
                    is_read = reply.status == 200 and wanted(reply.content_type)
                    body = await _read(reply, most_bytes) if is_read else None
                tags = reply.headers.getall("x-robots-tag", [])
                outcome = Response(reply.status, reply.headers, reply.charset or "", tags, body)
            except _Broken as broken:
                outcome = broken
            if isinstance(outcome, _Broken):
                wait_s = next(retry_waits, None)
            elif outcome.status == 429 or outcome.status >= 500:
                wait_s = next(slow_down_waits if outcome.status == 429 else retry_waits, None)
                self._slow_down(outcome, sent_at, wait_s or 0)
            else:
                self._gap_s, self._lost = self._gap_s * _RECOVERY, 0
                return outcome
            if wait_s is None or not self._is_patient or self._lost >= _MOST_LOST:
                self._lost += 1
                if isinstance(outcome, _Broken):
                    raise outcome
                return outcome
            await asyncio.sleep(wait_s)

    @asynccontextmanager
    async def request(
        self, method: str, address: str, headers: dict[str, str], *, is_raw: bool = False
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One attempt, with no pace and no bound on its size. Raises Failed, also in the block."""
        try:
            url = URL(address, encoded=True)
            async with self._session.request(
                method,
                url,
                headers=headers,
                allow_redirects=False,
                auto_decompress=not is_raw,
                proxy=_proxy_for(url),
            ) as reply:
                yield reply
        except TimeoutError:
            raise Failed(f"no whole reply in {REQUEST_S} s") from None
        except (aiohttp.ClientHttpProxyError, aiohttp.ClientProxyConnectionError):
            # Their messages would show the proxy's password.
            raise _Broken("the proxy that the environment names did not connect") from None
        except (aiohttp.ClientSSLError, ValueError) as error:
            raise Failed(str(error)) from None
        except (aiohttp.ClientError, zlib.error) as error:
            raise _Broken(str(error) or type(error).__name__) from None

    async def _take_turn(self) -> float:
        while (wait_s := self._quiet_until - time.monotonic()) > 0:
            if wait_s > max(LONGEST_PAUSE_S, self.least_gap_s):
                raise Failed(f"the host asks to wait {wait_s:.0f} s")
            await asyncio.sleep(wait_s)
        now = time.monotonic()
        self._quiet_until = now + max(self.least_gap_s, self._gap_s)
        return now

    def _slow_down(self, response: Response, sent_at: float, wait_s: float) -> None:
        """Every request waits for a host that says it has too many."""
        now, pause_s = time.monotonic(), _retry_after_s(response)
        if response.status == 429:
            pause_s = pause_s or wait_s
            if sent_at > self._slowed_at:  # Those in flight together are one signal.
                least, most = _GAPS_AFTER_429_S
                self._gap_s = min(max(2 * self._gap_s, 2 * self.least_gap_s, least), most)
                self._slowed_at = now
        if self._is_patient:
            self._quiet_until = max(self._quiet_until, now + pause_s)


def _proxy_for(url: URL) -> str | None:
    """aiohttp's own `trust_env` would also log in with ~/.netrc, and so index private pages."""
    proxy = getproxies().get(url.scheme)
    if not proxy or is_loopback(url.host or "") or proxy_bypass(url.raw_authority):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _retry_after_s(response: Response) -> float:
    value = response.headers.get("retry-after", "")
    try:
        if value.isdecimal():
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


async def _read(reply: aiohttp.ClientResponse, most_bytes: int) -> bytes:
    too_large = Failed(f"larger than {most_bytes // 10**6} MB")
    body = bytearray()
    async for chunk in reply.content.iter_any():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    content = bytes(body)
    for _ in range(2):  # A sitemap may be a gzip file, and be sent compressed too.
        if content.startswith(_GZIP):
            stream = zlib.decompressobj(wbits=31)
            content = stream.decompress(content, most_bytes + 1)
            if len(content) > most_bytes:
                raise too_large
            if not stream.eof:
                raise _Broken("the reply was cut short")
    return content
