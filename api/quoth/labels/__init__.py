"""The words that visitors see, one file for each language."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "de", "es", "fr", "pt", "ru", "ja", "zh", "ar")


def primary(tag: str) -> str:
    """`pt` for `pt-BR` and `PT_br`."""
    return re.split("[-_]", tag.strip().lower())[0]


def labels_for(tag: str) -> dict[str, str]:
    """English stands in for a language with no labels."""
    return _load(primary(tag) if primary(tag) in LANGUAGES else "en")


def statements_for(tag: str) -> dict[str, dict[str, str]]:
    """How facts are worded (`says`), and asked for (`asks`). English stands in here too."""
    languages = _load("statements")
    wording: dict[str, dict[str, str]] = languages.get(primary(tag), languages["en"])
    return wording


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{name}.toml").read_text("utf-8"))
