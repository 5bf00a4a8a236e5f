"""Questions whose right answers are known, and the file that holds them."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from quoth.answering.question import Question
from quoth.errors import QuothError
from quoth.files import read_text
from quoth.indexing.pins import page_of, section_of
from quoth.indexing.store import Page, Store
from quoth.insights.stores import Stores

_EXAMPLE = '{"question": "How do I install it?", "pages": ["install.html"]}'

OneOrMore = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Case(BaseModel, frozen=True, str_strip_whitespace=True):
    """Empty `pages`, and no other expectation, mean that the site has no answer."""

    question: str
    pages: OneOrMore = []
    earlier: OneOrMore = []
    page: str | None = None
    contains: str | None = None
    matches: re.Pattern[str] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not ("pages" in self.model_fields_set or self.contains or self.matches):
            raise ValueError("needs pages, contains or matches")
        for text in (self.question, *self.earlier):
            Question(question=text)
        for address in (*self.pages, self.page or ""):
            _path(address)
        return self

    @property
    def is_answerable(self) -> bool:
        return bool(self.pages or self.contains or self.matches)

    def asked(self, text: str) -> Question:
        return Question(question=text, page=_path(self.page) if self.page else None)

    def gold(self, index: Store) -> dict[str, Page | None]:
        return {name: page_named(index, name) for name in self.pages}

    def accepts(self, index: Store, page: Page | None, quote: str) -> bool:
        """Whether a quote from a page is the right answer."""
        line = quote.replace("\n", " ")
        return (
            self.is_answerable
            and (not self.pages or (page is not None and page in self.gold(index).values()))
            and " ".join((self.contains or "").split()) in " ".join(quote.split())
            and (not self.matches or bool(self.matches.search(quote) or self.matches.search(line)))
        )


def page_named(index: Store, address: str) -> Page | None:
    """A host that is none of the index's is taken for the site's own, which no setting may name."""
    return index.page_at(address) or index.page_at(_path(address))


def read_cases(path: Path) -> list[Case]:
    """Raises QuothError, naming the first bad line."""
    cases = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            cases.append(Case(**{key.lower(): value for key, value in json.loads(line).items()}))
        except (ValueError, AttributeError, RecursionError) as error:
            cause = (
                _cause(error.errors()[0])
                if isinstance(error, ValidationError)
                else "is not one JSON object"
            )
            raise QuothError(f"{path}, line {number} {cause}. Write it like {_EXAMPLE}") from None
    if not cases:
        raise QuothError(f"{path} has no questions. Write one on each line, like {_EXAMPLE}")
    return cases


def pinned_cases(stores: Stores) -> list[Case]:
    """A case for each pinned question. One whose section is gone can never be right."""
    store, cases = Store(stores.home.current_index()), []
    for pin in stores.pins():
        page = page_of(store, pin.url)
        if page and (section := section_of(store, page, pin.url)):
            passage = store.passage(section[0])
            expected = (store.site.address(page), passage.sentences[passage.citable[0]].text)
        else:
            expected = (pin.url, f"the lost section {pin.url}")
        cases += [
            Case(question=q, pages=[expected[0]], contains=expected[1]) for q in pin.questions
        ]
    return cases


def _cause(fault: Any) -> str:
    reason: str = fault["msg"].removeprefix("Value error, ")
    return f"has a bad {fault['loc'][0]} ({reason})" if fault["loc"] else f"is wrong ({reason})"


def _path(address: str) -> str:
    return urlsplit(address.replace("\\", "/")).path or "index.html"
