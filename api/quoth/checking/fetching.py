"""Reading a server's or a site's pages, without ever leaving the origin that was asked."""

from dataclasses import dataclass
from urllib.parse import urljoin

from yarl import URL

from quoth.hosted.client import Client, Failed, Response
from quoth.hosted.markup import Markup, scan
from quoth.reading.reader import LARGEST_PAGE_MB
from quoth.settings import origin_of

_MOST_REDIRECTS = 5


class Elsewhere(Failed):
    """A redirect to another origin."""


@dataclass(frozen=True)
class Fetched:
    url: str  # After redirects.
    reply: Response
    markup: Markup

    @property
    def button(self) -> str:
        """The address of the Ask routes that the page's button calls, or ""."""
        if not self.markup.chat.endswith("chat.js"):
            return ""
        try:
            address = urljoin(urljoin(self.url, self.markup.base), self.markup.chat)
            return origin_of(address) + URL(address).raw_path.removesuffix("chat.js")
        except ValueError:
            return ""


async def fetch(client: Client, url: str) -> Fetched:
    """The page that a browser would end at. Raises Failed."""
    for _ in range(_MOST_REDIRECTS):
        reply = await client.get(url, {}, lambda kind: True, LARGEST_PAGE_MB * 10**6)
        is_html = "html" in reply.headers.get("content-type", "")
        page = Fetched(url, reply, scan(reply.html if is_html else b""))
        onward = reply.location or ("" if page.button else page.markup.onward)
        if not onward:
            return page
        try:
            url = str(URL(url).join(URL(onward)))
            if origin_of(url) != origin_of(page.url):
                raise Elsewhere(f"it redirects to {url}")
        except ValueError:
            raise Failed("it redirects to something that is no address") from None
    raise Failed("it redirects too often")
