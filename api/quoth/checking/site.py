"""The pages that visitors see: their button, and the sentences that citations point at."""

import re
import unicodedata
from urllib.parse import unquote

from quoth.checking.fetching import Elsewhere, Fetched, fetch
from quoth.checking.findings import Findings
from quoth.hosted.client import Client, Failed
from quoth.terminal import counted

_MOST_NAMED = 3
_DRIFTED = (
    "The index and the site differ. Deploy the site, or index it again, and check that its "
    "address has the right path. A followed site catches up within refresh_minutes."
)


async def check_site(
    client: Client, site: str, citations: list[str], routes: str, findings: Findings
) -> None:
    """`site` is its home page, `citations` are whole addresses, and `routes` is the server's."""
    try:
        home = await fetch(client, site)
    except Failed as failure:
        remedy = "Check that the site is up, and the address that the server was given for it."
        if isinstance(failure, Elsewhere):
            remedy = "Give the server the site's final address, whose origin it must allow."
        findings.fault("site", f"Cannot read {site}: {failure}.", remedy)
        return
    pages = {home.url: home} if home.reply.status == 200 else {}
    missing, changed = [], []
    for citation in citations:
        url = citation.partition("#")[0]
        try:
            page = await fetch(client, url)
            if page.reply.status != 200:
                raise Failed(f"HTTP {page.reply.status}")
        except Failed as failure:
            missing.append(f"{url} ({failure})")
            continue
        pages[page.url] = page
        if not _holds(page, citation):
            changed.append(url)
    _judge_buttons(list(pages.values()), routes, findings)
    tried = counted(len(citations), "sampled citation")
    if missing:
        findings.fault("citations", f"Of {tried}, these open no page: {_some(missing)}", _DRIFTED)
    if changed:
        message = f"Of {tried}, these pages no longer have the sentence: {_some(changed)}"
        findings.fault("citations", message, _DRIFTED)
    if not (missing or changed):
        findings.ok("citations", f"Found the sentences of {tried} on {site}")


def _judge_buttons(pages: list[Fetched], routes: str, findings: Findings) -> None:
    before, read = findings.faults, counted(len(pages), "page")
    if bare := [page.url for page in pages if not page.button]:
        findings.fault(
            "button",
            f"No button is on {len(bare)} of {read} read: {_some(bare)}",
            "Paste what `quoth button` prints into the site's template, or index with "
            "--add-button. Then deploy the site.",
        )
    others = {page.button for page in pages if page.button and not _is_same(page.button, routes)}
    if others:
        findings.fault(
            "button",
            f"The button calls {_some(sorted(others))} and not this server, {routes}",
            "Set api_url, and build again or paste what `quoth button` prints. If that is this "
            "server's public address, run the check on it.",
        )
    if pages and findings.faults == before:
        findings.ok("button", f"The button is on the {read} read, and calls this server.")


def _is_same(one: str, other: str) -> bool:
    first, second = (re.sub(r"//localhost(?=[:/])", "//127.0.0.1", each) for each in (one, other))
    return unquote(first) == unquote(second)


def _holds(page: Fetched, citation: str) -> bool:
    """Whether the page has each term of the citation's text directive."""
    text = _letters("".join(page.markup.text))
    terms = map(unquote, citation.partition(":~:text=")[2].split(","))
    return all(_letters(term) in text for term in terms)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", unicodedata.normalize("NFKD", text).casefold())


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(items[:_MOST_NAMED]) + more
