"""Costly results, made once and kept within a bound on memory."""

import asyncio
import sys
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T", str, bytes)

# A key and its slot take memory too, which counts when the results are tiny.
_ENTRY_BYTES = 500


class Memo(Generic[T]):
    """Drops the least recently used. Requests that come together share one making."""

    def __init__(self, most_bytes: int, at_once: int) -> None:
        self._room = most_bytes
        self._turns = asyncio.Semaphore(at_once)
        self._kept: OrderedDict[Hashable, T] = OrderedDict()
        self._making: dict[Hashable, asyncio.Task[T]] = {}

    async def get(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        """Raises what `make` raises, and keeps no failure."""
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._making:
            self._making[key] = asyncio.create_task(self._make(key, make))
        # A client that leaves must not cancel what others wait for.
        return await asyncio.shield(self._making[key])

    async def _make(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        try:
            async with self._turns:
                result = await make()
        finally:
            del self._making[key]
        self._kept[key] = result
        self._room -= _size(result)
        while self._room < 0:
            self._room += _size(self._kept.popitem(last=False)[1])
        return result


def _size(result: str | bytes) -> int:
    return sys.getsizeof(result) + _ENTRY_BYTES
