"""The owner's own questions. They spend the day's budget, but have no bucket and are not logged."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quoth.answering.assistant import Answer, Assistant
from quoth.answering.history import Turn
from quoth.answering.question import Question
from quoth.answering.services import Services
from quoth.home import Home
from quoth.indexing.search import Index


@asynccontextmanager
async def owners_assistant(home: Home, *, use_model: bool = True) -> AsyncIterator[Assistant]:
    index, services = Index(home), Services(home, use_model=use_model)
    unlimited = {"question_log": False, "visitor_per_day": home.settings.daily_answers}
    try:
        yield Assistant(index, home.settings.model_copy(update=unlimited), services)
    finally:
        await services.close()


def owners_answer(assistant: Assistant, question: Question, turns: list[Turn]) -> Answer:
    return Answer(assistant, question, turns, "owner", assistant.index.site.origin)
