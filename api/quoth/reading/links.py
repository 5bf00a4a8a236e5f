"""Where a page's links lead: between the site's pages, and from each sentence."""

import posixpath
import re
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from selectolax.lexbor import LexborNode

from quoth.pages.model import (
    CODE_OFF,
    CODE_ON,
    GAP,
    LINK_OFF,
    LINK_ON,
    LINK_WORDS,
    Block,
    Kind,
    squash,
)
from quoth.pages.urls import is_absolute, link_key, page_key
from quoth.reading.regions import HEADINGS

_DEEPEST_BASE_PATH = 3
_LONGEST_TARGET = 1000
_UNKNOWN_ORIGIN = "https://site.invalid"
_KEPT_IN_TARGET = "%/:?#@!$&'*+,;="
_TARGET = re.compile(rf"(?ai)(?:https?://(?!/)|mailto:|tel:|(?=/(?!/)))[\w.~{_KEPT_IN_TARGET}-]+")
_NOT_KEPT = re.compile(rf"(?a)[^\w.~{_KEPT_IN_TARGET}-]")
_PLAIN_ADDRESS = re.compile(r"(?a)https?://[\w.-]+/[\w./~%-]*(?:\?[\w=&@%.-]+)?")  # As resolved.
_MARKS = re.compile(f"{LINK_ON}([^{LINK_ON}{LINK_WORDS}]*){LINK_WORDS}|{LINK_OFF}")
_NOT_WORDS = f" \n\t{GAP}{CODE_ON}{CODE_OFF}"
_IN_CARDS = frozenset({"div", "p", "h2", "h3", "h4", "section", "article", "figure"})
_tag = attrgetter("tag")


class Links(NamedTuple):
    keys: frozenset[str]  # Of the other pages that it links to.
    teased: tuple[str, ...]  # Of those that it may introduce as a listing does.
    length: int  # Of the links' text.


def read_links(root: LexborNode, path: str, site_url: str) -> Links:
    """This also marks each link's target in the tree, for `lift_links` to find in the text."""
    folder, base_path = posixpath.dirname(path), urlsplit(site_url).path + "/"
    own = link_key(folder, posixpath.basename(path), base_path)
    titling = _in_headings(root)
    keys, teased, length = set(), [], 0
    outward = []
    for node in root.css("a"):
        written = node.attrs.get("href") or ""
        href = written.partition("#")[0]
        if "//" in site_url and href.startswith(f"{site_url}/"):
            href = base_path + href[len(site_url) + 1 :]
        if not href:
            continue
        key = None if is_absolute(href) else link_key(folder, href, base_path)
        if key == own:
            continue
        if text := node.text().strip():
            outward.append((node, written))
        if not text.isascii() and not squash(text):
            text = ""  # Only a picture's label.
        # A card's link may have no text, and lie over the whole card.
        if not text or node.mem_id in titling:
            teased += _possible_keys(href) if key is None else [key]
        if key is not None:
            keys.add(key)
            length += len(text)
    _mark(root, outward, path, site_url)
    return Links(frozenset(keys), tuple(key for key in teased if key != own), length)


def lift_links(kind: Kind, text: str) -> Block:
    """A block with the targets moved out of its text, so that nothing takes them for words."""
    if LINK_ON not in text and LINK_OFF not in text:
        return Block(kind, text)
    first, *rest = _MARKS.split(text)
    pieces, spans, size = [first], [], len(first)
    for target, piece in zip(rest[::2], rest[1::2], strict=True):
        # A space may stand on each side of a mark, where the browser shows one.
        if piece.startswith(" ") and (not size or pieces[-1][-1] in " \n\t"):
            piece = piece[1:]
        if not piece:
            continue
        # The target is checked here, since a page could spell the marks itself.
        if target and piece.strip(_NOT_WORDS) and _TARGET.fullmatch(target):
            spans.append(
                (size + len(piece) - len(piece.lstrip()), size + len(piece.rstrip()), target)
            )
        pieces.append(piece)
        size += len(piece)
    marked = "".join(pieces).rstrip(" ")
    from_end = tuple((a - len(marked), b - len(marked), target) for a, b, target in spans)
    return Block(kind, marked, spans=from_end)


def without_links(text: str) -> str:
    return _MARKS.sub("", text) if LINK_ON in text or LINK_OFF in text else text


def _mark(root: LexborNode, links: list[tuple[LexborNode, str]], path: str, site_url: str) -> None:
    if not links:
        return
    site = urlsplit(site_url)
    origin = f"{site.scheme}://{site.netloc}" if site.scheme else _UNKNOWN_ORIGIN
    page = f"{origin}{site.path.rstrip('/')}/{quote(path, errors='replace')}"
    head = root.parser.head
    if head and (base := head.css_first("base[href]")):
        page = _resolve(page, base.attrs.get("href") or "") or page
    folder = page.rpartition("/")[0] + "/"
    for link, href in links:
        href = href.strip()
        target = _target(origin, page if href.startswith("?") else folder, href)
        is_card = not _IN_CARDS.isdisjoint(map(_tag, link.iter()))
        words = _words_of_card(link) if is_card else link
        if words and 0 < len(target) <= _LONGEST_TARGET:
            words.insert_before(f"{LINK_ON}{target}{LINK_WORDS}")
            words.insert_after(LINK_OFF)


def _target(origin: str, base: str, href: str) -> str:
    """From the host's root, if it is on the site's own."""
    address, _, fragment = href.partition("#")
    target = address if _PLAIN_ADDRESS.fullmatch(address) else _resolve(base, address)
    if target.startswith(f"{origin}/"):
        target = "/" + target.removeprefix(origin).lstrip("/")
    return f"{target}#{_quoted(fragment)}" if target and fragment else target


@lru_cache(maxsize=50_000)
def _resolve(base: str, href: str) -> str:
    try:
        return _quoted(urljoin(base, href))
    except ValueError:
        return ""


def _quoted(text: str) -> str:
    return quote(text, safe=_KEPT_IN_TARGET) if _NOT_KEPT.search(text) else text


def _words_of_card(card: LexborNode) -> LexborNode | None:
    """A link around whole blocks goes with its first text that can be cited."""
    titles = {
        node.mem_id
        for heading in card.css(HEADINGS)
        for node in heading.traverse(include_text=True)
    }
    texts = (node for node in card.traverse(include_text=True) if node.is_text_node)
    citable = (node for node in texts if node.mem_id not in titles)
    return next((node for node in citable if node.text().strip(_NOT_WORDS)), None)


def _in_headings(root: LexborNode) -> set[int]:
    found: set[int] = set()
    for heading in root.css("h1, h2, h3"):
        found.update(link.mem_id for link in heading.css("a"))
        if heading.parent is not None:
            found.add(heading.parent.mem_id)
    return found


def _possible_keys(href: str) -> list[str]:
    """The site's own address may be unknown, so this link could lead to any of these."""
    parts = page_key(href.partition("//")[2]).split("/")[1:]
    return ["/".join(parts[at:]) for at in range(min(len(parts), _DEEPEST_BASE_PATH + 1))]
