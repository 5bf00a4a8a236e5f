"""What one run of Pelican wrote, and which of it is the site's published content."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from jinja2 import TemplateNotFound
from markupsafe import Markup
from pelican.contents import Article, Page

from quoth import files
from quoth.ask_frame import SLOT
from quoth.home import Home
from quoth.indexing.store import Site
from quoth.labels import labels_for
from quoth.pages.urls import is_html, url_of
from quoth.publishing.button import Button, relative_root
from quoth.publishing.pelican.front_matter import Standing, header, standing
from quoth.reading.reader import Entry, split_starters
from quoth.reading.survey import is_included
from quoth.settings import origin_of

FRAME_TEMPLATE = "quoth"
# Pelican has no setting for this, so themes have their own.
_DESCRIPTIONS = ("SITEDESCRIPTION", "SITE_DESCRIPTION", "SITESUBTITLE", "TAGLINE")


@dataclass
class PelicanRun:
    home: Home
    settings: dict[str, Any]
    generators: list[Any] = field(default_factory=list)
    # What each file last held: an article or a page, or None for a listing.
    written: dict[str, Any] = field(default_factory=dict)
    # Every file made from posts or templates, feeds included.
    rendered: set[str] = field(default_factory=set)
    _standings: dict[Any, Standing] = field(default_factory=dict)

    @property
    def output(self) -> Path:
        return Path(self.settings["OUTPUT_PATH"])

    @property
    def base_path(self) -> str:
        return site_path(self.settings["SITEURL"]) + "/"

    @property
    def button(self) -> Button:
        return Button.of(self.home.settings, self.base_path, self.settings["DEFAULT_LANG"])

    @property
    def posts(self) -> list[Any]:
        """Every article and page that Pelican could read, but those that it skips."""
        return list(filter(None, self.generators[0].context["generated_content"].values()))

    def standing(self, post: Any) -> Standing:
        if post not in self._standings:
            self._standings[post] = standing(post)
        return self._standings[post]

    def root_from(self, output_file: str) -> str:
        relative = self.settings["RELATIVE_URLS"]
        return relative_root(Path(output_file).as_posix()) if relative else self.base_path

    def site(self) -> Site:
        origin = origin_of(self.settings["SITEURL"]) or origin_of(self.home.settings.site_url or "")
        return Site(
            name=Markup(self.settings["SITENAME"]).striptags(),
            url=origin + self.base_path.rstrip("/"),
            lang=self.settings["DEFAULT_LANG"],
            ask_path=self.home.settings.ask_path,
            frame=self._frame(),
            description=_plain(next(filter(None, map(self.settings.get, _DESCRIPTIONS)), "")),
        )

    def entries(self) -> list[Entry]:
        return [
            _entry(path, content) if content else Entry(path, url_of(path), vouched=True)
            for path, content in sorted(self.written.items())
            if (self.standing(content) == "indexed" if content else is_included(path, self.home))
        ]

    def unheard_drafts(self) -> list[str]:
        """The source files of posts that went live, though their author did not mean them to."""
        return sorted(post.source_path for post in self.posts if self.standing(post) == "unheard")

    def sources(self) -> list[tuple[str, type]]:
        """Each file where Pelican looks for posts, whatever its extension, and what it would be."""
        generator, settings = self.generators[0], self.settings
        return [
            (path, kind)
            for name, kind in (("ARTICLE", Article), ("PAGE", Page))
            for path in generator.get_files(
                settings[f"{name}_PATHS"], settings[f"{name}_EXCLUDES"], extensions=False
            )
        ]

    def is_skipped(self, source: Path) -> bool:
        is_post = source.suffix[1:] in self.generators[0].readers.extensions
        return is_post and header(source).get("status") == "skip"

    def dropped(self) -> list[Path]:
        """The source files that Pelican could not read, or passed over for their name."""
        generator = self.generators[0]
        failed = [
            path for path, read in generator.context["generated_content"].items() if read is None
        ]
        known = tuple(f".{extension}" for extension in generator.readers.extensions)
        failed += [
            path
            for path, _ in self.sources()
            if path.lower().endswith(known)
            and not path.endswith(known)
            and path not in generator.context["static_content"]
        ]
        others = self.non_posts()
        sources = {Path(generator.path, p) for p in failed if Path(p).as_posix() not in others}
        # Editors and macOS leave locks and metadata beside a post, with its extension.
        return sorted(source for source in sources if not source.name.startswith((".", "~$")))

    def non_posts(self) -> set[str]:
        """The sources that are published as templates or as copies. Pelican tries them as posts."""
        copied = filter(is_html, self.generators[0].context["static_content"])
        paths = (
            Path(self.settings["PATH"], p) for p in (*self.settings["TEMPLATE_PAGES"], *copied)
        )
        return {Path(os.path.relpath(path, self.settings["PATH"])).as_posix() for path in paths}

    def static_files(self) -> dict[str, list[str]]:
        """What Pelican copied, by output path: its source, then any folder that it came with."""
        sources = {}
        for source, file in self.generators[0].context["static_content"].items():
            target = Path(file.save_as).as_posix()
            sources[target] = [source]
            # `{static}` can name a whole folder.
            for path in files.walk(self.output / target):
                sources[f"{target}/{path}"] = [f"{source}/{path}", source]
        return sources

    def _frame(self) -> str:
        generator = self.generators[0]
        try:
            template = generator.env.get_template(f"{FRAME_TEMPLATE}.html")
        except TemplateNotFound:
            return ""
        page = f"{self.home.settings.ask_path}/index.html"
        own = {
            "SITEURL": relative_root(page).rstrip("/"),
            "output_file": page,
            "quoth_form": SLOT,
            "quoth_title": labels_for(self.settings["DEFAULT_LANG"])["title"],
        }
        html: str = template.render(generator.context | own)
        return html if SLOT in html else ""


def site_path(site_url: str) -> str:
    """SITEURL without its host, so that links work wherever the site is previewed."""
    return urlsplit(site_url).path.rstrip("/")


def _entry(path: str, content: Any) -> Entry:
    # A sub-site, such as a translation's, has a folder that its posts' URLs leave out.
    url = path.removesuffix(Path(content.save_as).as_posix()) + content.url.lstrip("/")
    is_all_template = not content.content.strip() and content.template != content.default_template
    return Entry(
        path=path,
        # A post's URL may be set to lead elsewhere, but its text is in the file.
        url=quote(path if urlsplit(content.url).netloc else url, safe="/%~+,;=@!$&"),
        title=Markup(content.title).striptags(),
        lang=content.lang,
        content_html=None if is_all_template else content.content,
        starters=split_starters(_joined(content.metadata.get("quoth_starters", ""))),
        menu_names=list(filter(None, [_plain(_joined(content.metadata.get("menu", "")))])),
        vouched=True,
        **_facts(content),
    )


def _facts(content: Any) -> dict[str, Any]:
    date, modified = getattr(content, "date", None), getattr(content, "modified", None)
    facts = {
        "description": _plain(content.metadata.get("description", "")),
        "authors": [name for name in map(_plain, getattr(content, "authors", [])) if name],
    }
    if not isinstance(content, Article):
        # A page is no post, whatever its date.
        changed = modified or date
        return facts | {"modified": changed.isoformat() if changed else ""}
    category = str(getattr(content, "category", ""))
    return facts | {
        "date": date.isoformat() if date else "",
        "modified": modified.isoformat() if modified else "",
        "tags": [_plain(tag) for tag in getattr(content, "tags", [])],
        "category": "" if category == content.settings["DEFAULT_CATEGORY"] else _plain(category),
    }


def _plain(value: object) -> str:
    return Markup(str(value)).striptags()


def _joined(value: str | list[str]) -> str:
    return "|".join(value) if isinstance(value, list) else str(value)
