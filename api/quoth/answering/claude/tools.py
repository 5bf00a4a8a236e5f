"""The model's tools: one searches the site or lists its posts, and one reads a page."""

from dataclasses import dataclass, fields

from msgspec import json

from quoth.answering.claude.reply import Json
from quoth.indexing.catalogue import Listing

_LONGEST_ARGUMENT = 300
_DATE = "A year, a month or a day, as in 2024, 2024-03 or 2024-03-09. It is included."

SEARCH_TOOL = {
    "name": "search_site",
    "description": (
        "Keyword search of this site. Use it when the passages you have do not answer the "
        "question: try the words that the site would use, in the site's own language. "
        "With order, author, tag, since or until, it lists posts by date instead, each with its "
        "date, authors and tags. A query then keeps the posts with those words in their title."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "A few keywords."},
            "order": {"type": "string", "enum": ["newest", "oldest"]},
            "author": {"type": "string", "description": "A name, or a part of one."},
            "tag": {"type": "string", "description": "A tag or a category."},
            "since": {"type": "string", "description": _DATE},
            "until": {"type": "string", "description": _DATE},
        },
    },
}
READ_TOOL = {
    "name": "read_page",
    "description": (
        "Read more of one page of this site: the passages that you have not been given, from the "
        "#section that the address names, or else from the top. Use it when steps, prerequisites "
        "or the rest of a list or table lie outside your passages, or a link leads to the answer."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "source": {"type": "string", "description": "A passage's source, or a link in one."}
        },
        "required": ["source"],
    },
}


@dataclass(frozen=True)
class Arguments(Listing):
    source: str = ""  # Of the page to read.

    @property
    def is_listing(self) -> bool:
        return any((self.order, self.author, self.tag, self.since, self.until))

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (self.query, self.author, self.tag, self.since, self.until)))


@dataclass(frozen=True)
class Lookup:
    summary: str  # For the visitor, who sees what is being looked for.
    passage_ids: list[int]
    note: str = ""  # For the model.


def read_arguments(call: Json) -> Arguments:
    """Complete the call's input from its streamed JSON, and return what it asks for."""
    try:
        arguments = json.decode(call.pop("partial_json", ""))
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        call["input"] = arguments
    given = call["input"]
    values = (given.get(argument.name) for argument in fields(Arguments))
    return Arguments(
        *(str(v)[:_LONGEST_ARGUMENT] if isinstance(v, str | int) else "" for v in values)
    )
