"""Finding the part of a page that is its content."""

from selectolax.lexbor import LexborNode

from quoth.pages.model import GAP, Skipped, squash
from quoth.reading.tree import Tree, select

IGNORE_ATTRIBUTE = "data-quoth-ignore"
# On a page that is not only kept out of the index, but out of releases too.
DRAFT_MARK = f'{IGNORE_ATTRIBUTE}="draft"'

# Put on the parts of a parsed page that no visitor sees.
UNSEEN = "data-quoth-unseen"
CODE = "script, style, template, a[data-quoth]"
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
HEADINGS = ", ".join(HEADING_TAGS)
# For text that only a screen reader gets.
SPOKEN_CLASSES = frozenset({"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"})
_LANDMARKS = ("main", "[role=main]")
_BODIES = (
    "[itemprop=articleBody]",
    ".entry-content, .post-content, .article-content, .article_content, .markdown-body",
    "article",
)
_BESIDE_ARTICLE = frozenset(
    {"article", "section", "h1", "h2", "h3", "p", "pre", "table", "ul", "ol"}
)
_WRAPPERS = ("#content, #main, #main-content", ".content, .main, .main-content")


def find_content(tree: Tree, selector: str, known: str) -> tuple[LexborNode, bool]:
    """The content's root, and whether the page marked it. `known` is sure to be content."""
    body = tree.body
    if body is None:
        raise Skipped("no text")
    remove(select(body, CODE))
    # The known text has its hidden parts, so it is looked for while the page has them too.
    holder = _holder(body, known) if known else None
    if holder and not (selector and tree.css_first(selector)):
        _trim(holder, known)
    remove(body.css(f"[{UNSEEN}]"))
    if selector and (chosen := tree.css(selector)):
        return _gather(tree, chosen), True
    if holder and UNSEEN not in holder.attrs:
        return holder, True
    landmark = _only(body, _LANDMARKS, share=0)
    root = _only(landmark or body, _BODIES, share=0.6) or landmark or body
    if root.tag == "article" and root.parent and root.mem_id != (landmark or body).mem_id:
        beside = [node for node in root.parent.iter() if node.tag in _BESIDE_ARTICLE]
        return _gather(tree, beside), bool(landmark) or len(beside) == 1
    if root.mem_id != body.mem_id:
        return root, True
    return _only(body, _WRAPPERS, share=0.6) or body, False


def remove(nodes: list[LexborNode]) -> None:
    for node in reversed({node.mem_id: node for node in nodes}.values()):
        node.insert_before(GAP)
        node.decompose(recursive=False)


def _gather(tree: Tree, nodes: list[LexborNode]) -> LexborNode:
    """One root for all of these."""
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
        remove([children[at] for at in filled if not starts[0] <= at <= ends[-1]])


def _holds(node: LexborNode, known: str) -> bool:
    text = squash(node.text())
    return len(text) >= 0.9 * len(known) and known[:30] in text and known[-30:] in text


def _only(parent: LexborNode, selectors: tuple[str, ...], share: float) -> LexborNode | None:
    """The first selector's match that has no rival and holds more than this share of the prose."""
    for selector in selectors:
        nodes = select(parent, selector)
        # A match includes its own node, so equal counts mean that the rest are nested in the first.
        if not nodes or (len(nodes) > 1 and len(nodes[0].css(selector)) != len(nodes)):
            continue
        if share == 0 or prose_length(nodes[0]) > share * prose_length(parent):
            return nodes[0]
    return None


def prose_length(node: LexborNode) -> int:
    linked = " ".join([link.text() for link in node.css("a[href]")])
    return len(squash(node.text())) - len(squash(linked))
