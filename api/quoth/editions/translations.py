"""Finding which pages are translations of each other."""

import re
from collections import Counter, defaultdict

from quoth.labels import primary
from quoth.pages.languages import guess_language, tag_key
from quoth.pages.model import Document, prose_sample

_TAG = r"[a-z]{2,3}(?:[-_](?:hans|hant|latn|cyrl))?(?:[-_](?:[a-z]{2}|\d{3}))?"
_FOLDER = re.compile(_TAG, re.IGNORECASE)
# Countries that stand in for their language in a folder's name.
_COUNTRIES = {"cn": "zh", "tw": "zh", "jp": "ja", "kr": "ko", "br": "pt", "ua": "uk", "cz": "cs"}
_SAMPLED_PAGES = 10


def correct_languages(documents: list[Document]) -> None:
    """A language's folder outvotes a page in it, whose theme may declare one language for all."""
    folders = defaultdict(list)
    for document in documents:
        names = document.path.split("/")[:-1]
        for depth, name in enumerate(names):
            if _FOLDER.fullmatch(name):
                folders[tuple(names[: depth + 1])].append(document)
    for (*_, name), pages in folders.items():
        tags = [page.lang for page in pages if _stands_for(name, page.lang)]
        if 2 * len(tags) < len(pages):
            sample = " ".join(prose_sample(page.blocks) for page in pages[:_SAMPLED_PAGES])
            guessed = guess_language(sample)
            # English is also the guess for any text that cannot be told.
            if guessed == "en" or not _stands_for(name, guessed):
                continue
            tags = [name if primary(name) == guessed else guessed]
        for page in pages:
            if not _stands_for(name, page.lang):
                page.lang = tags[0]


def without_language(document: Document) -> str:
    """A page's path less its language: `a.html` for `fr/a.html`, `a-fr.html` and `a.fr.html`."""
    *folders, file = document.path.split("/")
    for depth, name in enumerate(folders):
        if _FOLDER.fullmatch(name) and _stands_for(name, document.lang):
            return "/".join([*folders[:depth], *folders[depth + 1 :], file])
    if not (language := re.escape(primary(document.lang))):
        return document.path
    suffix = rf"(?i)(?<=[^/])[-._]{language}(?:[-_](?:[a-z]{{2}}|han[st]))?"
    return re.sub(suffix + r"(?=(?:/index)?\.\w+$)", "", document.path)


def join_by_slug(documents: list[Document], paths: dict[str, str]) -> None:
    """Pelican writes `tea-fr.html` at the root, even if the original is `posts/2026/tea/`."""
    originals = defaultdict(list)
    for document in documents:
        if paths[document.path] == document.path:
            originals[document.version, document.place.rpartition("/")[2]].append(document)
    for document in documents:
        path = paths[document.path]
        has_suffix = path != document.path and path.count("/") == document.path.count("/")
        named = originals.get((document.version, document.place.rpartition("/")[2]), [])
        if has_suffix and len(named) == 1 and tag_key(named[0].lang) != tag_key(document.lang):
            document.place = named[0].place


def main_language(documents: list[Document]) -> str:
    """The one that paths leave unsaid, or else English, or else the one with most pages."""
    plain = (page for page in documents if without_language(page) == page.path)
    unsaid = Counter(tag_key(page.lang) for page in plain)
    counts = Counter(tag_key(page.lang) for page in documents)
    return max(counts, key=lambda tag: (unsaid[tag], primary(tag) == "en", counts[tag]))


def _stands_for(folder: str, lang: str) -> bool:
    return primary(lang) in (primary(folder), _COUNTRIES.get(folder.lower()))
