"""Why a run of Pelican cannot be used, in terms of the files that the owner wrote."""

import os
import re
import traceback
from pathlib import Path

from quoth.home import PELICAN_CONFIG
from quoth.pages.urls import is_html
from quoth.publishing.pelican.front_matter import why_dropped
from quoth.publishing.pelican.run import PelicanRun
from quoth.terminal import counted, one_line

_OVERWRITTEN = re.compile(r'Failed to overwrite "(.+)" a')


def faults_of(run: PelicanRun, errors: list[str], plugin_errors: list[str]) -> list[str]:
    """A line for each fault of a run that finished."""
    faults, dropped = [], run.dropped()
    if dropped and plugin_errors:
        # The posts may be good, and only need the plugin.
        faults += plugin_faults(plugin_errors)
        faults.append(
            f"Without it, Pelican cannot read {counted(len(dropped), 'post')}, "
            f"such as {_named(run, dropped[0])}."
        )
    else:
        faults += [_dropped(run, source, errors) for source in dropped]
    if dropped and Path(run.settings["PATH"]) == run.home.folder:
        faults.append(
            "Pelican reads this whole folder as content. If the posts are in a folder of their "
            f'own, name it in {PELICAN_CONFIG}, such as PATH = "posts".'
        )
    faults += [
        f"{_named(run, post.source_path)} has a title that gives no file name. Add a `Slug:` line."
        for path, post in run.written.items()
        if post and "/.htm" in f"/{path}"
    ]
    return faults + [
        f"{_named(run, source)} is marked as a draft or as hidden in a way that Pelican does not "
        "read, and would go live. Put a line like `Status: draft` right under its title, or "
        "remove it."
        for source in run.unheard_drafts()
    ]


def plugin_faults(errors: list[str]) -> list[str]:
    return [
        f"{error.rstrip('.')}. Install or repair the plugin, or take it out of PLUGINS."
        for error in errors
    ]


def why_not_started(error: Exception) -> str:
    """Only the place tells which plugin it was."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = _place(error) or f" ({frame.filename}, line {frame.lineno})"
    return one_line(f"Pelican stopped loading its plugins: {type(error).__name__}: {error}{place}")


def why_stopped(run: PelicanRun, error: Exception) -> str:
    # The folder is a temporary one, which means nothing to the owner.
    message = f"{type(error).__name__}: {error}{_place(error)}".replace(f"{run.output}{os.sep}", "")
    clash = _OVERWRITTEN.search(message)
    if clash and (posts := [p for p in run.posts if Path(p.save_as or "") == Path(clash[1])]):
        names = sorted(_named(run, post.source_path) for post in posts)
        if len(names) == 1:
            names.append("a page that Pelican makes, such as a list of articles,")
        return (
            f"{' and '.join(names)} would share the file {one_line(clash[1])}. "
            f"Give {names[0]} another `Slug:` or `Save_as:` line."
        )
    return one_line(f"Pelican stopped: {message}")


def _dropped(run: PelicanRun, source: Path, errors: list[str]) -> str:
    name = source.relative_to(run.settings["PATH"])
    static = [folder for folder in map(Path, run.settings["STATIC_PATHS"]) if folder.name]
    if is_html(name.name) and any(map(name.is_relative_to, static)):
        return (
            f"{_named(run, source)} would be dropped: Pelican takes it for a post, and so does not "
            'copy it. Add its folder to ARTICLE_EXCLUDES, or set READERS = {"html": None}.'
        )
    reason = why_dropped(source, [message for message in errors if str(name) in message])
    return f"{_named(run, source)} would be dropped: {reason}"


def _place(error: Exception) -> str:
    file, line = getattr(error, "filename", None), getattr(error, "lineno", None)
    return f" ({file}, line {line})" if file and line else ""


def _named(run: PelicanRun, source: str | Path) -> str:
    path, folder = Path(source), run.home.folder
    return one_line(str(path.relative_to(folder) if path.is_relative_to(folder) else path))
