"""The date, authors and tags that a page shows, told from those of its comments and neighbours."""

import re
from collections.abc import Iterator
from datetime import datetime

from dateutil import parser  # type: ignore[import-untyped]
from selectolax.lexbor import LexborNode

from quoth.pages.analyser import fold
from quoth.pages.urls import page_key
from quoth.reading.regions import IGNORE_ATTRIBUTE, UNSEEN
from quoth.reading.tree import Tree, select

_EARLIEST_YEAR = 1900  # Hugo dates an undated page in the year 1.
_LONGEST_BYLINE = 160
_MOST_WORDS_BESIDE = 5
_MOST_CANDIDATES = 50

_TITLES = ("article h1", "main h1", "article h2", "h1")
_DATES = """
    time, [itemprop~=datePublished], [itemprop~=dateModified], .dt-published, .dt-updated,
    abbr.published, .post-date, .entry-date, .post-meta .date, .post-meta"""
_AUTHORS = (
    "[itemprop~=author] [itemprop~=name], .p-author .p-name, .author .fn",
    "[itemprop~=author], .p-author, a[rel~=author]",
    ".author-name, .post-author, .byline .author, .post-meta .author",
    ".wp-block-post-author-name, .wp-block-post-author__name, header .avatar__name",
)
_TAGS = "a[rel~=tag], .p-category"
_TAG_LINKS = "main a[href*=tag], article a[href*=tag], [class*=tag] a[href*=tag]"
_CATEGORY_LINKS = "main a[href*=categor], article a[href*=categor]"
_ELSEWHERE = re.compile(
    r"(?i)comment|h-cite|webmention|repl(y|ies)|sidebar|widget|related|recent|popular|pagina"
    r"|pager|cloud|\b(prev|previous|next)\b"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_PUBLISHED = re.compile(r"(?i)publish|pubdate|posted|(post|entry)-date")
_UPDATED = re.compile(
    r"(?i)updat|modifi|edited|revis|reviewed|lastmod|generated|built|aktualis|geändert|bearbeitet"
    r"|a[c]?tualiz|mise? à jour|обновл|更新|تحديث"
)
_JUST_A_DATE = re.compile(
    r"(?i)\b(dat[aeu]|writ|creat|publi|fecha|veröff|erstellt|дата)|日[期付]|发布"
)
_WRITTEN_DATE = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?(?:st|nd|rd|th)? [A-Za-z]{3,9}\.?,? \d{4}"
    r"|[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
)


def iso_date(text: str) -> str:
    """In ISO 8601, or "" unless the text names one day beyond doubt, as 03/04/2020 does not."""
    text = " ".join(text[:_LONGEST_BYLINE].split())
    written = _WRITTEN_DATE.search(text)
    if not written:
        return ""
    try:
        moment: str = datetime.fromisoformat(text).isoformat()
    except ValueError:
        try:
            day = parser.parse(written[0])
        except (ValueError, OverflowError):
            return ""
        moment = day.date().isoformat()
    return moment if int(moment[:4]) >= _EARLIEST_YEAR else ""


def read_byline(tree: Tree) -> dict[str, list[str]]:
    """Values as written, by field of Facts."""
    titles = filter(None, map(tree.possible, _TITLES))
    title = next(filter(None, map(tree.css_first, titles)), None)
    around_title = {node.mem_id for node in lineage(title)}

    def own(selector: str) -> list[LexborNode]:
        # A node comes once for each selector that it matches.
        nodes = list({node.mem_id: node for node in select(tree, selector)}.values())[
            :_MOST_CANDIDATES
        ]
        return [node for node in nodes if _is_own(node, around_title)]

    marked, bare, modified = [], [], []
    for node in own(_DATES):
        if node.tag != "time" and any(inner.tag == "time" for inner in node.css("time")):
            continue
        values = (node.attrs.get("datetime"), node.attrs.get("content"), node.attrs.get("title"))
        date = next(filter(None, (iso_date(value or "") for value in (*values, node.text()))), "")
        if not date:
            continue
        lead_in, wrapper = _lead_in(node), _marks(node.parent)
        if _PUBLISHED.search(_marks(node)) and not _UPDATED.search(lead_in):
            marked.append(date)
        elif _UPDATED.search(f"{_marks(node)} {wrapper} {lead_in}"):
            modified.append(date)
        elif _PUBLISHED.search(f"{wrapper} {lead_in}"):
            marked.append(date)
        elif _is_dateline(node, lead_in):
            bare.append(date)
    published = marked or bare
    # A listing or a changelog has many dates, and none of them is the page's.
    if len({date[:10] for date in published}) > 1:
        return {}
    authors = next(filter(None, map(own, _AUTHORS)), [])
    tags, categories = [], []
    if published:
        tags = own(_TAGS) or list(filter(_is_term, own(_TAG_LINKS)))
        categories = list(filter(_is_term, own(_CATEGORY_LINKS)))
    return {
        "date": published,
        "modified": modified,
        "authors": [re.sub(r"(?i)^\s*by\s", "", _value(node)) for node in authors],
        "tags": [_value(node) for node in tags],
        "category": [_value(node) for node in categories],
    }


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """An element and those around it, short of the body."""
    while node is not None and node.tag not in ("body", "html"):
        yield node
        node = node.parent


