"""The names that a request may reach the server under, and which of them are the site's own."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from quoth.origins import Origins, is_loopback
from quoth.settings import Settings, origin_of

UNKNOWN_HOST = (
    "This server shows a local build, which may hold drafts, so it answers only to localhost, IP "
    "addresses and the addresses in site_url, api_url and allowed_origins. To use another name, "
    "add its address to allowed_origins and start the server again, or serve a release."
)


class Hosts:
    """`site_origin` is the one that the site was built for, or "". A `host` is a Host header."""

    def __init__(self, settings: Settings, site_origin: str) -> None:
        site = [origin for origin in (site_origin, origin_of(settings.site_url or "")) if origin]
        api = origin_of(settings.api_url or "")
        self._allowed = Origins(settings.origins)
        self._names = {name_in(host_of(origin)) for origin in (*site, api, *self._allowed.named)}
        # With no address of its own, the site is wherever its pages are allowed to ask from.
        own = {host_of(origin) for origin in site or self._allowed.named}
        self._api_is_apart = bool(api and own) and host_of(api) not in own
        self._api_host = host_of(api)
        self._site_names = {name_in(each) for each in own}

    def is_known(self, host: str) -> bool:
        """Whether no stranger can have pointed this name here, as DNS rebinding does."""
        if not host:
            return True  # Every browser sends one.
        name = name_in(host)
        is_named = name in self._names or self._allowed.has_wildcard_for(name)
        return bool(name) and (is_loopback(name) or _is_address(name) or is_named)

    def is_copy(self, host: str) -> bool:
        """Whether pages served under this host duplicate a site that lives at another."""
        if not self._api_is_apart:
            return False
        # One server may stand behind both names, and a proxy may hide which was asked for.
        return host.lower() == self._api_host or name_in(host) not in self._site_names


def host_of(origin: str) -> str:
    """The Host header that a browser sends to an origin."""
    return origin.partition("://")[2]


def name_in(host: str) -> str:
    """A Host header less its port, brackets and final dot, or "" if it is malformed."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    if parts.netloc != host or "@" in host:
        return ""
    return (parts.hostname or "").removesuffix(".")


def is_nearby(address: str) -> bool:
    """Whether an address is this machine's or on a private network."""
    return _is_address(address) and ip_address(address).is_private


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
