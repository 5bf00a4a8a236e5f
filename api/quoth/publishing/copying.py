"""Copying another generator's output into a release."""

import logging
import os
import re
import shutil
from pathlib import Path

from quoth import files
from quoth.home import Home
from quoth.indexing.regions import DRAFT_MARK
from quoth.indexing.survey import is_draft, public_files
from quoth.terminal import counted, one_line, progress

# The dot of each dotfile that Quoth's server refuses, but a static host needs.
_FOR_HOSTS = re.compile(r"(?:(?<=/)|^)\.(?=(?:nojekyll|htaccess)$)|^\.(?=well-known/)")

logger = logging.getLogger("quoth")


def copy_site(home: Home, source: Path, site: Path, destination: Path | None) -> None:
    """Everything public but drafts. `source` and a local `destination` must be resolved."""
    nested = destination if destination and source in destination.parents else None
    for path in progress(public_files(source, home, hidden=_FOR_HOSTS), "Copying"):
        file = source / path
        if file.is_file() and nested not in file.parents and not _is_draft(file, path, home):
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, site / path)


def _is_draft(file: Path, path: str, home: Home) -> bool:
    is_page = file.suffix.lower() in (".html", ".htm")
    return is_draft(path, home) or (is_page and f"<body {DRAFT_MARK}".encode() in file.read_bytes())


def copy_aliases(source: Path, site: Path) -> None:
    """Make each linked folder, as in `latest -> v2`, a copy of what was released of its target."""
    released, outward = list(files.walk(site)), []
    for parent, folders, names in os.walk(source):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for link in (Path(parent, name) for name in folders + names):
            if not (link.is_symlink() and link.exists()):
                continue
            alias, target = link.relative_to(source), link.resolve()
            if not target.is_relative_to(source):
                outward.append(alias.as_posix())
            elif target.is_dir() and target not in link.parents:
                prefix = f"{target.relative_to(source).as_posix()}/"
                for path in (path for path in released if path.startswith(prefix)):
                    content = (site / path).read_bytes()
                    files.replace(site / alias / path.removeprefix(prefix), content)
    if outward:
        logger.warning(
            "Left out %s leading outside the site, such as %s. Copy the files in to publish them.",
            counted(len(outward), "link"),
            one_line(min(outward)),
        )
