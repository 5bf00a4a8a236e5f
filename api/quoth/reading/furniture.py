"""Clearing from a page's content what is not content."""

import re
from collections import Counter
from operator import attrgetter

from selectolax.lexbor import LexborNode

from quoth.pages.model import squash
from quoth.pages.urls import is_absolute
from quoth.reading.regions import HEADING_TAGS, HEADINGS, SPOKEN_CLASSES, prose_length, remove
from quoth.reading.tree import select, with_classes

_FURNITURE = """
    svg, iframe, object, canvas, video, audio, button, select, textarea, rt, rp, annotation, nav,
    button + span.lang,
    [role=navigation], [role=search], [role=banner],
    [role=contentinfo], [role=dialog], [role=doc-toc], [role=doc-noteref], [role=doc-backlink]"""
# Class names that themes and highlighters agree on.
_PERMALINK_CLASSES = frozenset(
    """
    headerlink anchor-link anchorjs-link hash-link header-anchor heading-anchor permalink
    """.split()  # noqa: SIM905
)
_APPARATUS_CLASSES = frozenset(
    """
    skip-link footnote-ref footnote-reference footnote-backref fn-backref viewcode-link
    mw-editsection linenos lineno linenodiv lnt ln line-number line-numbers-rows rouge-gutter
    hljs-ln-numbers srclink ttc
    """.split()  # noqa: SIM905
)
_MARGINAL_CLASSES = SPOKEN_CLASSES | _PERMALINK_CLASSES | _APPARATUS_CLASSES
# These names are only hints: themes also put them on wrappers, as in <div class="sidebar page">.
_CHROME_NAMES = frozenset(
    """
    nav navbar navigation navheader navfooter menu sidebar sphinxsidebar breadcrumb breadcrumbs
    toc tableofcontents table-of-contents toctree-wrapper list-of-tables list-of-figures
    list-of-examples pagination pager paginator prev-next footer site-footer site-header masthead
    post-info post-meta entry-meta share social comments related-posts cookie-banner
    article-byline gh-article-meta
    """.split()  # noqa: SIM905
)
_INLINE = ("span", "code", "a")
_SHORTEST_PROSE = 20


def clear_permalinks(body: LexborNode) -> None:
    """Most are hidden until a pointer comes near, which is slow to work out and changes nothing."""
    links = (node for node in with_classes(body, _PERMALINK_CLASSES) if node.tag == "a")
    # One that holds its heading's anchor is left for `clear`.
    remove([link for link in links if is_glyph(link) and not link.css_first("[id], [name]")])


def clear(root: LexborNode, known: str, *, has_landmark: bool) -> None:
    """Remove navigation, permalinks and line numbers. `known` text is content."""
    doomed = [node for node in select(root, _FURNITURE) if not _opens_answer(node)]
    doomed += [node for node in select(root, "[aria-hidden=true]") if not _has_spoken_twin(node)]
    suspects = select(
        root, "form, footer" if has_landmark else "form, footer, aside, body > header"
    )
    doomed += with_classes(root, _MARGINAL_CLASSES)
    doomed += filter(_is_gutter, select(root, "[class*=gutter i]"))
    suspects += [node for node in with_classes(root, _CHROME_NAMES) if node.tag not in _INLINE]
    suspects += [
        node
        for node in root.css("[id]")
        if (node.id or "").lower() in _CHROME_NAMES
        and node.tag in ("div", "ul", "td", "aside")
        and not _named_after_heading(node)
    ]
    for node in select(root, "[style]"):
        style = squash(node.attrs.get("style") or "").lower()
        if "user-select:none" in style and node.text().strip().isdigit():
            doomed.append(node)
    steps = {link.parent for link in select(root, "a[rel=next], a[rel=prev], a[rel=up]")}
    doomed += [line for line in steps if line and prose_length(line) < 2 * _SHORTEST_PROSE]
    in_titles = (link for title in root.css(f"{HEADINGS}, dt") for link in title.css("a"))
    doomed += filter(is_glyph, in_titles)
    if suspects:
        half = prose_length(root) / 2
        doomed += [n for n in suspects if prose_length(n) <= half and not _is_content(n, known)]
    remove([node for node in doomed if node.mem_id != root.mem_id])
    lists = select(root, "ul, ol") + ([] if has_landmark else _link_rows(root))
    remove([node for node in lists if _is_menu(node, has_landmark)])


