"""All that can be tried in a site's folder, or in a destination."""

import sqlite3
from pathlib import Path

from filelock import FileLock, Timeout

from quoth.answering.context import ranking
from quoth.checking.configuration import check_settings
from quoth.checking.findings import Findings, overheard
from quoth.checking.model import check_model
from quoth.checking.stores import check_redis, check_state
from quoth.errors import QuothError
from quoth.home import Home
from quoth.hosted.status import read_status
from quoth.indexing.meaning import embedder_for, may_read
from quoth.indexing.search import Index
from quoth.pages import skips
from quoth.terminal import counted

_REBUILD = "Run `quoth build`, `quoth index` or `quoth publish` again."


async def check_folder(folder: Path) -> Findings:
    findings = Findings()
    home, is_cap_known = check_settings(folder.resolve(), findings)
    # Opening the index loads the embedding model, which warns only once.
    with overheard() as warnings:
        index = _check_index(home, findings)
        is_wanted = home.settings.semantic and (index is None or may_read(home, index.pages))
        embedder = embedder_for(home) if is_wanted else None
    if embedder:
        findings.ok("meaning", f"The embedding model {home.settings.embedding_model} runs.")
    elif is_wanted:
        findings.error("meaning", " ".join(warnings) or "The embedding model did not load.")
    elif home.settings.semantic:
        findings.note("meaning", "Search is by words only: the default model reads only English.")
    else:
        findings.note("meaning", "Search is by words only, since semantic is false.")
    check_state(home, findings)
    check_redis(home, findings)
    await check_model(home, index, findings, is_cap_known=is_cap_known)
    return findings


def _check_index(home: Home, findings: Findings) -> Index | None:
    try:
        index = Index(home)
        for page in index.pages[:1]:
            ranking(index, page.title)
    except QuothError as error:
        if _is_being_written(home):
            findings.fault(
                "index", "The site is still being read.", "Check again in a few minutes."
            )
        else:
            findings.error("index", str(error))
        return None
    except (OSError, ValueError, sqlite3.Error) as error:
        findings.fault("index", f"Cannot search the index: {error}.", _REBUILD)
        return None
    pages, passages = counted(len(index.pages), "page"), counted(len(index.sizes), "passage")
    findings.ok("index", f"The index has {pages} and {passages}.")
    if much := skips.much_skipped(len(index.pages), index.skipped()):
        findings.note("index", much, skips.REMEDY)
    if not index.site.is_hosted and not index.site_folder.is_dir():
        findings.fault("index", f"The built site, {index.site_folder}, is gone.", _REBUILD)
    own_trouble = read_status(home.state_dir).trouble if index.site.is_hosted else ""
    if trouble := own_trouble or index.site.trouble:
        findings.fault("index", f"The index is stale: {trouble}", "Check that the site is up.")
    return index


def _is_being_written(home: Home) -> bool:
    try:
        with FileLock(home.state_dir / "build.lock", timeout=0):
            return False
    except OSError as error:  # For any other, the state folder's check will say why.
        return isinstance(error, Timeout)
