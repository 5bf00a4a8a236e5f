"""Which addresses belong to a hosted site, and the file that each would be in a folder."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urljoin, urlsplit

from quoth.errors import QuothError
from quoth.pages.urls import is_html, is_pdf
from quoth.settings import origin_of

_LONGEST_PATH = 2000
_SCRIPT_SUFFIXES = (".php", ".asp", ".aspx", ".jsp")
# A server may take any of these for a way out of the folder.
_ESCAPES = re.compile(r"(?:^|/)\.\.?(?:[/;]|$)|[\\\x00-\x1f]")


@dataclass(frozen=True)
class Bounds:
    origin: str
    base_path: str  # Percent-encoded, with a slash at each end.
    given_path: str  # It may be that of an inner page.

    @classmethod
    def of(cls, address: str) -> "Bounds":
        """A page's address stands for its folder. Raises QuothError."""
        try:
            parts, origin = urlsplit(address), origin_of(address).lower()
            _ = parts.port
        except ValueError:
            origin = ""
        if not origin or "@" in origin:
            raise QuothError(
                "Give the site's address like https://example.org/docs/, with no login."
            )
        is_page = is_html(parts.path) or parts.path.lower().endswith(_SCRIPT_SUFFIXES)
        path = parts.path.rpartition("/")[0] if is_page else parts.path
        return cls(origin, _spelt(path.rstrip("/") + "/"), _spelt(parts.path or "/"))

    @property
    def site_url(self) -> str:
        return self.origin + self.base_path.rstrip("/")

    def on_origin(self, href: str, here: str = "/") -> str | None:
        """The path and query that a link leads to, if it stays on the site's origin."""
        address = resolved(href, self.origin + here)
        return path_of(address) if origin_of(address) == self.origin else None

    def on_site(self, href: str, here: str) -> str | None:
        """As `on_origin`, but a link may have the other scheme, or differ by `www.`."""
        address = resolved(href, self.origin + here)
        return path_of(address) if _name(origin_of(address)) == _name(self.origin) else None

    def holds(self, path: str) -> bool:
        """Some hosts redirect every folder, the site's own too, to its name with no slash."""
        return f"{without_query(path)}/".startswith(self.base_path)

    def url(self, path: str) -> str:
        """Relative to the site's root."""
        bare, mark, query = path.partition("?")
        return bare[len(self.base_path) :] + mark + query

    def file(self, path: str) -> str:
        bare, _, query = self.url(path).partition("?")
        name = unquote(bare)
        if not name or name.endswith("/"):
            name += "index.html"
        name = name if is_html(name) or is_pdf(name) else f"{name}.html"
        return f"{name}@{quote(query, safe='=&%')}.html" if query else name


def resolved(href: str, base: str) -> str:
    """The address that a link leads to, or nothing if there can be none such."""
    try:
        address = urljoin(base, href.strip())
        origin_of(address)
    except ValueError:
        return ""
    return address


def path_of(address: str) -> str | None:
    """The path and query of a resolved address on any host, unless they are unsafe to ask for."""
    parts = urlsplit(address)
    path = _spelt(parts.path or "/")
    query = "&".join(part for part in parts.query.split("&") if not part.startswith("utm_"))
    if not path.startswith("/") or _ESCAPES.search(unquote(path)):
        return None
    path += f"?{_spelt(query)}" if query else ""
    return path if len(path) <= _LONGEST_PATH else None


def without_query(path: str) -> str:
    return path.partition("?")[0]


def _name(origin: str) -> str:
    scheme, _, host = origin.partition("://")
    return host.removeprefix("www.") if scheme in ("http", "https") else ""


def _spelt(path: str) -> str:
    return quote(path, safe="%/~+,;=@!$&:'()*")
