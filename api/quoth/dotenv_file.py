"""The owner's `.env`. Its parser skips what it cannot read, and a skipped cap is no cap."""

import difflib
import io
import re
from collections.abc import Collection
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from quoth.errors import QuothError
from quoth.files import read_text

_OURS = re.compile(r"(?im)^[^#=\n]*?\b((?:QUOTH|ANTHROPIC)_\w+|(?:Q\w{3,5}_)?DAILY_BUDGET_USD)")


def checked_dotenv(folder: Path, known: Collection[str]) -> Path | None:
    """The file, if there is one. Raises QuothError for a setting in it that would be ignored.

    `known` has the QUOTH_ names. Lines for other programs are theirs, and no value is repeated.
    """
    path = folder / ".env"
    if not path.is_file():
        return None
    text = read_text(path)
    values = dotenv_values(stream=io.StringIO(text)) if "${" in text else {}
    for binding in parse_stream(io.StringIO(text)):
        for found in _OURS.finditer(binding.original.string):
            name = found[1]
            line = binding.original.line + found.string.count("\n", 0, found.start(1))
            if binding.original.string.strip() == name and name.startswith("ANTHROPIC_"):
                continue  # To Docker, a bare name passes the variable on.
            if name != binding.key or binding.value is None:
                fault = "cannot be read. Write it as NAME=value, on a line of its own"
            elif name.upper() not in known and not name.upper().startswith("ANTHROPIC_"):
                close = difflib.get_close_matches(name.upper(), known, n=1)
                remedy = f"Change it to {close[0]}, or remove it" if close else "Remove it"
                fault = f"is not a setting. {remedy}"
            elif name.upper() in known and binding.value and values.get(name) == "":
                fault = "takes its value from a variable that is not set"
            else:
                continue
            raise QuothError(f"{path}, line {line}: {name} {fault}.")
    return path
