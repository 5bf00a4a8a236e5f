"""A visitor's question, as it arrives."""

from typing import Annotated

import regex
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

LONGEST_QUESTION = 8000
LONGEST_LANG = 40
LONGEST_HISTORY = 100_000

_VISIBLE = regex.compile(r"[^\s\p{C}\p{M}\p{Default_Ignorable_Code_Point}]")


def _tidy(text: str) -> str:
    if not _VISIBLE.search(text):
        raise ValueError("must not be blank")
    return text.replace("\r\n", "\n").strip()


class Resume(BaseModel):
    """An unfinished answer's `resume` events, merged, with the text that arrived."""

    model_config = ConfigDict(frozen=True, strict=True)

    token: str = Field(max_length=LONGEST_HISTORY)
    length: int = Field(0, ge=0)  # Of the signed text, in UTF-8 bytes.
    mac: str = Field("", max_length=64)
    text: str = Field("", max_length=LONGEST_HISTORY)


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    question: Annotated[
        str, Field(min_length=1, max_length=LONGEST_QUESTION), AfterValidator(_tidy)
    ]
    history: str | None = Field(None, max_length=LONGEST_HISTORY)
    resume: Resume | None = None  # Stands in for history.
    page: str | None = Field(None, max_length=4000)
    selection: str | None = Field(None, max_length=LONGEST_QUESTION)
    lang: str | None = Field(None, max_length=LONGEST_LANG)
