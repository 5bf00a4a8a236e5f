"""What the owner decided at the desk: pins, and complaints that are closed.

They belong to the destination, like the log, so no publish or rollback touches them. They have a
store of their own, since every question reads it and must not wait behind the log's writes.
"""

import os
import secrets
from typing import Any, Literal

from msgspec import Struct, json

from quoth.home import Home
from quoth.settings import Pin
from quoth.storage import Database, connect_redis

DECISIONS_FILE = "desk.sqlite"
_MIGRATIONS = [["CREATE TABLE decisions (key TEXT PRIMARY KEY, json TEXT NOT NULL)"]]
_REDIS_KEY = "quoth:desk:1"
_VERSION = "version"

Action = Literal["pinned", "done", "ignored"]


class Decision(Struct, frozen=True, omit_defaults=True):
    """On one wording. Only a pin keeps the visitor's words."""

    action: Action
    wording: str  # As `wording_key` gives it.
    at: float
    question: str = ""
    url: str = ""

    @property
    def key(self) -> str:
        return f"{self.action}:{self.wording}"


class Decisions:
    def __init__(self, home: Home) -> None:
        url = home.settings.redis_url
        self._redis: Any = connect_redis(url.get_secret_value()) if url else None
        self._path = home.state_dir / DECISIONS_FILE
        self._database = Database(self._path, _MIGRATIONS)

    def may_have_any(self) -> bool:
        """Never slow."""
        return self._redis is not None or os.path.exists(self._path)  # noqa: PTH110 (never raises)

    def version(self) -> str:
        """It is different after each change."""
        if self._redis:
            return self._redis.hget(_REDIS_KEY, _VERSION) or ""
        return "".join(self._select("key = ?"))

    def all(self) -> list[Decision]:
        """Newest first."""
        if self._redis:
            rows = [row for key, row in self._redis.hgetall(_REDIS_KEY).items() if key != _VERSION]
        else:
            rows = self._select("key != ?")
        return sorted((json.decode(row, type=Decision) for row in rows), key=lambda each: -each.at)

    def pins(self) -> list[Pin]:
        return [Pin(questions=[each.question], url=each.url) for each in self.all() if each.url]

    def change(self, made: list[Decision], undone: list[Decision]) -> None:
        rows = {each.key: json.encode(each).decode() for each in made}
        rows[_VERSION] = secrets.token_hex(8)
        if self._redis:
            pipeline = self._redis.pipeline()
            for each in undone:
                pipeline.hdel(_REDIS_KEY, each.key)
            pipeline.hset(_REDIS_KEY, mapping=rows).execute()
            return
        with self._database.transaction() as db:
            db.executemany("DELETE FROM decisions WHERE key = ?", [(each.key,) for each in undone])
            db.executemany("REPLACE INTO decisions VALUES (?, ?)", rows.items())

    def close(self) -> None:
        self._database.close()
        if self._redis:
            self._redis.close()

    def _select(self, condition: str) -> list[str]:
        if not self._path.exists():
            return []
        with self._database.use() as db:
            rows = db.execute(f"SELECT json FROM decisions WHERE {condition}", (_VERSION,))
            return [row for (row,) in rows]
