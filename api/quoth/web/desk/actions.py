"""The changes that the desk makes. Each gives the page to go to next."""

from collections.abc import Callable

from quoth.errors import Refusal
from quoth.indexing.pins import page_of, section_of
from quoth.log.decisions import Action, Decision
from quoth.web.desk.visit import Visit

_MOST_PINS = 1000  # Each question is compared with every one.


def pin(visit: Visit) -> str:
    """Ties each ticked wording to a section."""
    log, url = visit.stores.log, visit.text("url")
    page = url.startswith(("/", "http")) and visit.index.page_at(url.partition("#")[0])
    if not (page and page_of(visit.index, url) and section_of(visit.index, page, url)):
        raise Refusal(409, "gone", "That section is no longer on the site. Search again.")
    made = [
        Decision("pinned", key, log.end, row.question, url)
        for key in _wordings(visit)
        if key in visit.fields and (row := next(log.rows(f"trouble:{key}"), None))
    ]
    if not made:
        raise Refusal(400, "bad_request", "Tick at least one wording to pin.")
    if len(visit.stores.decisions.pins()) + len(made) > _MOST_PINS:
        raise Refusal(409, "too_many", f"The desk holds {_MOST_PINS:,} pins. Remove some first.")
    visit.stores.decisions.change(made, [])
    return "todo?did=pin"


def close(visit: Visit) -> str:
    log, decisions = visit.stores.log, visit.stores.decisions
    action: Action = "ignored" if visit.text("as") == "ignored" else "done"
    spent = [each for each in decisions.all() if each.action == "done" and each.at < log.start]
    decisions.change([Decision(action, key, log.end) for key in _wordings(visit)], spent)
    return f"todo?did={action}"


def undo(visit: Visit) -> str:
    decisions = visit.stores.decisions
    decisions.change([], [each for each in decisions.all() if each.key == visit.text("key")])
    return "pins?did=undo"


def delete(visit: Visit) -> str:
    log = visit.stores.log
    log.store.delete(list(log.conversation(visit.text("id"))))
    return "conversations?did=delete"


ACTIONS: dict[str, Callable[[Visit], str]] = {
    action.__name__: action for action in (pin, close, undo, delete)
}


def _wordings(visit: Visit) -> list[str]:
    return [key for key in visit.text("topic").split(".") if key]
