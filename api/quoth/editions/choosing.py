"""The part of a site that one visitor reads: one version, and one language of each page."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, NamedTuple

from quoth.editions.versions import Page, tree_of, trees_of
from quoth.labels import primary
from quoth.pages.languages import tag_key
from quoth.pages.model import Facts
from quoth.pages.urls import page_key

_CACHED_EDITIONS = 64

Versions = tuple[tuple[str, str], ...]  # Each versioned tree, and the version that is read.


class Wish(NamedTuple):
    """What a visitor has named, or is reading. The site may have neither."""

    versions: dict[str, str] | None = None  # By tree.
    language: str = ""


@dataclass(frozen=True)
class Edition:
    versions: Versions
    language: str  # Empty on a site with no translations.
    hidden: frozenset[str] = field(repr=False)  # The paths of the pages that it leaves out.
    pages: list[range] = field(repr=False)  # The numbers of the others,
    passages: list[range] = field(repr=False)  # and the ids of their passages.
    size: int  # In bytes of text.

    def allows(self, page: Facts) -> bool:
        return page.path not in self.hidden


class Editions(Generic[Page]):
    """An index's editions. The first version and language in it are the defaults."""

    def __init__(
        self,
        passages: list[tuple[Page, range]],
        sizes: list[int],
        page_at: Callable[[str], Page | None],
        base_path: str,
    ) -> None:
        """`passages` has each page with the ids of its passages, and `sizes` the bytes of each."""
        self._pages = [page for page, _ in passages]
        self._ids = [ids for _, ids in passages]
        self._sizes, self._page_at, self._base_path = sizes, page_at, base_path
        self.trees = {tree: list(versions) for tree, versions in trees_of(self._pages).items()}
        self._copies: defaultdict[str, list[Page]] = defaultdict(list)
        self._folders: defaultdict[str, list[Page]] = defaultdict(list)
        self._aliases: dict[tuple[str, str], str] = {}
        self.languages: list[str] = []
        self._edition = lru_cache(_CACHED_EDITIONS)(self._select)
        self._translations = lru_cache(_CACHED_EDITIONS)(self._translated)
        # An index of format 1 has no places, and a plain site's only repeat its paths.
        has_places = any(page.place for page in self._pages)
        if has_places and any(page.place != page_key(page.path) for page in self._pages):
            self._survey()

    def choose(self, versions: dict[str, str] | None = None, language: str = "") -> Edition:
        """The defaults stand in for a tree that is not given, and a language that is lacking."""
        chosen = {tree: names[0] for tree, names in self.trees.items()} | (versions or {})
        known = sorted(self.languages, key=lambda tag: _distance(tag, tag_key(language)))
        return self._edition(tuple(chosen.items()), known[0] if known else "")

    def at(self, address: str) -> tuple[dict[str, str], str]:
        """The versions and language of an address, even one that is not indexed."""
        page = self._page_at(address)
        pages = [page] if page else self._neighbours(address)
        names = {page.version for page in pages}
        languages = {tag_key(page.lang) for page in pages}
        name = names.pop() if len(names) == 1 else ""
        versions = {tree: name for tree, known in self.trees.items() if name in known}
        return versions, languages.pop() if len(languages) == 1 else ""

    def copy_in(self, edition: Edition, page: Page | None) -> Page | None:
        """The same page in an edition, if that has it."""
        if page is None or edition.allows(page):
            return page
        return next(filter(edition.allows, self._copies[page.place]), None)

    def translations(self, edition: Edition) -> list[range]:
        """The passages that an edition leaves out only for their language."""
        return self._translations(edition.versions, edition.language)

    def copies_at(self, place: str) -> list[Page]:
        """A page in all its versions and languages."""
        return self._copies.get(place, [])

    def alias(self, tree: str, name: str) -> str | None:
        """The version that a name such as `stable` leads to, if it has no pages of its own."""
        return self._aliases.get((tree, name))

    def home(self, edition: Edition) -> Page | None:
        """The site's front page, or else that of the edition's own folder."""
        if front := self.copy_in(edition, self._page_at("")):
            return front
        fronts = (p for p in self._folders.get("", ()) if p.url.endswith("/") and edition.allows(p))
        return min(fronts, key=lambda page: len(page.place), default=None)

    def _survey(self) -> None:
        for page in self._pages:
            self._copies[page.place].append(page)
            names = page.path.split("/")
            for copy in page.copies:
                for own, other in zip(names, copy.split("/"), strict=False):
                    if own == page.version != other:
                        self._aliases[tree_of(page), other] = own
            for depth in range(len(names)):
                self._folders["/".join(names[:depth])].append(page)
        languages = list(dict.fromkeys(tag_key(page.lang) for page in self._pages))
        self.languages = languages if len(languages) > 1 else []

    def _neighbours(self, address: str) -> list[Page]:
        folder = page_key(address.removeprefix(self._base_path))
        while folder and folder not in self._folders:
            folder = folder.rpartition("/")[0]
        return self._folders[folder] if folder else []

    def _select(self, versions: Versions, language: str) -> Edition:
        hidden = set()
        chosen = dict(versions)
        for copies in self._copies.values():
            current = [page for page in copies if _is_in(page, chosen)]
            # Of equals the first wins, which is in the site's main language if any is.
            tags = [tag_key(page.lang) for page in current]
            best = min(tags, key=lambda tag: _distance(tag, language), default="")
            shown = {page.path for page in current if tag_key(page.lang) == best}
            hidden |= {page.path for page in copies} - shown
        numbers = _runs(at for at, page in enumerate(self._pages) if page.path not in hidden)
        passages = self._passages_of(numbers)
        size = sum(sum(self._sizes[run.start : run.stop]) for run in passages)
        return Edition(versions, language, frozenset(hidden), numbers, passages, size)

    def _translated(self, versions: Versions, language: str) -> list[range]:
        hidden, chosen = self._edition(versions, language).hidden, dict(versions)
        pages = enumerate(self._pages)
        numbers = (at for at, page in pages if page.path in hidden and _is_in(page, chosen))
        return self._passages_of(_runs(numbers))

    def _passages_of(self, numbers: list[range]) -> list[range]:
        return [range(self._ids[run[0]].start, self._ids[run[-1]].stop) for run in numbers]


def _is_in(page: Facts, versions: dict[str, str]) -> bool:
    return not page.version or page.version == versions[tree_of(page)]


def _distance(tag: str, wanted: str) -> int:
    if tag == wanted:
        return 0
    return 1 if primary(tag) == primary(wanted) else 2


def _runs(numbers: Iterable[int]) -> list[range]:
    runs: list[range] = []
    for number in numbers:
        if runs and runs[-1].stop == number:
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs
