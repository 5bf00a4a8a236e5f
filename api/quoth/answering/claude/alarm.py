"""A timeout for many short waits, without the timer that asyncio's would make for each."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

T = TypeVar("T")


class Alarm:
    """Its one timer is set again only when it rings early. Close it after the last wait."""

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None
        self._set_for = self._due = 0.0
        self._waiting: asyncio.Task[Any] | None = None
        self._has_rung = False

    async def wait(self, awaitable: Awaitable[T], due: float) -> T:
        """Raises TimeoutError once the event loop's clock reaches `due`."""
        self._due = due
        if self._timer is None or due < self._set_for:
            self._set()
        self._waiting = task = asyncio.current_task()
        assert task is not None
        cancels_before = task.cancelling()
        try:
            return await awaitable
        except asyncio.CancelledError:
            # If someone else has cancelled the task as well, that must go through.
            if self._has_rung and task.uncancel() <= cancels_before:
                raise TimeoutError from None
            raise
        finally:
            self._waiting, self._has_rung = None, False

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _set(self) -> None:
        self.close()
        self._set_for = self._due
        self._timer = asyncio.get_running_loop().call_at(self._due, self._ring)

    def _ring(self) -> None:
        self._timer = None
        if self._waiting is None:
            return
        if self._due > self._set_for:
            self._set()
        else:
            self._has_rung = True
            self._waiting.cancel()