def is_withheld(node: LexborNode) -> bool:
    return any(name in node.attrs for name in ("hidden", IGNORE_ATTRIBUTE, UNSEEN))


def _is_own(node: LexborNode, around_title: set[int]) -> bool:
    for outer in lineage(node):
        if outer.mem_id in around_title:
            return True
        if outer.tag in ("aside", "nav", "table", "blockquote") or is_withheld(outer):
            return False
        if _ELSEWHERE.search(_marks(outer)) or _is_teaser(outer):
            return False
    return True


def _is_term(link: LexborNode) -> bool:
    """Whether a link is named after the listing that it leads to, and is not in a sentence."""
    *_, folder, slug = f"/{page_key(link.attrs.get('href') or '')}".split("/")
    is_named = _NOT_LETTERS.sub("", fold(slug.lower())) == _NOT_LETTERS.sub(
        "", fold(link.text().lower())
    )
    is_in_sentence = link.parent is not None and link.parent.text().rstrip().endswith(".")
    return is_named and folder.startswith(("tag", "categor")) and not is_in_sentence


def _is_teaser(node: LexborNode) -> bool:
    """Whether this introduces another page, under a link to it."""
    if node.tag == "article":
        return node.css_first("h1 a, h2 a, h3 a, h4 a, a h2, a h3") is not None and (
            node.parent is not None and len(node.parent.css("article")) > 1
        )
    return node.tag == "li" and bool(node.css_first("a") and node.css_first(_DATES))


def _is_dateline(node: LexborNode, lead_in: str) -> bool:
    """Whether a date with no label stands apart as a post's does, and not in a sentence."""
    tags = {outer.tag for outer in lineage(node)}
    # A docs theme puts its last change in a footer, in any language.
    if not tags.isdisjoint({"footer", "h2", "h3", "h4", "dl"}) or node.parent is None:
        return False
    # "Deadline:" says that the date is of something else.
    if lead_in.endswith((":", "：")) and not _JUST_A_DATE.search(lead_in):
        return False
    line = " ".join(node.parent.text().split())
    if node.parent.tag in ("p", "li") and (len(line) > _LONGEST_BYLINE or line.endswith(".")):
        return False
    return len(lead_in.split()) <= _MOST_WORDS_BESIDE


def _lead_in(node: LexborNode) -> str:
    """The words just before a date, which may say what it is the date of."""
    own = node.text()
    if written := _WRITTEN_DATE.search(own):
        own = own[: written.start()]
    start = next((each for each in lineage(node) if each.prev is not None), node)
    before = start.prev
    while before is not None and not (before.text() or "").strip():
        before = before.prev
    is_inline = before is not None and before.tag in ("-text", "span", "b", "strong", "em", "dt")
    words = (before.text() or "") if before is not None and is_inline else ""
    return " ".join(f"{words} {own if written or _UPDATED.search(own) else ''}".split())[-60:]


def _marks(node: LexborNode | None) -> str:
    if node is None or node.tag in ("body", "main", "article"):
        return "comment" if node and "comment" in (node.attrs.get("id") or "") else ""
    return " ".join(node.attrs.get(name) or "" for name in ("class", "id", "itemprop"))


def _value(node: LexborNode) -> str:
    return node.attrs.get("content") or node.text()
