"""Markdown that an earlier build under the same `--watch` has already converted.

Pelican's own content cache would miss a change to the settings, or to a file that a post includes.
"""

import hashlib
import os
import pkgutil
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import markdown.extensions  # type: ignore[import-untyped]
import pelican.plugins.signals as signals
import pelican.readers as readers
from msgspec import json

from quoth import files
from quoth.home import WATCHING_VARIABLE

# In the state folder. The prefix makes it one of STATE_NAMES, so that it is never served.
# It lasts as long as one `--watch`, so no upgrade finds anything stale in it.
CONVERTED = ".quoth-converted"


@contextmanager
def reusing_markdown(state_dir: Path) -> Iterator[None]:
    """Under `--watch`, Pelican converts only what is new.

    A run that succeeds erases all that it did not use: earlier saves, and pages that are gone.
    """
    folder, used = state_dir / CONVERTED, set[Path]()
    if WATCHING_VARIABLE not in os.environ:
        shutil.rmtree(folder, ignore_errors=True)  # A server that was killed has left it behind.
        yield
        return

    # Pelican gives templates a reader's class name, so this has the name of the one it replaces.
    class MarkdownReader(readers.MarkdownReader):  # type: ignore[misc]
        def read(self, source_path: str) -> Any:
            if not (recipe := _recipe(self.settings)):
                return super().read(source_path)
            source = Path(source_path).read_bytes()
            kept = folder / hashlib.sha256(recipe + source).hexdigest()
            used.add(kept)
            try:
                html, fields = json.decode(kept.read_bytes())
            except (OSError, ValueError):
                html, fields = _Unprocessed(self.settings).read(source_path)
                # It may have been saved again meanwhile.
                if Path(source_path).read_bytes() == source:
                    files.replace(kept, json.encode([html, fields]))
            return html, {name: self.process_metadata(name, text) for name, text in fields.items()}

    def install(found: Any) -> None:
        classes = found.reader_classes
        stock = [name for name in classes if classes[name] is readers.MarkdownReader]
        classes.update(dict.fromkeys(stock, MarkdownReader))

    with signals.readers_init.connected_to(install):
        yield
    for file in set(folder.glob("*")) - used:
        file.unlink(missing_ok=True)


class _Unprocessed(readers.MarkdownReader):  # type: ignore[misc]
    """Leaves dates, tags and authors as text, since their objects hold one build's settings."""

    def process_metadata(self, name: str, value: Any) -> Any:
        return value


def _recipe(settings: dict[str, Any]) -> bytes | None:
    """All but the source that decides its HTML. None if code from elsewhere has a say."""
    options = settings["MARKDOWN"]
    for extension in options["extensions"]:
        if str(extension).removeprefix("markdown.extensions.") not in _own_extensions():
            return None
    try:
        return json.encode([options, settings["FORMATTED_FIELDS"]])
    except TypeError:
        return None


@cache
def _own_extensions() -> set[str]:
    """Those that come with Python-Markdown. None of them reads another file."""
    return {module.name for module in pkgutil.iter_modules(markdown.extensions.__path__)}
