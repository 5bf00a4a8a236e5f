"""Filling in what a site's Pelican settings leave unsaid: its address and its content folder."""

import logging
from pathlib import Path
from typing import Any

from quoth.home import Home
from quoth.publishing.pelican.run import site_path

_USUAL_CONTENT = "content"

logger = logging.getLogger("quoth")


def for_preview(settings: dict[str, Any], home: Home) -> dict[str, Any]:
    # With no host, links stay in the preview.
    return settings | {"SITEURL": settings["SITEURL"] or site_path(home.settings.public_url)}


def for_production(settings: dict[str, Any], home: Home) -> dict[str, Any]:
    stated, public = settings["SITEURL"], home.settings.public_url.rstrip("/")
    if not stated:
        return settings | {"SITEURL": public, "FEED_DOMAIN": settings["FEED_DOMAIN"] or public}
    if site_path(public) not in ("", site_path(stated)):
        logger.warning(
            "Links and citations follow SITEURL, which is %s, but Quoth's settings put the site "
            "at %s. Correct the one that is wrong.",
            stated,
            public,
        )
    return settings


def content_folder(folder: Path, settings: dict[str, Any]) -> Path:
    """A site with no PATH is usually built by `pelican content`, which names it each time."""
    content = folder / _USUAL_CONTENT
    posts = [*settings["ARTICLE_PATHS"], *settings["PAGE_PATHS"]]
    has_posts_outside = any((folder / p).exists() and not (content / p).exists() for p in posts)
    names_content = any(Path(p).is_relative_to(_USUAL_CONTENT) for p in settings["STATIC_PATHS"])
    return content if content.is_dir() and not (has_posts_outside or names_content) else folder
