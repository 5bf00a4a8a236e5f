"""A drawing's updates as HTML that only ever grows, for a page with no script to revise it."""

import re
from html import escape

from quoth.rendering.incremental import Append, Redraw
from quoth.rendering.to_html import CARET

_CLOSERS = re.compile(r"(?:</\w+>|<p>)+\Z")
# A marker may yet go in before trailing space, and a bracket may open a link.
_UNSURE = re.compile(r"(?:\s|<br>)*(?:!?\[[^\]<]{0,200}\]?|!|&amp;#?\w*|&lt;[^\s<]*)?\Z")
_TAG = re.compile(r"<(/?)(\w+)")
_OPENING = '<div dir="auto">'


class AppendOnly:
    def __init__(self) -> None:
        self._at = 0
        self._known = ""  # The open block up to its caret.
        self._sent = ""

    def update(self, update: Append | Redraw | None, *, final: bool = False) -> str:
        if update is None:
            return ""
        if isinstance(update, Append):
            self._known += escape(update.add, quote=False)
            return self._advance()
        blocks = update.blocks[self._at - update.at :]
        closed = blocks if final else blocks[:-1]
        html = "".join(map(self._close, closed))
        if len(blocks) > len(closed):
            before, caret, _ = blocks[-1].partition(CARET)
            self._known = before if caret else _CLOSERS.sub("", before)
            html += self._advance()
        return html

    def _advance(self) -> str:
        unsure = _UNSURE.search(self._known, max(0, len(self._known) - 300))
        sure = self._known[: unsure.start()] if unsure else self._known
        if len(sure) <= len(self._sent) or not sure.startswith(self._sent):
            return ""
        html = sure[len(self._sent) :] if self._sent else _OPENING + sure
        self._sent = sure
        return html

    def _close(self, block: str) -> str:
        sent, self._sent, self._known = self._sent, "", ""
        self._at += 1
        if not sent:
            return f"{_OPENING}{block}</div>"
        if block.startswith(sent):
            return f"{block[len(sent) :]}</div>"
        unclosed: list[str] = []
        for closing, tag in _TAG.findall(sent):
            if closing:
                unclosed.pop()
            elif tag not in ("br", "hr"):
                unclosed.append(f"</{tag}>")
        return (
            f'{"".join(reversed(unclosed))}</div><div class="quoth-redone" dir="auto">{block}</div>'
        )
