"""The words that visitors see, one file for each language."""

import re
import tomllib
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "de", "es", "fr", "pt", "ru", "ja", "zh", "ar")


def primary(tag: str) -> str:
    """`pt` for `pt-BR` and `PT_br`."""
    return re.split("[-_]", tag.strip().lower())[0]


def labels_for(tag: str) -> dict[str, str]:
    """English stands in for a language with no labels."""
    return _load(primary(tag) if primary(tag) in LANGUAGES else "en")


@cache
def _load(language: str) -> dict[str, str]:
    return tomllib.loads((files(__name__) / f"{language}.toml").read_text("utf-8"))
