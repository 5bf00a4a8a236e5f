"""What the model is told of the day, the site and each page, beside their passages."""

from datetime import UTC, datetime

from quoth.answering.citations import Citer
from quoth.indexing.catalogue import catalogue
from quoth.indexing.retrieval import Scope
from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.pages.statements import Topic

_NEWEST_POSTS = 3
_MOST_TAGS = 8


def briefing(index: Index, scope: Scope, citer: Citer, now: float) -> str:
    known = catalogue(index, scope)
    lines = [f"Name: {index.site.name}"]
    lines += [f"Description: {page.description}" for page in known.described[:1]]
    lines += [f"About page: {page.title}, {citer.url(page)}" for page in known.about[:1]]
    lines += [f"Contact page: {page.title}, {citer.url(page)}" for page in known.contact[:1]]
    lines += [f"Contact: {', '.join(page.contacts)}" for page in known.reachable[:1]]
    if known.posts:
        lines.append(f"Posts: {len(known.posts)}. The newest:")
        lines += [f"- {page.title}{facts_of(page)}" for page in known.posts[:_NEWEST_POSTS]]
    site = "\n".join(lines).replace("</", "< /")
    return f"<site>\n{site}\n</site>\nToday is {datetime.fromtimestamp(now, UTC):%Y-%m-%d}."


def facts_of(page: Page) -> str:
    """To follow its title. Empty for a page with none."""
    facts = {
        "version": page.version,
        "published": page.date[:10],
        "updated": page.modified[:10] if page.modified[:10] > page.date[:10] else "",
        "by": ", ".join(page.authors),
        "category": page.category,
        "tags": ", ".join(page.tags[:_MOST_TAGS]),
    }
    told = "; ".join(f"{name} {value}" for name, value in facts.items() if value)
    return f" ({told})" if told else ""


def every_statement(index: Index, scope: Scope) -> list[int]:
    """For a site that is sent whole, and so has no tool to list its posts."""
    known = catalogue(index, scope)
    stated = [*known.statements, *((Topic.BYLINE, page) for page in known.posts)]
    return [index.statement_id(topic, page) for topic, page in stated]
