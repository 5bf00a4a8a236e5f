"""The desk's pages. Each gives the values for the template of its name."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup

from quoth.answering.citations import Citer
from quoth.answering.context import ranking
from quoth.errors import Refusal
from quoth.hosted.status import read_status
from quoth.indexing.pins import page_of, section_of, url_to_pin
from quoth.indexing.store import STORE_FILE, Store
from quoth.insights.days import alerts_of, days_of
from quoth.insights.replay import Section, place_name
from quoth.insights.todo import OPEN, complaints_in, judge, open_complaints, topics_of
from quoth.log.lists import EVERY_ROW
from quoth.log.stores import DAY_S
from quoth.pages import skips
from quoth.pages.to_markdown import to_markdown
from quoth.publishing.snippet import snippet_for
from quoth.rendering.to_html import Renderer
from quoth.terminal import counted
from quoth.web.desk.visit import Visit

Values = dict[str, Any]

# These bound the work for one page, whatever the size of the log or the site.
_MOST_READ = 1500  # Complaints of each kind.
_MOST_GROUPED = 100  # Wordings.
_TOPICS = 4  # Each is asked again, which takes a tenth of a second on a large site.
_NEXT_TOPICS = 20
_TURNS_LISTED = 3
_TURNS = 50
_ROWS = 100
_SECTIONS = 6
_MODEL_FAULTS = {
    "budget": "Today's cap is reached, so visitors get quotes. "
    "Raise `daily_budget_usd` or `daily_answers`, or wait for midnight UTC.",
    "unavailable": "Claude or the ledger is failing, so visitors get quotes. "
    "Run the check under Set-up, which names the cause.",
}


async def today(visit: Visit) -> Values:
    stores, log, index = visit.stores, visit.stores.log, visit.index_if_any
    days, day = days_of(stores, stores.now - 29 * DAY_S), log.on_day(int(stores.now // DAY_S))
    fault = _MODEL_FAULTS.get(str(visit.health.get("reason")))
    faults = [fault] if fault else alerts_of(days[-1:])
    if trouble := visit.health.get("trouble") or read_status(stores.home.state_dir).trouble:
        faults.append(f"The site could not be read: {trouble} Check that it is up.")
    if index:
        if lost := sum(not _place(index, url) for url in {pin.url for pin in stores.pins()}):
            faults.append(f"Gone from the site: {counted(lost, 'pinned section')}. See Pins.")
        if much := skips.much_skipped(len(index.pages), index.skipped()):
            faults.append(f"{much} Pages gives each reason, and the `include` setting keeps one.")
    return {
        "faults": faults,
        "days": days,
        "counts": {name: day.count(name) for name in ("voted_up", *OPEN)},
        "latest": list(islice(log.rows(EVERY_ROW), 5)),
        "index": index,
        "indexed_at": index and (index.folder / STORE_FILE).stat().st_mtime,
    }


async def conversations(visit: Visit) -> Values:
    log, index = visit.stores.log, visit.index_if_any
    names = [name for name in OPEN if name == visit.text("show")]
    if address := visit.text("page"):
        page = index and index.page_at(address)
        names.append(f"page:{index.site.address(page) if index and page else address}")
    try:
        day = visit.text("day") and date.fromisoformat(visit.text("day"))
    except ValueError:
        raise Refusal(400, "bad_request", "Give the day as in 2026-03-09.") from None
    span = log.on_day((day - date(1970, 1, 1)).days) if day else log
    found = span.search(names, visit.text("q"), visit.number("until", math.inf))
    return {
        "found": found,
        "conversations": [[*log.leading_to(row, _TURNS_LISTED), row] for row in found.latest],
        "addresses": [index.site.address(page) for page in index.pages[:500]] if index else [],
    }


async def conversation(visit: Visit) -> Values:
    turns = list(islice(visit.stores.log.conversation(visit.text("id")), _TURNS))
    if not turns:
        raise Refusal(404, "not_found", "This conversation has been deleted, or has expired.")
    return {"turns": turns[::-1], "is_cut": len(turns) == _TURNS}


async def todo(visit: Visit) -> Values:
    log, assistant, skip = visit.stores.log, visit.assistant(), int(visit.number("skip"))
    found = complaints_in(log, visit.stores.decisions.all(), _MOST_READ)
    topics = topics_of(visit.index, found.open, _MOST_GROUPED)
    items = [await judge(assistant, log, wordings) for wordings in topics[skip : skip + _TOPICS]]
    return {
        "open": [item for item in items if item.status in OPEN],
        "changed": [item for item in items if item.status not in OPEN],
        "next_up": topics[skip + _TOPICS :][:_NEXT_TOPICS],
        "most_read": 0 if found.is_whole else _MOST_READ,
        **_paging(len(topics), skip, _TOPICS),
    }


async def topic(visit: Visit) -> Values:
    log, keys = visit.stores.log, visit.text("topic").split(".")[:_MOST_GROUPED]
    wordings = open_complaints(log, visit.stores.decisions.all(), keys)
    if not wordings:
        raise Refusal(404, "not_found", "Nothing of this is open any more.")
    item = await judge(visit.assistant(), log, wordings)
    query = visit.text("q") or item.record.question
    return {"item": item, "query": query, "sections": _sections(visit, query)}


async def pins(visit: Visit) -> Values:
    log, index, skip = visit.stores.log, visit.index, int(visit.number("skip"))
    decisions = visit.stores.decisions.all()
    rows = [
        (each, next(log.rows(f"trouble:{each.wording}"), None))
        for each in decisions[skip : skip + _ROWS]
    ]
    return {
        "pinned": [each for each, _ in rows if each.url],
        "closed": [(each, row) for each, row in rows if row and not each.url],
        "place": lambda url: _place(index, url),
        **_paging(len(decisions), skip, _ROWS),
    }


async def pages(visit: Visit) -> Values:
    index, wanted, skip = visit.index, visit.text("q").casefold(), int(visit.number("skip"))
    read = [(index.site.address(page), page.title, page) for page in index.pages]
    left = [(path, reason, None) for path, reason in sorted(index.skipped().items())]
    show = visit.text("show")
    rows = [*(read if show != "skipped" else ()), *(left if show != "read" else ())]
    found = [row for row in rows if wanted in f"{row[0]} {row[1]}".casefold()]
    return {
        "rows": found[skip : skip + _ROWS],
        "read": len(read),
        "skipped": len(left),
        "size_of": lambda page: sum(index.sizes[page.first : page.end]),
        **_paging(len(found), skip, _ROWS),
    }


async def page(visit: Visit) -> Values:
    index, skip = visit.index, int(visit.number("skip"))
    if not (found := index.page_at(visit.text("url"))):
        raise Refusal(404, "not_found", "No such page is in the index.")
    passages = index.passages(found.first + skip, min(found.end, found.first + skip + _ROWS))
    sentences = [each for passage in passages for each in passage.sentences if not each.is_reminder]
    blocks = Renderer().blocks("".join(to_markdown(sentences)))
    return {
        "page": found,
        "address": index.site.address(found),
        "text": Markup("".join(html for _, html in blocks)),
        **_paging(found.end - found.first, skip, _ROWS),
    }


async def setup(visit: Visit) -> Values:
    # On a platform, the server's address is known only once it runs.
    home, index = visit.stores.home, visit.index_if_any
    settings = home.settings.model_copy(update={"api_url": home.settings.api_url or visit.origin})
    if index and not settings.public_url and urlsplit(index.site.url).path:
        settings = settings.model_copy(update={"site_url": index.site.url})
    return {"snippet": snippet_for(replace(home, settings=settings)), "findings": None}


VIEWS: dict[str, Callable[[Visit], Awaitable[Values]]] = {
    view.__name__: view
    for view in (today, conversations, conversation, todo, topic, pins, pages, page, setup)
}


def _paging(total: int, skip: int, size: int) -> Values:
    return {
        "earlier": max(0, skip - size) if skip else None,
        "later": skip + size if skip + size < total else None,
    }


def _place(index: Store, url: str) -> str:
    """The name of a pinned section, or "" if it is gone."""
    found = page_of(index, url)
    if not (found and (section := section_of(index, found, url))):
        return ""
    return place_name(found.title, "".join(index.passage(section[0]).headings[-1:]))


def _sections(visit: Visit, query: str) -> list[Section]:
    index, citer = visit.index, Citer(visit.index, "")
    sections = []
    for passage_id in ranking(index, query)[:_SECTIONS]:
        found, passage = index.page_of(passage_id), index.passage(passage_id)
        words = [passage.sentences[at].text for at in passage.citable]
        url = url_to_pin(index, citer.passage_url(found, passage.anchor), words[0])
        name = place_name(found.title, "".join(passage.headings[-1:]))
        sections.append(Section(url, name, " ".join(words)))
    return sections
