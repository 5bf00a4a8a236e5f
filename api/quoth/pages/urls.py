"""The many spellings of one page's address."""

import re
from urllib.parse import quote, unquote

HTML_SUFFIXES = (".html", ".htm", ".xhtml")

_FILE_ENDING = re.compile(r"\.[a-zA-Z]\w{1,4}$")
_ENDING = re.compile(r"(?i)(?:(?:^|/)index)?\.x?html?$")


def is_html(path: str) -> bool:
    return path.lower().endswith(HTML_SUFFIXES)


def is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


def is_elsewhere(url: str) -> bool:
    """A page of one of the `other_sites` has its whole address for its url and its path."""
    return url.startswith(("https://", "http://"))


def is_page_path(target: str) -> bool:
    """Whether a link stays on its host, and leads to a page there and not to a file."""
    return target.startswith("/") and not _FILE_ENDING.search(page_key(target))


def url_of(path: str) -> str:
    """The address, relative to the site's root, at which a file is served."""
    return quote(re.sub(r"(^|/)index\.html$", r"\1", path), errors="surrogateescape")


def page_key(url: str) -> str:
    """The same for `a`, `a/`, `a.html`, `/a/index.html` and `a?b#c`."""
    path = unquote(url.partition("#")[0].partition("?")[0])
    return _ENDING.sub("", path).strip("/")
