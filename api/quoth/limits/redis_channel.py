"""Hearing the other servers through Redis, and noticing at once when Redis goes and returns."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from quoth.storage import REDIS_WAIT_S
from quoth.terminal import Warnings

_RECONNECT_S = 0.1
# Several tries at reconnecting, so that every other server has had its turn. With the call that
# follows, it must fit in the time that a store is given.
_SETTLE_S = 0.4
_PING_AFTER_S = 2.0
_RETRY_REFUSED_S = 60.0


class Channel:
    """A subscription on a thread of its own, which starts on first use.

    That thread calls `on_connect` each time it has subscribed, and `on_message` with each message.
    """

    def __init__(
        self,
        redis: Any,
        name: str,
        on_message: Callable[[str], None],
        on_connect: Callable[[], None],
    ) -> None:
        # Unlike keys, channels are shared by all of a server's databases.
        self.name = f"{name}:{redis.get_connection_kwargs().get('db', 0)}"
        self._redis = redis
        self._on_message = on_message
        self._on_connect = on_connect
        self._warnings = Warnings()
        self._steady = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="quoth-channel", daemon=True)

    def wait_until_steady(self) -> None:
        """After a break, wait until all servers have had time to reconnect. Raises if it lasts."""
        if self._thread.ident is None:
            self._thread.start()
        if not self._steady.wait(REDIS_WAIT_S):
            self._redis.ping()  # If Redis is away, this raises with the cause.
            raise TimeoutError("it has only just come back")

    def close(self) -> None:
        from redis import RedisError

        self._closed.set()
        if self._thread.is_alive():
            with suppress(RedisError):
                self._redis.publish(self.name, "")  # Wakes the thread.
            self._thread.join()

    def _follow(self) -> None:
        from redis import RedisError

        settle_s = 0.0
        while not self._closed.is_set():
            try:
                with closing(self._redis.pubsub()) as subscription:
                    if self._subscribe(subscription):
                        self._listen(subscription, settle_s)
                    else:
                        self._steady.set()
                        self._closed.wait(_RETRY_REFUSED_S)
            except (RedisError, OSError):
                self._steady.clear()
                settle_s = _SETTLE_S
                self._closed.wait(_RECONNECT_S)

    def _subscribe(self, subscription: Any) -> bool:
        """False if Redis forbids it. The caps can still be kept."""
        from redis import ResponseError

        try:
            subscription.subscribe(self.name)
            self._receive(subscription)
        except ResponseError as error:
            self._warnings.warn(
                self.name,
                f"Redis refused the channel {self.name} ({error}). If Redis restarts, the day's "
                "totals may be low for a minute. Allow its user to publish and subscribe there.",
            )
            return False
        return True

    def _listen(self, subscription: Any, settle_s: float) -> None:
        steady_at = time.monotonic() + settle_s
        self._on_connect()
        self._closed.wait(max(0.0, steady_at - time.monotonic()))
        self._steady.set()
        while not self._closed.is_set():
            if message := subscription.get_message(timeout=_PING_AFTER_S):
                self._deliver(message)
            else:
                # A machine that loses power closes no connection.
                subscription.ping()
                self._receive(subscription)

    def _receive(self, subscription: Any) -> None:
        message = subscription.get_message(timeout=REDIS_WAIT_S)
        if message is None:
            raise TimeoutError
        self._deliver(message)

    def _deliver(self, message: dict[str, Any]) -> None:
        if message["type"] == "message" and message["data"]:
            self._on_message(message["data"])
