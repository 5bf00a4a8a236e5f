"""The folder that Quoth runs in: a site's own, or the destination of `quoth publish`."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quoth.errors import QuothError
from quoth.settings import SETTINGS_FILE, Settings, load_settings, read_toml

CURRENT = "current"
RELEASES = "releases"
RELEASE_RECORD = "release.json"
INDEXES = "indexes"
PELICAN_CONFIG = "pelicanconf.py"
RELEASE_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{7}")

# Settings, releases, and the copies that editors keep of a draft.
PRIVATE_PATH = re.compile(
    rf"(?i)(^|/)({re.escape(SETTINGS_FILE)}[^/]*$|{RELEASES}/{RELEASE_ID.pattern}/)|(~|#|\.sw[op])$"
)
_WELL_KNOWN = re.compile(r"\A/\.well-known(?=/|\Z)")
_SOURCES = (".py", ".pyc", ".md", ".markdown", ".mkd", ".mdown", ".rst")


@dataclass(frozen=True)
class Home:
    folder: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path) -> "Home":
        """Read the settings. In a destination, its own override those of the release."""
        folder = folder.resolve()
        if not folder.is_dir():
            raise QuothError(f"{folder} is not a folder. Check the path, or publish to it first.")
        inherited = read_toml(folder / CURRENT / SETTINGS_FILE) if _published(folder) else {}
        return cls(folder, load_settings(folder, inherited))

    @cached_property
    def state_dir(self) -> Path:
        return (self.folder / self.settings.state_dir).resolve()

    def current_index(self) -> Path:
        """The index that is live now. Raises QuothError if there is none."""
        if _published(self.folder):
            return self.folder / (self.folder / CURRENT).readlink() / "index"
        try:
            return self.state_dir / INDEXES / (self.state_dir / CURRENT).read_text("ascii")
        except (FileNotFoundError, NotADirectoryError):
            raise QuothError(
                f"{self.folder} has no index. Run `quoth build`, or `quoth index HTML_DIR`."
            ) from None

    def is_public(self, site: Path, file: Path) -> bool:
        """Whether a file belongs to the site: not outside it, a dotfile, or Quoth's own.

        The site's own `.well-known/` is the one dotted name that is public. Both paths must be
        resolved.
        """
        if not file.is_relative_to(site):
            return False
        inside = "/" + file.relative_to(site).as_posix() if file != site else "/"
        is_state = file.is_relative_to(self.state_dir) and not site.is_relative_to(self.state_dir)
        # A Pelican site may be built into its own folder, beside its drafts.
        is_source = (
            file.suffix.lower() in _SOURCES
            and self.folder.is_relative_to(site)
            and (self.folder / PELICAN_CONFIG).exists()
        )
        is_hidden = "/." in _WELL_KNOWN.sub("", inside)
        return not (is_hidden or PRIVATE_PATH.search(inside) or is_state or is_source)


def _published(folder: Path) -> bool:
    return (folder / CURRENT).is_symlink() and (folder / CURRENT / RELEASE_RECORD).exists()
