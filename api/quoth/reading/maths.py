"""Formulas, powers and indices, written once and so that they keep their meaning."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from quoth.pages.model import CODE_OFF, CODE_ON, unshown
from quoth.reading.mathml import grouped, linear
from quoth.reading.regions import remove
from quoth.reading.tex import plain_tex
from quoth.reading.tree import select

_RAISED = "\ufde3"
_LOWERED = "\ufde4"
_LEVEL = "\ufde5"

# Each of these holds one formula, often twice over: to be seen and to be read aloud.
_FORMULAS = "math, mjx-container, .katex, .mwe-math-element, script[type^='math/']"
_MATHJAX_2_COPIES = ("MathJax", "mjx-chtml")
_SOURCES = ("alttext", "data-latex", "aria-label", "alt")

_TEX_BODY = r"(?:[^\\$\ufdd0-\ufdef]|\\[^()\[\]\ufdd0-\ufdef]){1,2000}+"
_TEX = re.compile(
    rf"{CODE_ON}[^{CODE_ON}{CODE_OFF}]*+"
    rf"|\\\((?! \w+ \\\))({_TEX_BODY})\\\)|\\\[(?! \w+ \\\])({_TEX_BODY})\\\]|\$\$({_TEX_BODY})\$\$"
    # Single dollars are as often money, so these need a sign of TeX between them.
    rf"|(?<![\w$])\$(?=[^$\s])(?=[a-zA-Z]\$|[^$]{{0,200}}?(?:\\[a-zA-Z]|\^|_\{{))({_TEX_BODY})(?<!\s)\$(?!\w)"
    r"|(\\begin\{(?:equation|align|gather)\*?\}.{1,2000}?\\end\{(?:equation|align|gather)\*?\})"
)
_SCRIPT = re.compile(f"([{_RAISED}{_LOWERED}])([^{_RAISED}-{_LEVEL}]*){_LEVEL}")
_SCRIPTED_WORD = re.compile(
    rf"(?<!\w)\w*+(?:[{_RAISED}{_LOWERED}][^{_RAISED}-{_LEVEL}]*+{_LEVEL}\w*+)+"
)
_SMALL_DIGITS = {
    _RAISED: str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"),
    _LOWERED: str.maketrans("0123456789−", "₀₁₂₃₄₅₆₇₈₉₋"),
}
_INDEX = re.compile(r"[-−+]?\(?\w[\w ()+*/=.,−–-]{0,20}")
# Endings of ordinals, trade marks and badges such as "new".
_RAISED_WORD = re.compile(r"(?i)st|nd|rd|th|er|re|e|o|ª|º|tm|sm|[^\W\d_]{3,}.*")


def spell_formulas(body: LexborNode) -> None:
    formulas = select(body, _FORMULAS)
    done: set[int] = set()
    for node in formulas:
        if node.mem_id in done:
            continue
        done.update(inner.mem_id for inner in node.css(_FORMULAS))
        text = _formula(node)
        before = node.prev
        if text[:1].isdigit() and before is not None and before.text()[-1:].isdigit():
            text = f" {text}"  # A whole number and its fraction.
        if node.tag == "script":
            remove(_copies_before(node))
            node.replace_with(unshown(text))
        elif text:
            remove(list(node.iter(include_text=True)))
            node.insert_child(unshown(text))


def mark_scripts(root: LexborNode) -> None:
    """Mark what is raised or lowered, for `spell_inline` to find in the text."""
    remove(select(root, "span.eqno"))  # A formula's number would read as a factor.
    for node in select(root, "sup, sub"):
        text = node.text().strip()
        is_word = node.tag == "sup" and _RAISED_WORD.fullmatch(text)
        if _INDEX.fullmatch(text) and not is_word and not node.css_first("a"):
            node.insert_before(_RAISED if node.tag == "sup" else _LOWERED)
            node.insert_after(_LEVEL)


def spell_scripts(text: str) -> str:
    """Ten cubed is not 103."""
    if _LEVEL not in text:
        return text
    text = _SCRIPTED_WORD.sub(_scripted_word, text)
    # These are left where one script holds another.
    text = text.replace(_RAISED, unshown("^(")).replace(_LOWERED, unshown("_("))
    return text.replace(_LEVEL, unshown(")"))


def spell_inline(text: str) -> str:
    """Scripts, and the TeX that a visitor sees only once it is typeset."""
    text = spell_scripts(text)
    return _TEX.sub(_typeset, text) if "\\" in text or "$" in text else text


def _typeset(found: re.Match[str]) -> str:
    return unshown(plain_tex(found[found.lastindex])) if found.lastindex else found[0]


def _scripted_word(word: re.Match[str]) -> str:
    scripts = _SCRIPT.findall(word[0])
    if all(re.fullmatch("−?[0-9]+", script) for _, script in scripts):
        # A browser's search takes these digits for plain ones.
        return _SCRIPT.sub(lambda found: found[2].translate(_SMALL_DIGITS[found[1]]), word[0])
    before = word.string[word.start() - 1 : word.start()]
    if word[0][0] in (_RAISED, _LOWERED) and before not in (")", "]", CODE_OFF):
        return _SCRIPT.sub(r"\2", word[0])  # With no base it is small print, or a note's mark.
    return unshown(_SCRIPT.sub(_with_sign, word[0]))


def _with_sign(found: re.Match[str]) -> str:
    sign = "^" if found[1] == _RAISED else "_"
    script = found[2] if re.fullmatch(r"[-−]\d+", found[2]) else grouped(found[2])
    runs_on = found.string[found.end() : found.end() + 1].isalnum()
    return sign + script + (" " if runs_on else "")


def _formula(node: LexborNode) -> str:
    if node.tag == "script":
        if "mml" not in (node.attrs.get("type") or ""):
            return plain_tex(node.text().replace("% <![CDATA[", "").replace("%]]>", ""))
        node = LexborHTMLParser(node.text()).body or node
    math = node.css_first("math") or node.css_first("[data-mml-node=math], mjx-math")
    if math and (text := linear(math)):
        return text
    if source := node.css_first("annotation[encoding*=tex i]"):
        return plain_tex(source.text())
    for name in _SOURCES:
        if holder := node.css_first(f"[{name}]"):
            return plain_tex(holder.attrs.get(name) or "")
    # KaTeX's drawing alone reads rightly only where nothing is stacked.
    return "" if node.css_first(".vlist") else " ".join(node.text().split())


def _copies_before(script: LexborNode) -> list[LexborNode]:
    """MathJax 2 puts a preview, and then its drawing, before the source."""
    copies = []
    node = script.prev
    while node is not None and (node.is_element_node or node.is_empty_text_node):
        if node.is_element_node:
            if not (node.attrs.get("class") or "").startswith(_MATHJAX_2_COPIES):
                break
            copies.append(node)
        node = node.prev
    return copies
