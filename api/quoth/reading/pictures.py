"""What icons and figures say, in the words that a screen reader would use."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from quoth.pages.model import GAP, squash, unshown
from quoth.reading.regions import HEADING_TAGS, SPOKEN_CLASSES, remove
from quoth.reading.tex import plain_tex
from quoth.reading.tree import select

_SPOKEN = ", ".join(f".{name}" for name in sorted(SPOKEN_CLASSES))
_PICTURES = f"""
    img, svg, [role=img], i:empty, span[aria-label], span[title], span[aria-hidden=true],
    span[class*=icon]:empty, input[type=checkbox][disabled], {_SPOKEN}"""
_CELLS = ("td", "th")
_LINES = frozenset({*_CELLS, "p", "li", "dd", "dt", "div", "figure", "section", "article", "main"})
# In these, a picture is a control or an ornament.
_NOT_CONTENT = frozenset({*HEADING_TAGS, "button", "summary", "nav", "pre", "svg", "label"})
_FURTHEST_LINE = 6
_KEPT_ATTRIBUTES = ("class", "id", "style", "hidden", "data-quoth-ignore")

_LONGEST_LABEL = 600
_FEWEST_WORDS = 4  # For a figure. Fewer only name it.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|\w+")
_NO_LABEL = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|bmp)$|^\S*[/\\]\S{4,}$|^(?:img|dsc|pxl)[_ -]?\d"
    r"|^(?:image|img|icon|picture|photo|figure|screen ?shot|alt|alt text|png|svg|spacer)"
    r"(?:[\W\d_]|at|[ap]m)*$|\b(?:logo|avatar)$|^no description has been|^enter image desc"
    # Sphinx gives a diagram its source for a label.
    r"|^(?:strict )?(?:di)?graph\b[^{]*\{|@start[a-z]|\w ?--?>>? ?\w.*\w ?--?>"
)
_MATHS_CLASS = re.compile(r"(?i)(?:^| )(?:math|tex|latex|equation)(?: |$)")
_MATHS_ADDRESS = re.compile(r"(?i)latex\.(?:php|codecogs)|/math/")
_BADGE = re.compile(r"(?i)badge|shields\.io")
_TICK = re.compile(r"(?:^|[ _/-])(?:check|checkmark|tick)(?:$|[ _.-])")
_CROSS = re.compile(r"(?:^|[_/-])(?:times|xmark|x|cross|close)(?:$|[ _.]|-(?:circle|lg|mark))")


@dataclass
class _Page:
    """What has been learnt of a page's elements, by node, as many pictures may share them."""

    has_text: dict[int, bool] = field(default_factory=dict)
    labelled: dict[int, bool] = field(default_factory=dict)
    said: dict[int, str] = field(default_factory=dict)  # The last label in each line.
    passed: set[int] = field(default_factory=set)

    def has_label(self, cell: LexborNode) -> bool:
        if cell.mem_id not in self.labelled:
            self.labelled[cell.mem_id] = any(map(_label, cell.css(_PICTURES)))
        return self.labelled[cell.mem_id]

    def shows_text(self, node: LexborNode) -> bool:
        """Whether it has any besides its pictures'."""
        if node.mem_id not in self.has_text:
            size = len(squash(node.text()))
            labels = (len(squash(inner.text())) for inner in node.css(_PICTURES) if _is_icon(inner))
            self.has_text[node.mem_id] = size > 0 and size > sum(labels)
        return self.has_text[node.mem_id]


def name_pictures(body: LexborNode) -> None:
    page = _Page()
    named = []
    for node in select(body, _PICTURES):
        if node.mem_id in page.passed or not _is_icon(node):
            continue
        if label := _words_for(node, page):
            named.append((node, label))
            page.passed.update(inner.mem_id for inner in node.css(_PICTURES))
    for node, label in named:
        _write(node, label)


def _is_spoken(node: LexborNode) -> bool:
    return any(name in SPOKEN_CLASSES for name in (node.attrs.get("class") or "").split())


def _is_icon(node: LexborNode) -> bool:
    """A span of words with a tooltip is none."""
    if node.tag in ("img", "svg") or _is_spoken(node):
        return True
    children = (child for child in node.iter(include_text=True) if child.tag != "svg")
    return not any(letter.isalnum() for child in children for letter in child.text())


def _words_for(node: LexborNode, page: _Page) -> str:
    line, link = _surroundings(node)
    if line is None:
        return ""
    if node.tag == "img" and _is_formula(node, line):
        return plain_tex(node.attrs.get("alt") or "")
    label = _label(node)
    cell = line if line.tag in _CELLS else line.parent
    row = cell.parent if cell and cell.tag in _CELLS else None
    if cell and row and not page.shows_text(cell) and page.shows_text(row):
        return _for_cell(node, label, cell, page)
    if (
        not label
        or label == page.said.get(line.mem_id)
        or not _is_telling(node, label, line, link, page)
    ):
        return ""
    page.said[line.mem_id] = label
    return label


def _for_cell(node: LexborNode, label: str, cell: LexborNode, page: _Page) -> str:
    """A cell with only an icon says something, even if nobody labelled it."""
    if not label and not page.has_label(cell):
        label = _sign(node)
    if not label or label == page.said.get(cell.mem_id):
        return ""
    page.said[cell.mem_id] = label
    return label


