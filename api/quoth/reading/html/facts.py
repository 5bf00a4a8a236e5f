"""What a page says about itself: in JSON-LD, in meta tags, or in its byline, in that order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from html import unescape
from typing import Any

from msgspec import json
from selectolax.lexbor import LexborHTMLParser, LexborNode

from quoth.editions.addresses import HREFLANG
from quoth.editions.version_folders import DECLARED
from quoth.pages.analyser import fold
from quoth.pages.languages import tag_key
from quoth.pages.spans import letters
from quoth.pages.urls import page_key
from quoth.reading.html.bylines import Bylines, Dateline, Role
from quoth.reading.html.charsets import as_utf8
from quoth.reading.html.dates import iso_date
from quoth.reading.html.visibility import Appearance

FEED = "feed"  # The key of a page's relations for the first feed that it names.

_LONGEST_DESCRIPTION = 300
_LONGEST_NAME = 80
_MOST_NAMES = 20
_POST_TYPES = ("Article", "Posting", "Report", "Recipe", "Review", "PodcastEpisode")
_META_NAMES = {
    "date": (
        "article:published_time", "og:article:published_time", "og:published_time",
        "datepublished", "citation_publication_date", "dcterms.issued", "dc.date.issued",
        "dcterms.created", "pubdate", "publish_date", "dcterms.date", "dc.date", "date",
    ),
    "modified": (
        "article:modified_time", "og:updated_time", "datemodified", "dcterms.modified",
        "last-modified", "modified",
    ),
    "authors": ("author", "authors", "article:author", "citation_author", "dc.creator"),
    "tags": ("article:tag", "tags"),
    "category": ("category", "article:section"),
    "description": ("description", "og:description", "twitter:description"),
}  # fmt: skip
_VERSION_NAMES = (
    "docusaurus_version", "readthedocs-version-slug", "docsearch:version", "page-version",
)  # fmt: skip
_AUTHORS = (
    "[itemprop~=author] [itemprop~=name], .p-author .p-name, .author .fn",
    "[itemprop~=author], .p-author, a[rel~=author]",
    "[class*=author-name], [class*=author__name], .post-author, header .avatar__name",
    ".byline .author, .post-meta .author",
)

Stated = dict[str, list[str]]  # The values that one kind of markup gives, by field of Facts.


def read_facts(tree: LexborHTMLParser, seen: Appearance) -> dict[str, Any]:
    """Values for fields of Document. Its dates are only `datelines`, for `settle_dates`."""
    meta, bylines = _meta_tags(tree), Bylines(tree, seen)
    linked = _linked_data(tree)
    tagged = {
        field: [content for name in names for content in meta.get(name, [])]
        for field, names in _META_NAMES.items()
    }
    sources = [linked, tagged | {"tags": _split(tagged["tags"])}]
    datelines = bylines.datelines()
    for field, role in (("date", Role.STATED), ("modified", Role.MODIFIED)):
        dates = (iso_date(value) for source in sources for value in source.get(field, []))
        if date := next(filter(None, dates), ""):
            datelines.append(Dateline(date, role, f"head {field}"))
    # On an undated page, keywords are for search engines, and often the same on every page.
    if any(dateline.role not in (Role.LISTED, Role.MODIFIED) for dateline in datelines):
        sources += [_shown(bylines, seen), {"tags": _split(meta.get("keywords", []))}]

    def names(field: str) -> list[str]:
        return next(filter(None, (_names(source.get(field, [])) for source in sources)), [])

    # One bare word is what a template writes for no value, such as "None" or "undefined".
    stated = (*tagged["description"], *linked.get("description", []))
    description = next((text for text in stated if not re.fullmatch("[A-Za-z]+", text)), "")
    return {
        "authors": names("authors"),
        "tags": names("tags"),
        "category": next(iter(names("category")), ""),
        "description": " ".join(description.split())[:_LONGEST_DESCRIPTION],
        "relations": _relations(tree, meta),
        "datelines": [list(map(str, dateline)) for dateline in datelines],
    }


def read_front(html: bytes) -> tuple[str, str]:
    """A site's name and description, from a front page that may be only a listing."""
    tree = LexborHTMLParser(as_utf8(html))
    named, title = tree.css_first('meta[property="og:site_name"]'), tree.css_first("head > title")
    name = (named and named.attrs.get("content")) or (title.text() if title else "")
    return " ".join(name.split())[:_LONGEST_NAME], read_facts(tree, Appearance())["description"]


