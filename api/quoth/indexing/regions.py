"""Finding a page's content, and clearing from it what is not content."""

from collections import Counter
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from quoth.indexing.model import GAP, Skipped
from quoth.indexing.urls import is_absolute

IGNORE_ATTRIBUTE = "data-quoth-ignore"

# Whatever surrounds the content, these are never part of it.
_UNSEEN = f"""
    script, style, template, noscript, [{IGNORE_ATTRIBUTE}], a[data-quoth],
    [hidden]:not([hidden=until-found i]), dialog:not([open])"""
_FURNITURE = """
    svg, iframe, object, canvas, video, audio, button, select, textarea, rt, rp, annotation, nav,
    [aria-hidden=true], [role=navigation], [role=search], [role=banner], [role=contentinfo],
    [role=dialog], [role=doc-toc], [role=doc-noteref], [role=doc-backlink]"""
_HIDDEN_CLASSES = frozenset({"hidden", "d-none", "is-hidden", "hide", "invisible"})
# Class names that themes and highlighters agree on. One pass over [class] beats a long selector.
_MARGINAL_CLASSES = frozenset(
    """
    sr-only visually-hidden visuallyhidden screen-reader-text skip-link
    headerlink anchor-link anchorjs-link hash-link header-anchor heading-anchor permalink
    footnote-ref footnote-reference footnote-backref fn-backref viewcode-link mw-editsection
    linenos lineno linenodiv lnt ln line-number line-numbers-rows gutter rouge-gutter
    hljs-ln-numbers
    """.split()  # noqa: SIM905
)
# These names are only hints: themes also put them on wrappers, as in <div class="sidebar page">.
_CHROME_NAMES = frozenset(
    """
    nav navbar navigation navheader navfooter menu sidebar sphinxsidebar breadcrumb breadcrumbs
    toc tableofcontents table-of-contents toctree-wrapper list-of-tables list-of-figures
    list-of-examples pagination pager paginator prev-next footer site-footer site-header masthead
    post-info post-meta entry-meta share social comments related-posts cookie-banner
    """.split()  # noqa: SIM905
)
_LANDMARKS = ("main", "[role=main]")
_BODIES = (
    "[itemprop=articleBody]",
    ".entry-content, .post-content, .article-content, .article_content, .markdown-body",
    "article",
)
_WRAPPERS = ("#content, #main, #main-content", ".content, .main, .main-content")
_HEADINGS = "h1, h2, h3, h4, h5, h6"


def squash(text: str) -> str:
    return "".join(text.replace(GAP, "").split())


def find_content(tree: LexborHTMLParser, selector: str, known: str) -> tuple[LexborNode, bool]:
    """The content's root, and whether the page marked it. `known` is text sure to be content."""
    body = tree.body
    if body is None:
        raise Skipped("no text")
    _remove(body.css(_UNSEEN))
    if selector and (chosen := tree.css(selector)):
        return _gather(tree, chosen), True
    if known and (holder := _holder(body, squash(known))):
        _trim(holder, squash(known))
        return holder, True
    root = _only(body, _LANDMARKS, share=0) or body
    root = _only(root, _BODIES, share=0.6) or root
    if root.mem_id != body.mem_id:
        return root, True
    return _only(body, _WRAPPERS, share=0.6) or body, False


def clear(root: LexborNode, *, has_landmark: bool) -> None:
    """Remove navigation, permalinks, line numbers and hidden text."""
    doomed = root.css(_FURNITURE)
    suspects = root.css("form, footer" if has_landmark else "form, footer, aside, body > header")
    for node in root.css("[class]"):
        is_marginal, is_chrome = _judge_classes(node.attrs["class"])
        if is_marginal:
            doomed.append(node)
        elif is_chrome and node.tag not in ("span", "code", "a"):
            suspects.append(node)
    suspects += [
        node
        for node in root.css("[id]")
        if (node.id or "").lower() in _CHROME_NAMES
        and node.tag in ("div", "ul", "td", "aside")
        and not _named_after_heading(node)
    ]
    for node in root.css("[style]"):
        style = squash(node.attrs.get("style") or "").lower()
        numbering = "user-select:none" in style and node.text().strip().isdigit()
        if numbering or "display:none" in style or "visibility:hidden" in style:
            doomed.append(node)
    doomed += filter(_is_glyph, root.css(f":is({_HEADINGS}, dt) a"))
    if suspects:
        half = _prose_length(root) / 2
        doomed += [node for node in suspects if _prose_length(node) <= half and not _credits(node)]
    _remove([node for node in doomed if node.mem_id != root.mem_id])
    lists = root.css("ul, ol") + ([] if has_landmark else _link_rows(root))
    _remove([node for node in lists if _is_menu(node, has_landmark)])


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed({node.mem_id: node for node in nodes}.values()):
        node.insert_before(GAP)
        node.decompose(recursive=False)


