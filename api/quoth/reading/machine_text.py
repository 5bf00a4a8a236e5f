"""Text that was written by a program or for one: a notebook's prompts and logs, and diagrams."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from quoth.pages.model import unshown
from quoth.reading.regions import HEADINGS, remove
from quoth.reading.tree import Tree, select

_PROMPTS = """
    .jp-InputPrompt, .jp-OutputPrompt, .input_prompt, .output_prompt, .nbinput > .prompt,
    .nboutput > .prompt, .output_area > .prompt, .clipboard-copy-txt, .zeroclipboard-container,
    .output_stderr, .cell-output-stderr, .output.stderr, .output_area.stderr,
    [data-mime-type='application/vnd.jupyter.stderr']"""
_OUTPUTS = """
    .jp-OutputArea-output, .output_area, .cell_output, .cell-output, .sphx-glr-script-out"""
_DRAWN = ("mermaid", "plantuml", "graphviz", "wavedrom", "nomnoml", "vegalite", "uml-flowchart")
_DIAGRAMS = ", ".join(f"pre.{name}, div.{name}, code.{name}" for name in _DRAWN)
_DRAWN_FROM_CODE = ("mermaid", "plantuml")
_DESCRIPTION = re.compile(r"(?m)^[ \t]*acc(?:Title|Descr) *: *(.+)")
_OBJECT = re.compile(r"\[?<(?:Figure size|Axes|matplotlib\.|IPython\.|[\w.]+ (?:object )?at 0x).*")
_NUMBER = re.compile(r"[\d\W]+")
_MOST_ALIKE = 5
_MOST_LINES = 30


def mark_diagrams(tree: Tree) -> None:
    """Code in a diagram's language is a sample, unless the page has a script to draw it."""
    for name in _DRAWN_FROM_CODE:
        blocks = select(tree, f".language-{name}, [data-lang={name}], [data-language={name}]")
        if blocks and any(name in (script.html or "").lower() for script in tree.tags("script")):
            for block in blocks:
                block.attrs["class"] = f"{block.attrs.get('class') or ''} {name}"
            tree.take_stock()


def trim_machine_text(root: LexborNode) -> None:
    if root.css_first("pre, .mermaid, .plantuml, .graphviz") is None:
        return
    doomed = select(root, _PROMPTS)
    for diagram in select(root, _DIAGRAMS):
        if not diagram.css_first(f"{HEADINGS}, p, img"):
            if described := ". ".join(_DESCRIPTION.findall(diagram.text())):
                diagram.insert_before(unshown(described))
            doomed.append(diagram)
    remove([node for node in doomed if node.mem_id != root.mem_id])
    logs = {pre.mem_id: pre for output in select(root, _OUTPUTS) for pre in output.css("pre")}
    for log in logs.values():
        lines = log.text().strip("\n").split("\n")
        if (kept := _shorten(lines)) != lines:
            remove(list(log.iter(include_text=True)))
            log.insert_child("\n".join(kept))


def _shorten(lines: list[str]) -> list[str]:
    """Of lines that differ only in their numbers, the last has the result."""
    lines = [line for line in lines if not _OBJECT.fullmatch(line)]
    shapes = [_NUMBER.sub(" ", line).strip() for line in lines]
    counts = Counter(shapes)
    last = {shape: at for at, shape in enumerate(shapes)}
    kept = [
        at
        for at, shape in enumerate(shapes)
        if not shape or counts[shape] <= _MOST_ALIKE or at == last[shape]
    ]
    if len(kept) > _MOST_LINES:
        kept = kept[: _MOST_LINES // 3] + kept[-_MOST_LINES // 3 :]
    short = []
    for before, at in zip([-1, *kept], kept, strict=False):
        if at > before + 1:
            short.append(unshown("…"))
        short.append(lines[at])
    return short
