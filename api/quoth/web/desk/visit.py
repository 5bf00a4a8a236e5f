"""What a page of the desk is made from. All of it is used on the desk's own thread."""

from dataclasses import dataclass

from quoth.answering.assistant import Assistant
from quoth.answering.services import Services
from quoth.errors import Refusal
from quoth.indexing.meaning.vectors import open_vectors
from quoth.indexing.pins import Pins
from quoth.indexing.search import Index
from quoth.insights.stores import Stores


@dataclass
class Visit:
    stores: Stores
    services: Services
    index_if_any: Index | None
    fields: dict[str, str]  # Of the address, or of the form.
    health: dict[str, object]  # Empty until there is an index.
    origin: str  # The server's, as the owner reached it.

    @property
    def index(self) -> Index:
        """Raises Refusal while there is none."""
        if self.index_if_any:
            return self.index_if_any
        raise Refusal(200, "reading", "Quoth is still reading the site. Come back in a minute.")

    def assistant(self) -> Assistant:
        """One that answers as the server would now with no model, and logs nothing."""
        index, home = self.index, self.stores.home
        if index.embedder and index.vectors is None:
            # The server may have made them since.
            index.vectors = open_vectors(index.folder, home, index.embedder)
        index.pins = Pins(index, self.stores.pins())
        unlogged = home.settings.model_copy(update={"question_log": False, "log_answers": True})
        assistant = Assistant(index, unlogged, self.services)
        assistant.model = None
        return assistant

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()[:2000]

    def number(self, name: str, default: float = 0) -> float:
        try:
            value = float(self.text(name))
        except ValueError:
            return default
        return value if 0 <= value < 1e12 else default
