"""The no-script page's earlier answers as they were shown, which history does not hold."""

from markupsafe import Markup

from quoth.answering.history import MOST_TURNS, Seal
from quoth.answering.services import Services
from quoth.errors import Refusal

# Even uncompressed, this leaves a request room for its history and its question.
_MOST_BYTES = 80_000


class Recap:
    """Signed, since the HTML travels through the visitor's form."""

    def __init__(self, services: Services) -> None:
        self._seal = Seal(services.secrets, services.clock, "quoth recap 1")

    def turns(self, token: str) -> list[Markup]:
        """Each turn's HTML. A token that is not ours holds none."""
        try:
            return [Markup(html) for html in self._seal.open(token)]
        except Refusal:
            return []

    def extended(self, token: str, html: str) -> str:
        turns = [*map(str, self.turns(token)), html][-MOST_TURNS:]
        while len("".join(turns).encode()) > _MOST_BYTES:
            del turns[0]
        return self._seal.close(turns)
