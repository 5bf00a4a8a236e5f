"""Which version and language of a site each page belongs to."""

from collections import Counter, defaultdict
from collections.abc import Callable

from quoth.editions import translations
from quoth.editions.addresses import Naming, join_alternates
from quoth.editions.aliases import find_aliases
from quoth.editions.version_folders import assign_versions, without_shelves
from quoth.editions.versions import (
    SLOT,
    find_version,
    has_folder,
    newest,
    number_of,
    tree_of,
    trees_of,
)
from quoth.errors import QuothError
from quoth.pages.languages import tag_key
from quoth.pages.model import Document
from quoth.pages.urls import page_key
from quoth.terminal import counted


def settle_editions(
    documents: list[Document], named: Naming, source: Callable[[str], bytes], wanted: str | None
) -> None:
    """Give each page its version and place, and put the default version and language first.

    The source shows which folders are aliases. Raises QuothError if the owner has `wanted` a
    default version that the site lacks.
    """
    if not documents:
        return
    translations.correct_languages(documents)
    paths = without_shelves({page.path: translations.without_language(page) for page in documents})
    for document in documents:
        document.place = page_key(paths[document.path])
    assign_versions(documents, paths)
    translations.join_by_slug(documents, paths)
    join_alternates(documents, named)
    defaults = _default_versions(documents, source, wanted)
    if any(document.place != page_key(document.path) for document in documents):
        _arrange(documents, defaults)


def describe(documents: list[Document]) -> list[str]:
    """A line for each versioned tree, and one for the languages if there are several."""
    lines = [
        f"versions in /{tree}: {_tally({name: len(pages) for name, pages in versions.items()})}"
        for tree, versions in trees_of(documents).items()
    ]
    languages = Counter(tag_key(document.lang) for document in documents)
    return [*lines, f"languages: {_tally(languages)}"] if len(languages) > 1 else lines


def _tally(counts: dict[str, int]) -> str:
    default = next(iter(counts))
    return ", ".join(
        f"{name} ({'default, ' if name == default else ''}{counted(count, 'page')})"
        for name, count in counts.items()
    )


def _default_versions(
    documents: list[Document], source: Callable[[str], bytes], wanted: str | None
) -> dict[str, str]:
    trees, defaults, chosen = trees_of(documents), {}, {}
    for tree, versions in trees.items():
        aliases = find_aliases(versions, source)
        # The version that needs no folder is the one that the site itself shows by default.
        bare = [name for name, pages in versions.items() if not all(map(has_folder, pages))]
        defaults[tree] = bare[-1] if bare else _stable(set(versions), aliases)
        if wanted and (name := aliases.get(wanted) or find_version(wanted, versions)):
            chosen[tree] = name
    if wanted and not chosen:
        known = ", ".join(sorted(set().union(*trees.values()))) or "no versions"
        raise QuothError(
            f"Invalid setting default_version: the site has no version {wanted!r}. It has {known}."
        )
    return defaults | chosen


def _stable(names: set[str], aliases: dict[str, str]) -> str:
    best = newest(names | aliases.keys())
    # A numbered version that `dev` leads to is not released yet.
    if best == aliases.get("dev") and len(names) > 1:
        best = newest(names - {best})
    return aliases.get(best, best)


def _arrange(documents: list[Document], defaults: dict[str, str]) -> None:
    """The index takes its defaults from this order, and searches an edition as a few ranges."""
    main = translations.main_language(documents)
    languages = defaultdict(set)
    for document in documents:
        languages[document.version, document.place].add(tag_key(document.lang))

    def position(page: Document) -> tuple[object, ...]:
        is_default = not page.version or page.version == defaults[tree_of(page)]
        version = () if is_default else (number_of(page.version), page.version)
        lang = tag_key(page.lang)
        translated_to = sorted(languages[page.version, page.place])
        return version, lang != main, lang, tree_of(page), SLOT in page.place, translated_to

    documents.sort(key=position)
