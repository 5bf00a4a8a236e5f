"""What Pelican's unpublished posts would leave in public: their files, and their former pages."""

import copy
import posixpath
import re
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from typing import Any

from blinker import NamedSignal
from pelican.contents import Article

from quoth.publishing.draft_files import Mentions, markup_of, only_drafts_use, whole_of
from quoth.publishing.pelican.run import PelicanRun

# Metadata that is words, and never a file's address.
_WORDS = ("title", "slug", "description", "tags", "category", "author", "authors", "status")
_PAGE_NUMBER = re.compile(r"(page/)?\d+/(?=index\.html$)|\d+(?=\.html$)")
_LISTINGS = ("INDEX", "ARCHIVES", "YEAR_ARCHIVE", "MONTH_ARCHIVE", "DAY_ARCHIVE")
_GENERATED = re.compile(r"(?i)getpelican\.com|content=.?pelican|data-quoth=")
# No two texts share this many words in a row by chance.
_TELLING_WORDS = 8


def drafts_files(run: PelicanRun) -> list[str]:
    """The static files in the output that no one but drafts uses."""
    posts = _posts(run)
    drafts = [_mentions(post, markup_of) for post in posts if post.status == "draft"]
    published = (_mentions(post, whole_of) for post in posts if post.status != "draft")
    return only_drafts_use(run.output, run.base_path, run.static_files(), drafts, published)


def former_pages(run: PelicanRun, output: Path, unknown: set[str], feeds: set[str]) -> set[str]:
    """Of files that no record accounts for, those that seem made of a post since withdrawn.

    Such a file is where Pelican would put the post or list it, and shows that post. `feeds`
    are those of them that other settings made of the same posts, in places that these do not name.
    """
    by_place: dict[str, list[str]] = {}
    for path in unknown:
        by_place.setdefault(_PAGE_NUMBER.sub("", path), []).append(path)
    former = set()
    for post in _posts(run) if unknown else []:
        if post.status == "published" or not getattr(post, "title", ""):
            continue
        public = _as_published(post)
        for path in {Path(public.save_as).as_posix(), Path(post.save_as).as_posix()} & unknown:
            if _is_page_of(post, _text(output / path)):
                former.add(path)
        places = {_PAGE_NUMBER.sub("", place) for place in _listings(public)}
        for path in feeds.union(*(by_place.get(place, []) for place in places)):
            html = _text(output / path)
            if public.url in html and _words(post.title) in _words(html):
                former.add(path)
    return former


def _posts(run: PelicanRun) -> list[Any]:
    """Every article and page. Pelican forgets a skipped one, so that is read again, as a draft."""
    generator = run.generators[0]
    known = generator.context["generated_content"]
    as_draft = NamedSignal("quoth_as_draft")
    as_draft.connect(lambda _, metadata: metadata.update(status="draft"), weak=False)
    return run.posts + [
        generator.readers.read_file(
            generator.path, path, kind, context=generator.context, context_signal=as_draft
        )
        for path, kind in run.sources()
        if path not in known and run.is_skipped(Path(generator.path, path))
    ]


def _as_published(post: Any) -> Any:
    """The post as it is, if it lacks metadata that a public address needs."""
    public = copy.copy(post)
    public.status = "published"
    try:
        _ = public.save_as, public.url
    except KeyError:
        return post
    return public


def _mentions(post: Any, part_of: Callable[[str], str]) -> Mentions:
    # `content` would resolve each `{attach}`, and so move files. `_content` is as it was read.
    texts = [part_of(post._content or "")]
    for name, value in post.metadata.items():
        if name in post.settings["FORMATTED_FIELDS"]:
            texts.append(part_of(str(value)))
        elif name not in _WORDS:
            texts.append(str(value))
    places = (post.get_relative_source_path(), _as_published(post).save_as)
    return Mentions("\n".join(texts), tuple(posixpath.dirname(place or "") for place in places))


def _listings(post: Any) -> Iterator[str]:
    """The paths of the listings and feeds that an article is in."""
    if not isinstance(post, Article):
        return
    groups = [*getattr(post, "tags", []), *getattr(post, "authors", [])]
    groups += [post.category] if hasattr(post, "category") else []
    yield from (group.save_as for group in groups if group.save_as)
    names = [f"{listing}_SAVE_AS" for listing in _LISTINGS]
    names += [name for name in post.settings if re.fullmatch(r"\w*FEED_\w*(ATOM|RSS)", name)]
    for pattern in filter(None, map(post.settings.get, names)):
        for slug in {"", *(group.slug for group in groups)}:
            yield str(pattern).format_map(post.url_format | {"slug": slug})


def _is_page_of(post: Any, html: str) -> bool:
    """The post may have been edited since, and the owner may have put a notice in its place."""
    shown, written = _words(html), _words(post._content or "").split()
    if _words(post.title) not in shown:
        return False
    if _GENERATED.search(html):
        return True
    if len(written) < _TELLING_WORDS:
        return bool(written) and f" {' '.join(written)} " in shown
    starts = range(len(written) - _TELLING_WORDS + 1)
    return any(" ".join(written[at : at + _TELLING_WORDS]) in shown for at in starts)


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def _words(html: str) -> str:
    """With a space at each end, so that only whole words match."""
    words = re.findall(r"\w+", unescape(re.sub(r"<[^<>]*>", " ", html)))
    return f" {' '.join(words)} "