def _gather(tree: LexborHTMLParser, nodes: list[LexborNode]) -> LexborNode:
    """One root for everything that the owner's selector matches."""
    outermost: dict[int, LexborNode] = {}
    for node in nodes:
        parent = node.parent
        while parent is not None and parent.mem_id not in outermost:
            parent = parent.parent
        if parent is None:
            outermost[node.mem_id] = node
    if len(outermost) == 1:
        return nodes[0]
    root = tree.create_node("div")
    for node in outermost.values():
        root.insert_child(node)
        root.insert_child(GAP)
    return root


def _holder(body: LexborNode, known: str) -> LexborNode | None:
    """The deepest container that holds the known text, from its first words to its last."""
    found = None
    candidates = [body]
    while node := next((node for node in candidates if _holds(node, known)), None):
        found = node
        candidates = [child for child in node.iter() if child.css_first("p, pre, li, td")]
        candidates = [child for child in candidates if child.tag not in _LEAVES]
    return found


_LEAVES = frozenset({"p", "pre", "ul", "ol", "dl", "blockquote"})


def _trim(holder: LexborNode, known: str) -> None:
    """Remove what the theme put before and after the known text, such as a byline."""
    children = list(holder.iter(include_text=True))
    texts = [squash(child.text() or "") for child in children]
    filled = [at for at, text in enumerate(texts) if text]
    starts = [at for at in filled if known.startswith(texts[at][:30])]
    ends = [at for at in filled if known.endswith(texts[at][-30:])]
    if starts and ends and starts[0] <= ends[-1]:
        _remove([children[at] for at in filled if not starts[0] <= at <= ends[-1]])


def _holds(node: LexborNode, known: str) -> bool:
    text = squash(node.text())
    return len(text) >= 0.9 * len(known) and known[:30] in text and known[-30:] in text


def _only(parent: LexborNode, selectors: tuple[str, ...], share: float) -> LexborNode | None:
    """The first selector's match that has no rival and holds more than this share of the prose."""
    for selector in selectors:
        nodes = parent.css(selector)
        # A match includes its own node, so equal counts mean that the rest are nested in the first.
        if not nodes or (len(nodes) > 1 and len(nodes[0].css(selector)) != len(nodes)):
            continue
        if share == 0 or _prose_length(nodes[0]) > share * _prose_length(parent):
            return nodes[0]
    return None


def _prose_length(node: LexborNode) -> int:
    linked = sum(len(squash(link.text())) for link in node.css("a[href]"))
    return len(squash(node.text())) - linked


@lru_cache(maxsize=10_000)
def _judge_classes(attribute: str | None) -> tuple[bool, bool]:
    """Whether the classes mark an element as no content, and whether they hint at it."""
    classes = (attribute or "").lower().split()
    # "hidden md:block" and "d-none d-lg-block" are hidden on phones only.
    responsive = any(":" in name or name.count("-") == 2 for name in classes)
    is_hidden = not responsive and not _HIDDEN_CLASSES.isdisjoint(classes)
    is_marginal = is_hidden or not _MARGINAL_CLASSES.isdisjoint(classes)
    return is_marginal, not _CHROME_NAMES.isdisjoint(classes)


def _named_after_heading(node: LexborNode) -> bool:
    """Whether this is a section about navigation, say, rather than the navigation itself."""
    return "sect" in (node.attrs.get("class") or "") and node.css_first(_HEADINGS) is not None


def _credits(node: LexborNode) -> bool:
    return node.tag == "footer" and node.parent is not None and node.parent.tag == "blockquote"


def _is_glyph(link: LexborNode) -> bool:
    text = link.text().strip()
    return "#" in (link.attrs.get("href") or "") and len(text) <= 2 and not text.isalnum()


def _link_rows(root: LexborNode) -> list[LexborNode]:
    """Elements with three or more links side by side, as a hand-written menu has."""
    parents = (link.parent for link in root.css("a[href]"))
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
    return inward and _prose_length(listing) <= len(hrefs)
