"""The names that sites give their versions, and how they are ordered."""

import re
from collections.abc import Collection, Iterable
from typing import TypeVar

from quoth.pages.model import Facts

Page = TypeVar("Page", bound=Facts)

# Stands in a page's place for its version's folder, as in `docs/{version}/install`.
SLOT = "{version}"
UNNAMED = "current"  # A version that has no folder of its own, and declares no name.
RELEASED = ("stable", UNNAMED, "latest", "release")  # The likeliest default first.
UNRELEASED = (
    "next", "dev", "devel", "develop", "development", "main", "master", "trunk", "nightly",
    "unstable", "edge", "canary", "beta", "preview", "prerelease", "snapshot", "unreleased",
)  # fmt: skip
ALIASES = (*RELEASED, *UNRELEASED, "lts", "legacy", "previous")

_NUMBERED = re.compile(
    r"""(?ix) (?: (?:v|ver|version|release)[-_.]? | [a-z][a-z-]*(?: [-_]v | -(?=\d+\.[\dx]) ) )?
    (?P<number> \d{1,8} (?:[._-]\d{1,8})* ) (?:\.x)*
    (?: [-._]?(?P<early> a|b|rc|alpha|beta|dev|pre|preview|next|snapshot)[-.]?\d*
      | [-.](?:lts|stable|latest) )?"""
)


def tree_of(page: Facts) -> str:
    """The folder whose versions this page belongs to. A site may have one for each product."""
    return page.place.partition(SLOT)[0] if page.version else ""


def trees_of(pages: Iterable[Page]) -> dict[str, dict[str, list[Page]]]:
    """The pages of each version, by tree, in the order given."""
    trees: dict[str, dict[str, list[Page]]] = {}
    for page in pages:
        if page.version:
            trees.setdefault(tree_of(page), {}).setdefault(page.version, []).append(page)
    return trees


def has_folder(page: Facts) -> bool:
    return page.version in page.path.split("/")[:-1]


def number_of(name: str) -> tuple[int, ...]:
    """(4, 10) for `v4.10`, (1,) for `1.x`, and nothing for a name with no version number."""
    found = _NUMBERED.fullmatch(name)
    return tuple(map(int, re.findall(r"\d+", found["number"]))) if found else ()


def newest(names: Collection[str]) -> str:
    """The stable version, or else the newest that is released, or else the newest."""
    return max(sorted(names), key=_standing)


def find_version(wanted: str, names: Collection[str]) -> str | None:
    """The version that someone means: `2` may mean `v2.4`, and `1.3` may mean `1.x`."""
    wanted = wanted.lower()
    if exact := [name for name in names if name.lower() == wanted]:
        return exact[0]
    if wanted in RELEASED:
        return newest(names)
    if wanted in UNRELEASED:
        return min((name for name in names if name.lower() in UNRELEASED), default=None)
    if not (number := number_of(wanted)):
        return None
    numbers = {name: own for name in names if (own := number_of(name))}
    within = [name for name, own in numbers.items() if own[: len(number)] == number]
    around = [name for name, own in numbers.items() if number[: len(own)] == own]
    if within:
        return newest(within)
    return max(around, key=lambda name: len(numbers[name]), default=None)


def _standing(name: str) -> tuple[int, tuple[int, ...]]:
    if name.lower() in RELEASED:
        return 4, (-RELEASED.index(name.lower()),)
    if found := _NUMBERED.fullmatch(name):
        return (1 if found["early"] else 3), number_of(name)
    return (0 if name.lower() in UNRELEASED else 2), ()
