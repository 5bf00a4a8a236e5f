"""The ways to reach a site's owner, which are mostly outside a page's content."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from quoth.reading.bylines import is_withheld, lineage
from quoth.reading.tree import Tree, select

_MOST_CONTACTS = 8
_LONGEST_CONTACT = 200
_LINKS = """
    a[href^='mailto:' i], a[href^='tel:' i], a[rel~=me][href^=http], [class*=social] a[href^=http],
    [class*=contact] a[href^=http]"""
_FOOTERS = "footer, [role=contentinfo], #footer, .footer, address"
_EMAIL = re.compile(r"(?<![\w.+@-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,24}\b")
_PHONE = re.compile(r"\+?[\d(][\d ().-]{5,24}")
_PROFILE = re.compile(r"https?://[^\s?<>\"]+")
_NOT_THE_OWNERS = re.compile(r"(?i)comment|share|sharing")


def read_contacts(tree: Tree) -> list[str]:
    """Addresses that start with mailto: or tel:, and then those of profiles elsewhere."""
    direct, profiles = [], []
    for link in filter(_is_owners, select(tree, _LINKS)):
        href = (link.attrs.get("href") or "").strip()
        scheme, _, rest = href.partition(":")
        address = unquote(rest.partition("?")[0])
        if scheme.lower() == "mailto" and _EMAIL.fullmatch(address):
            direct.append(f"mailto:{address}")
        elif scheme.lower() == "tel" and _PHONE.fullmatch(address):
            direct.append(f"tel:{address.replace(' ', '-')}")
        elif _PROFILE.fullmatch(href) and not href.endswith((".xml", ".rss", ".atom")):
            profiles.append(href)
    for footer in select(tree, _FOOTERS):
        if "@" not in footer.text():
            continue
        for node in footer.traverse(include_text=True):
            if node.tag == "-text" and node.parent is not None and _is_owners(node.parent):
                direct += [f"mailto:{email}" for email in _EMAIL.findall(node.text() or "")]
    contacts = (each for each in dict.fromkeys(direct + profiles) if len(each) <= _LONGEST_CONTACT)
    return list(contacts)[:_MOST_CONTACTS]


def _is_owners(node: LexborNode) -> bool:
    return not any(
        outer.tag in ("script", "style", "del", "s")
        or is_withheld(outer)
        or _NOT_THE_OWNERS.search(f"{outer.attrs.get('class')} {outer.attrs.get('id')}")
        for outer in lineage(node)
    )
