"""What outlives a release: the secrets, the stores and the connection to Claude."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from quoth.answering.claude.breaker import Breaker
from quoth.answering.history import History
from quoth.answering.keyring import load_secrets
from quoth.home import Home
from quoth.limits.limiter import Limiter
from quoth.limits.visitors import Visitor, visitor_at
from quoth.log.decisions import Decisions
from quoth.log.questions import QuestionLog
from quoth.settings import load_credentials
from quoth.storage import REDIS_OUTAGE, Guarded, Outage
from quoth.terminal import Warnings

if TYPE_CHECKING:
    from quoth.answering.claude.client import Claude


class Services:
    def __init__(
        self, home: Home, clock: Callable[[], float] = time.time, *, use_model: bool = True
    ) -> None:
        credentials = load_credentials(home.folder)
        self.clock = clock
        self.warnings = Warnings()
        self.secrets = load_secrets(home)
        self.history = History(self.secrets, clock)
        self.limiter = Limiter(home, self.warnings, clock)
        self.log = QuestionLog(home, self.warnings, clock)
        decisions = Decisions(home)
        outage = Outage("The desk's store", f"Its pins may be out of date. Check {home.state_dir}.")
        self.decisions = Guarded(
            decisions, REDIS_OUTAGE if home.settings.redis_url else outage, self.warnings
        )
        self.may_have_decisions = decisions.may_have_any
        self.breaker = Breaker(clock)
        self.claude: Claude | None = None
        if use_model and credentials.api_key.get_secret_value():
            # The SDK takes seconds to import, and a third of a worker's memory.
            from quoth.answering.claude import client

            self.claude = client.Claude(credentials)

    def asker(self, address: str) -> Visitor:
        return visitor_at(address, self.secrets[0])

    async def close(self) -> None:
        if self.claude:
            await self.claude.close()
        self.limiter.close()
        self.log.close()
        self.decisions.close()
