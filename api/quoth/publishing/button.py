"""The Ask button: a real link, and a loader that is the same on every page."""

import base64
import codecs
import hashlib
import re
from dataclasses import dataclass
from html import escape
from urllib.parse import urlsplit

from quoth.labels import labels_for
from quoth.settings import Settings

# It has no "<" or "&", so that it is valid in XHTML too. Changing it changes LOADER_HASH, which
# owners have in their Content-Security-Policy.
LOADER = (
    "{let a=document.currentScript.previousElementSibling,"
    "g=_=>location=a.href,"
    "o=s=>import(a.dataset.quoth).then(m=>m.open(a,s));"
    # Set from here, a style needs no 'unsafe-inline'.
    'a.style=a.dataset.css||"";'
    "a.onclick=e=>{if(!(e.ctrlKey|e.metaKey|e.shiftKey)){"
    "let t=setTimeout(g,9e3);"
    'o(""+getSelection()).then(_=>clearTimeout(t),g);return!1}};'
    # Set only while the panel is open, to bring it along to the next page.
    "try{if(sessionStorage.quoth)o()}catch{}}"
)
LOADER_HASH = "sha256-" + base64.b64encode(hashlib.sha256(LOADER.encode()).digest()).decode()

_CORNER = (
    "position:fixed;z-index:2147483646;bottom:20px;inset-inline-end:20px;padding:10px 20px;"
    "border:0;border-radius:24px;background:var(--quoth-accent,#5636c9);color:#fff;"
    "font:600 15px/1.4 system-ui,sans-serif;text-decoration:none;box-shadow:0 2px 12px #0004"
)
_CORNER_STYLE = f"<noscript><style>a[data-quoth]{{{_CORNER}}}</style></noscript>"
_OURS = re.compile(
    r'(?P<corner><quoth-corner [^>]*>)?<a href="[^"]*" data-quoth="[^"]*"[^>]*>[^<]*</a>'
    r"<script>[^<]*</script>(?:<noscript><style>[^<]*</style></noscript></quoth-corner>)?"
)
_ANY = re.compile(r"""(?i)<a\s(?:[^<>]{0,2000}\s)?data-quoth[\s=>]""")
_END = re.compile(r"(?i)<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|(</body|</html)", re.DOTALL)
_LANG = re.compile(r"""(?i)<html\s[^>]*?\blang=["']?([\w-]+)""")
_WIDE_CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def api_address(settings: Settings, base_path: str) -> str:
    """The address of the Ask routes if they are on another origin, or else ""."""
    if not settings.api_url:
        return ""
    named = urlsplit(settings.api_url).path + "/"
    routes = f"{base_path}{settings.ask_path}/"
    # An owner may well write the base path, or all of it, into api_url.
    already = next((part for part in (routes, base_path) if named.endswith(part)), "/")
    return f"{settings.api_url}/".removesuffix(already) + routes


@dataclass(frozen=True)
class Button:
    ask_path: str
    api: str
    site_lang: str

    def html(self, root: str, lang: str, *, corner: bool = False, label: str = "") -> str:
        """`root` leads from the page to the site's root, and ends with a slash."""
        labels = labels_for(lang or self.site_lang)
        page = f"{root}{self.ask_path}/"
        query = "" if labels is labels_for(self.site_lang) else f"?lang={labels['lang']}"
        style = f' data-css="{_CORNER}"' if corner else ""
        link = (
            f'<a href="{escape(page + query)}" data-quoth="{escape(self.api or page)}chat.js"'
            f'{style} rel="nofollow">{escape(label or labels["ask"])}</a>'
        )
        html = f"{link}<script>{LOADER}</script>"
        if corner:
            # A landmark, so that a screen reader can find it. No site has styles for this tag.
            opening = f'<quoth-corner role="complementary" aria-label="{escape(labels["title"])}">'
            html = f"{opening}{html}{_CORNER_STYLE}</quoth-corner>"
        # In ASCII, it suits a page in any charset.
        return html.encode("ascii", "xmlcharrefreplace").decode()

    def add(self, page: bytes, root: str) -> bytes:
        """The page with exactly one button, and every other byte as it was."""
        # Latin-1 maps bytes to characters one to one, whatever the page's real charset.
        codec = _WIDE_CODECS.get(page[:2], "latin-1") if len(page) % 2 == 0 else "latin-1"
        text = page.decode(codec, "surrogatepass")
        lang = _LANG.search(text, 0, 4000)
        corner = self.html(root, lang[1] if lang else "", corner=True)
        if "data-quoth" in text and _ANY.search(text):
            first = _OURS.search(text)
            if first:
                kept = corner if first["corner"] else first[0]
                text = text[: first.start()] + kept + _OURS.sub("", text[first.end() :])
        else:
            ends = {end[1].lower(): end.start() for end in _END.finditer(text) if end[1]}
            at = ends.get("</body", ends.get("</html", len(text)))
            text = text[:at] + corner + text[at:]
        return text.encode(codec, "surrogatepass")


def relative_root(path: str) -> str:
    return "../" * path.count("/") or "./"
