"""What the model's tool calls find, within the question's edition and a share of its budget."""

from dataclasses import replace
from urllib.parse import unquote

from quoth.answering.claude.prompt import Prompt
from quoth.answering.claude.selection import best_sections, first_that_fit, rest_of_page
from quoth.answering.claude.tools import Arguments, Lookup
from quoth.indexing.catalogue import catalogue
from quoth.indexing.retrieval import retrieve
from quoth.pages.statements import Topic

_NOTE_TOKENS = 25


def look_up(prompt: Prompt, arguments: Arguments, tokens: int) -> Lookup:
    index = prompt.index
    if arguments.source:
        return _read(prompt, arguments.source, tokens - _NOTE_TOKENS)
    if arguments.is_listing:
        return _list_posts(prompt, arguments, tokens - _NOTE_TOKENS)
    query = index.query(arguments.query)
    scope = replace(prompt.scope, tokens=tokens, page=None)
    found = retrieve(index, query, scope)
    seen = set(prompt.shown)
    return Lookup(
        arguments.summary, best_sections(index, query, scope, found.ranked, found.pinned, seen)
    )


def _list_posts(prompt: Prompt, arguments: Arguments, tokens: int) -> Lookup:
    """The posts' statements, and a note that says how many there are in all."""
    index = prompt.index
    posts = arguments.among(catalogue(index, prompt.scope).posts, index)
    bylines = [index.statement_id(Topic.BYLINE, page) for page in arguments.first(posts)]
    shown = first_that_fit(index, bylines, tokens)
    note = f"Posts that match: {len(posts)}."
    if len(shown) < len(posts):
        end = "oldest" if arguments.order == "oldest" else "newest"
        note += f" The list is cut to the {len(shown)} {end}."
    return Lookup(arguments.summary, shown, note)


def _read(prompt: Prompt, source: str, tokens: int) -> Lookup:
    index, seen = prompt.index, set(prompt.shown)
    # A page of another version or language stands for its copy in the question's edition.
    edition = prompt.scope.edition or index.editions.choose()
    if (page := index.editions.copy_in(edition, prompt.citer.page_at(source))) is None:
        return Lookup("", [], "The site has no such page.")
    anchor = unquote(source.partition("#")[2])
    passages = enumerate(index.passages(page.first, page.end), page.first)
    start = next((at for at, each in passages if anchor and each.anchor == anchor), page.first)
    found = rest_of_page(index, page, start, tokens, seen)
    if seen.union(found).issuperset(range(page.first, page.end)):
        return Lookup(page.title, found, "You now have all of this page.")
    return Lookup(page.title, found, "This page has more, which did not fit.")