def _is_telling(
    node: LexborNode, label: str, line: LexborNode, link: LexborNode | None, page: _Page
) -> bool:
    """Whether a picture outside a table adds to what the page says."""
    source = node.attrs.get("src") or ""
    if _BADGE.search(source) or (link and page.shows_text(link)):
        return False
    if _is_spoken(node):
        return not link and line.tag in (*_CELLS, "li", "dd") and _follows_icon(node)
    if node.tag not in ("img", "svg") and node.attrs.get("role") != "img":
        return not link and line.tag in ("li", "dd") and not node.text().strip()
    if node.attrs.get("aria-hidden") == "true" or node.attrs.get("role") in (
        "presentation",
        "none",
    ):
        return False
    if node.tag not in ("img", "svg") and node.text().strip():
        return False  # An emoji speaks for itself.
    href = (link.attrs.get("href") or "") if link else ""
    if href.startswith("#"):
        return False
    if line.tag in ("p", "li", "dd", *_CELLS) and page.shows_text(line):
        # An icon often stands beside the very words that label it.
        beside = (other.text() for other in (node.prev, node.next) if other)
        return not any(label.casefold() in text.casefold() for text in beside)
    holder = line if line.tag == "figure" else line.parent
    caption = holder.css_first("figcaption") if holder and holder.tag == "figure" else None
    if caption and squash(label) in squash(caption.text()):
        return False
    is_button = node.tag == "img" and "//" in href and not _NO_LABEL.search(href[-6:])
    return is_button or len(_WORD.findall(label)) >= _FEWEST_WORDS


def _follows_icon(spoken: LexborNode) -> bool:
    """Or comes just before one."""
    for step in ("prev", "next"):
        other = getattr(spoken, step)
        if other is not None and other.is_empty_text_node:
            other = getattr(other, step)
        if other is not None and other.tag in ("svg", "i", "img", "span") and _is_icon(other):
            return True
    return False


def _surroundings(node: LexborNode) -> tuple[LexborNode | None, LexborNode | None]:
    """The block and the link that a picture is in. No block where it is not content."""
    link, parent = None, node.parent
    for _ in range(_FURTHEST_LINE):
        if parent is None or parent.tag in _NOT_CONTENT:
            break
        if parent.tag in _LINES or parent.tag == "body":
            return parent, link
        if parent.tag == "a":
            link = parent
        parent = parent.parent
    return None, None


def _is_formula(image: LexborNode, line: LexborNode) -> bool:
    holders = (image, image.parent, line, line.parent)
    classes = " ".join(holder.attrs.get("class") or "" for holder in holders if holder)
    is_maths = _MATHS_CLASS.search(classes) or _MATHS_ADDRESS.search(image.attrs.get("src") or "")
    return bool(is_maths) and not _NO_LABEL.search((image.attrs.get("alt") or "")[-6:])


def _label(node: LexborNode) -> str:
    attributes = node.attrs
    if _is_spoken(node):
        label = node.text()
    elif "alt" in attributes and not attributes.get("aria-label"):
        label = attributes.get("alt") or ""  # An empty one marks an ornament.
    else:
        label = attributes.get("aria-label") or attributes.get("title") or ""
    if not label and node.tag == "svg":
        label = " ".join(child.text() for child in node.iter() if child.tag in ("title", "desc"))
    label = " ".join(label.split())
    if len(label) > _LONGEST_LABEL or _NO_LABEL.search(label):
        return ""
    if shortcode := re.fullmatch(r":([\w+-]+):", label):
        return re.sub("[_-]", " ", shortcode[1])
    return label


def _sign(node: LexborNode) -> str:
    """A tick or a cross, known by the name that icon sets give it."""
    if node.tag == "input":
        return "✓" if "checked" in node.attrs else "✗"
    names = " ".join(node.attrs.get(name) or "" for name in ("class", "data-icon", "src"))
    if _TICK.search(names):
        return "✓"
    if _CROSS.search(names):
        return "✗"
    return node.text().strip() if node.attrs.get("aria-hidden") == "true" else ""


def _write(node: LexborNode, label: str) -> None:
    words = unshown(label) + GAP
    if not _is_beside_space(node):
        words = f" {words} "
    if node.tag == "svg" or _is_spoken(node):
        # These are cleared later, so a span takes their place.
        span = node.parser.create_node("span")
        for name in _KEPT_ATTRIBUTES:
            if name in node.attrs:
                values = (node.attrs.get(name) or "").split()
                span.attrs[name] = " ".join(v for v in values if v not in SPOKEN_CLASSES)
        span.insert_child(words)
        node.replace_with(span)
        return
    if "aria-hidden" in node.attrs:
        del node.attrs["aria-hidden"]
    remove(list(node.iter(include_text=True)))
    node.insert_child(words)


def _is_beside_space(node: LexborNode) -> bool:
    """Whether the text around a picture already keeps its label from touching other words."""
    before, after = node.prev, node.next
    if before is None or after is None or not (before.is_text_node and after.is_text_node):
        return False
    return not (before.text()[-1:].isalnum() or after.text()[:1].isalnum())