def _is_gutter(node: LexborNode) -> bool:
    """A gutter holds line numbers, unless it is a grid's spacing."""
    classes = (node.attrs.get("class") or "").lower().split()
    is_named = any(name.rpartition("-")[2] == "gutter" for name in classes)
    return is_named and squash(node.text()).isdigit()


def _has_spoken_twin(node: LexborNode) -> bool:
    """Whether screen readers get this text in other words, as with a price. An icon is one word."""
    if not re.search(r"\d|\w \w", node.text()):
        return False
    for step in (attrgetter("prev"), attrgetter("next")):
        twin = step(node)
        if twin is not None and twin.is_empty_text_node:
            twin = step(twin)
        classes = twin.attrs.get("class") if twin is not None and twin.is_element_node else ""
        if not SPOKEN_CLASSES.isdisjoint((classes or "").split()):
            return True
    return False


def _named_after_heading(node: LexborNode) -> bool:
    """Whether this is a section about navigation, say, rather than the navigation itself."""
    return "sect" in (node.attrs.get("class") or "") and node.css_first(HEADINGS) is not None


def _opens_answer(node: LexborNode) -> bool:
    """Whether this is a button that heads a folded section, as in a list of questions."""
    if node.tag != "button" or node.parent is None:
        return False
    text = node.text().strip()
    is_heading = (node.parent.tag or "") in HEADING_TAGS and node.parent.text().strip() == text
    unfolds = "aria-expanded" in node.attrs and len(text.split()) > 3
    return is_heading or unfolds or text.endswith(("?", "？"))


def _is_content(suspect: LexborNode, known: str) -> bool:
    if suspect.tag == "footer" and suspect.parent and suspect.parent.tag == "blockquote":
        return True
    text, prose = squash(suspect.text()), prose_length(suspect)
    if prose < max(_SHORTEST_PROSE, 0.75 * len(text)):
        return False
    # A restaurant has a menu too, and reST has sidebars for its authors.
    names = f"{suspect.id} {suspect.attrs.get('class')}".lower().split()
    if "menu" in names or text in known or suspect.css_first(".sidebar-title"):
        return True
    # A site's banner links home. A page's own header has its title, and something to say.
    title = suspect.css_first("h1") if suspect.tag == "header" else None
    return bool(
        title and not title.css_first("a") and prose - prose_length(title) > _SHORTEST_PROSE
    )


def is_glyph(link: LexborNode) -> bool:
    text = link.text().strip()
    return "#" in (link.attrs.get("href") or "") and len(text) <= 2 and not text.isalnum()


def _link_rows(root: LexborNode) -> list[LexborNode]:
    """Elements with three or more links side by side, as a hand-written menu has."""
    parents = (link.parent for link in select(root, "a[href]"))
    counts = Counter(parent for parent in parents if parent and parent.mem_id != root.mem_id)
    return [parent for parent, count in counts.items() if count >= 3]


def _is_menu(listing: LexborNode, has_landmark: bool) -> bool:
    """A list of nothing but links: into this page or, with no landmark to trust, the site."""
    hrefs = [link.attrs.get("href") or "" for link in listing.css("a[href]")]
    if len(hrefs) < 2:
        return False
    if has_landmark:
        inward = all("#" in href for href in hrefs) and len({h.split("#")[0] for h in hrefs}) == 1
    else:
        inward = sum(map(is_absolute, hrefs)) * 2 < len(hrefs)
    return inward and prose_length(listing) <= len(hrefs)
