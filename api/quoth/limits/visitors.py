"""Who counts as one visitor."""

import hmac
from ipaddress import IPv6Address, ip_address


def visitor_key(address: str, secret: str) -> str:
    """A keyed hash of an IPv4 address or an IPv6 /64. Whatever is no address shares one key."""
    try:
        parsed = ip_address(address)
    except ValueError:
        network = b""
    else:
        if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
            parsed = parsed.ipv4_mapped
        network = parsed.packed[:8]
    return hmac.digest(secret.encode(), b"quoth visitor " + network, "sha256")[:16].hex()