def _meta_tags(tree: LexborHTMLParser) -> dict[str, list[str]]:
    contents = defaultdict(list)
    for node in tree.head.css("meta[content]") if tree.head else ():
        attrs = node.attributes
        name = attrs.get("property") or attrs.get("name") or attrs.get("itemprop") or ""
        if content := attrs["content"]:
            contents[name.lower()].append(content)
    return dict(contents)


def _relations(tree: LexborHTMLParser, meta: dict[str, list[str]]) -> dict[str, str]:
    """What a page says of its original, its translations, its feed and its version."""
    relations = {}
    for link in reversed(tree.head.css("link[rel][href]") if tree.head else []):
        kinds = (link.attrs.get("rel") or "").lower().split()
        href, lang = (link.attrs.get("href") or "").strip(), link.attrs.get("hreflang")
        if "canonical" in kinds:
            relations["canonical"] = href
        elif "alternate" in kinds and re.search("rss|atom", link.attrs.get("type") or ""):
            relations[FEED] = href
        elif "alternate" in kinds and lang:
            relations[HREFLANG + tag_key(lang)] = href
    is_antora = meta.get("generator", [""])[0].startswith("Antora")
    names = (*_VERSION_NAMES, "dcterms.identifier") if is_antora else _VERSION_NAMES
    if version := next((meta[name][0] for name in names if name in meta), ""):
        relations[DECLARED] = version.strip()[:_LONGEST_NAME]
    return relations


def _shown(bylines: Bylines, seen: Appearance) -> Stated:
    def terms(folder: str) -> list[LexborNode]:
        return [link for link in bylines.own(f"a[href*={folder}]") if _is_term(link, folder)]

    nodes = {
        "authors": next(filter(None, map(bylines.own, _AUTHORS)), []),
        "tags": bylines.own("a[rel~=tag], .p-category") or terms("tag"),
        "category": terms("categor"),
    }
    shown = {
        field: [node.attrs.get("content") or seen.shown(node).text() for node in found]
        for field, found in nodes.items()
    }
    return shown | {"authors": [re.sub(r"(?i)^\s*by\s", "", name) for name in shown["authors"]]}


def _is_term(link: LexborNode, kind: str) -> bool:
    """Whether a link is named after the listing that it leads to, and is not in a sentence."""
    *_, folder, slug = f"/{page_key(link.attrs.get('href') or '')}".split("/")
    spellings = {letters(fold(name)) for name in (slug, link.text())}
    is_in_sentence = link.parent is not None and link.parent.text().rstrip().endswith(".")
    return len(spellings) == 1 and folder.startswith(kind) and not is_in_sentence


def _linked_data(tree: LexborHTMLParser) -> Stated:
    things = []
    for script in tree.css('script[type="application/ld+json" i]'):
        try:
            outermost = _objects(json.decode(script.text()))
        except (ValueError, RecursionError):
            continue
        things += outermost + [
            inner for thing in outermost for inner in _objects(thing.get("@graph"))
        ]
    by_id = {str(thing["@id"]): thing for thing in things if "@id" in thing}

    def texts(value: object) -> list[str]:
        """A value is text, a named thing, a reference to one, or a list of those."""
        named = [by_id.get(str(thing.get("@id")), {}) | thing for thing in _objects(value)]
        values = [*_listed(value), *(thing.get("name") for thing in named)]
        return [unescape(text) for text in values if isinstance(text, str)]

    posts = [
        thing
        for thing in things
        if any(kind.endswith(_POST_TYPES) for kind in texts(thing.get("@type")))
    ]
    # A listing describes several posts, and none of them is the page.
    if len({str(post.get("datePublished"))[:10] for post in posts}) != 1:
        return {}
    post = posts[0]
    return {
        "date": texts(post.get("datePublished")),
        "modified": texts(post.get("dateModified")),
        "authors": texts(post.get("author")),
        "tags": _split(texts(post.get("keywords"))),
        "category": texts(post.get("articleSection")),
        "description": texts(post.get("description")),
    }


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _split(values: list[str]) -> list[str]:
    return [part for value in values for part in value.split(",")]


def _names(values: Iterable[str]) -> list[str]:
    """Open Graph gives an author as the address of a profile, which is no name."""
    tidy = (" ".join(value.split()).lstrip("#").strip(",[] ") for value in values)
    names = (name for name in tidy if 0 < len(name) <= _LONGEST_NAME and "://" not in name)
    return list(dict.fromkeys(names))[:_MOST_NAMES]
