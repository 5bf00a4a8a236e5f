"""The Pelican plugin: a button on every page and, when Pelican is run alone, the index."""

import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

import pelican.plugins.signals as signals
from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from quoth.errors import QuothError
from quoth.home import WATCHING_VARIABLE, Home
from quoth.pages.urls import is_html
from quoth.publishing.button import CORNER_STYLESHEET, has_corner, write_corner_stylesheet
from quoth.publishing.finish import add_button_to, finish_pelican, go_live
from quoth.publishing.pelican.outline import menu_entry, outline, teaser
from quoth.publishing.pelican.output import sweep_output
from quoth.publishing.pelican.run import PelicanRun, site_path
from quoth.reading.html.visibility import IGNORE_ATTRIBUTE
from quoth.reading.reader import DRAFT_MARK
from quoth.terminal import inert

# Set by `quoth build` and `quoth publish`, which check and index the result themselves.
MANAGED = "QUOTH_MANAGED"
PRODUCTION = "QUOTH_PRODUCTION"

_BODY = re.compile(rb"(?im)(?:^|(?<=>))[ \t]{0,40}<body(?=[\s>])")
_FILTERS = {
    "quoth_menu_entry": menu_entry,
    "quoth_outline": outline,
    "quoth_path": site_path,
    "quoth_teaser": teaser,
}

logger = logging.getLogger("quoth")

# Pelican's signals pass no state around, and its cache pickles whatever is in the settings.
_runs: list[PelicanRun] = []


class _NoCategory(str):
    """Pelican reads each draft's category, yet gives none if the site has no category pages."""

    name = slug = url = save_as = ""


def register() -> None:
    signals.initialized.connect(_start)
    signals.all_generators_finalized.connect(_read)
    signals.content_written.connect(_written)
    signals.content_written.connect(_rendered)
    signals.feed_written.connect(_rendered)
    signals.finalized.connect(_finish)


def current_run() -> PelicanRun:
    return _runs[-1]


@pass_context
def quoth_button(context: Context, label: str = "") -> Markup:
    """The Jinja global with which a theme places the button."""
    run = current_run()
    content = context.get("article") or context.get("page")
    name = context.get("output_file", "")
    button = run.button.on(name)
    return Markup(button.html(run.root_from(name), getattr(content, "lang", ""), label=label))


def _start(pelican: Any) -> None:
    settings = pelican.settings
    settings["JINJA_GLOBALS"] = {"quoth_button": quoth_button, **settings["JINJA_GLOBALS"]}
    settings["JINJA_FILTERS"] = _FILTERS | settings["JINJA_FILTERS"]
    # Plugins that build a sub-site for each language start Pelican again from inside a run.
    if not (_runs and current_run().generators):
        try:
            _runs[:] = [PelicanRun(Home.open(Path.cwd()), settings)]
        except QuothError as error:
            sys.exit(f"Quoth: {inert(str(error))}")


def _read(generators: list[Any]) -> None:
    run = current_run()
    run.generators = run.generators or generators
    for generator in generators:
        for name in ("drafts", "drafts_translations"):
            for draft in getattr(generator, name, []):
                draft.category = getattr(draft, "category", _NoCategory())
    if run.settings.get(PRODUCTION):
        for generator in generators:
            for name in ("drafts", "drafts_translations", "draft_pages", "draft_translations"):
                getattr(generator, name, []).clear()
            # Pelican forgets a skipped post, and then copies its source like any other file.
            static = getattr(generator, "staticfiles", [])
            static[:] = [file for file in static if not run.is_skipped(Path(file.source_path))]


def _rendered(path: str, **_: Any) -> None:
    run = current_run()
    name = Path(os.path.relpath(path, run.output)).as_posix()
    if not name.startswith("../"):
        run.rendered.add(name)


def _written(path: str, context: dict[str, Any]) -> None:
    run, file = current_run(), Path(path)
    page = rendered = file.read_bytes()
    if not is_html(file.name) and b"<html" not in page[:200].lower():
        return
    name = Path(os.path.relpath(file, run.output)).as_posix()
    # A listing's context may hold a post too, so it must be the one that this file is for.
    own = Path(context["output_file"])
    contents = (context.get(kind) for kind in ("article", "page"))
    # Where a post's Save_as takes a listing's path, Pelican signals both but writes the post.
    if not hasattr(run.written.get(name), "override_save_as"):
        matching = (c for c in contents if Path(getattr(c, "save_as", None) or "") == own)
        run.written[name] = next(matching, None)
    if (content := run.written[name]) and (kind := run.standing(content)) != "indexed":
        # So that `quoth index` and `quoth publish --from`, which see only HTML, know it too.
        mark = IGNORE_ATTRIBUTE if kind == "withheld" else DRAFT_MARK
        page = _BODY.sub(rb"\g<0> " + mark.encode(), page, count=1)
    if not page.strip():
        return
    # Many themes state the site's language on every page, so a translation's own comes first.
    is_translation = content and not content.in_default_lang
    lang = content.lang if is_translation else ""
    page = run.button.on(name).add(page, run.root_from(name), lang)
    if page != rendered:
        file.write_bytes(page)
    _style_corner(run, page)


def _add_static_buttons(run: PelicanRun) -> None:
    """Pelican sends no signal for a file that it only copies."""
    for name, (source, *_) in run.static_files().items():
        file, original = run.output / name, Path(run.settings["PATH"], source)
        # In a site that is built into its own folder, the file is the owner's original.
        if is_html(name) and file.is_file() and file.resolve() != original.resolve():
            run.written.setdefault(name, None)
            _style_corner(run, add_button_to(file, run.button.on(name), run.root_from(name)))


def _style_corner(run: PelicanRun, page: bytes) -> None:
    if CORNER_STYLESHEET not in run.rendered and has_corner(page):
        write_corner_stylesheet(run.output)
        run.rendered.add(CORNER_STYLESHEET)


def _finish(pelican: Any) -> None:
    run = current_run()
    if pelican.settings is not run.settings:
        return
    # With --autoreload this process builds again, and an exception would make it loop.
    _runs[:] = [PelicanRun(run.home, run.settings)]
    _add_static_buttons(run)
    if run.settings.get(MANAGED):
        return
    for source in run.unheard_drafts():
        logger.error(
            "%s is marked as a draft or as hidden, but Pelican published it. It is not indexed.",
            source,
        )
    try:
        sweep_output(run)
        print(f"Quoth: {go_live(run.home, finish_pelican(run), run.output)}")
    except (QuothError, OSError) as error:
        logger.error("Quoth made no index. %s", error)
    os.environ[WATCHING_VARIABLE] = "1"  # Only --autoreload builds again in this process.
