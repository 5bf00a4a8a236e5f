"""A new site."""

import os
from pathlib import Path

from quoth import files
from quoth.terminal import counted

# Under their real names, this and the ".in" files would act on the package that ships them.
_RENAMED = {"gitignore": ".gitignore"}


def theme_folder() -> Path:
    """A wheel carries the theme inside the package. A checkout has it at the top."""
    here = Path(__file__).parent
    return here / "theme" if (here / "theme").is_dir() else here.parents[2] / "theme"


def init_site(folder: Path) -> str:
    """Overwrites nothing. Returns a summary."""
    starter, theme = Path(__file__).with_name("starter"), theme_folder()
    sources = {
        _RENAMED.get(path, path.removesuffix(".in")): starter / path for path in files.walk(starter)
    }
    sources |= {f"theme/{path}": theme / path for path in files.walk(theme)}
    new = [path for path in sources if not os.path.lexists(folder / path)]
    for path in new:
        files.replace(folder / path, sources[path].read_bytes())
    kept = f", and kept {len(sources) - len(new)} that existed" if len(new) < len(sources) else ""
    return f"Wrote {counted(len(new), 'file')} to {folder}{kept}"
