"""The origins whose pages may ask, some of them given as a wildcard."""

import re
from collections.abc import Iterable
from functools import cache
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")
_WILDCARD = re.compile(r"(?P<label>[a-z0-9-]*\*[a-z0-9-]*)\.(?P<parent>([\w-]+\.)*[a-z][\w-]*)")
# Netlify keeps every name that ends in --SITE for that site. Elsewhere, anyone may take one.
_NETLIFY_PREVIEWS = re.compile(r"[a-z0-9-]*\*[a-z0-9-]*--[a-z0-9][a-z0-9-]*\.netlify\.app")


class Origins:
    """A `*` stands for letters, digits and hyphens, so never for more than one label."""

    def __init__(self, origins: Iterable[str]) -> None:
        listed = list(origins)
        self.named = [origin for origin in listed if "*" not in origin]
        self._wildcards = [origin for origin in listed if "*" in origin]
        self.pattern = "|".join(map(_pattern, self._wildcards)) or None

    def __contains__(self, origin: object) -> bool:
        if origin in self.named:
            return True
        return bool(self.pattern and isinstance(origin, str) and re.fullmatch(self.pattern, origin))

    def has_wildcard_for(self, name: str) -> bool:
        """Whether one covers this host name, whatever the scheme and the port."""
        names = (urlsplit(origin).hostname or "" for origin in self._wildcards)
        return any(re.fullmatch(_pattern(each), name) for each in names)


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name in _LOOPBACK_NAMES or name.endswith(".localhost")


def check_wildcard(origin: str) -> None:
    """Raises ValueError unless all that it matches belongs to one owner."""
    name = urlsplit(origin).hostname or ""
    if not (parts := _WILDCARD.fullmatch(name)):
        raise ValueError(
            f"{origin} may have one *, in the first part of a host name, "
            "as in https://*.preview.example.org"
        )
    if not (_suffixes().is_private(parts["parent"]) or _NETLIFY_PREVIEWS.fullmatch(name)):
        raise ValueError(
            f"{origin} would let in strangers, as anyone can have a name under {parts['parent']}. "
            "Use a domain of your own, or a form such as https://*--blog.netlify.app"
        )


def _pattern(wildcard: str) -> str:
    return re.escape(wildcard).replace(r"\*", "[a-z0-9-]{1,63}")


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
