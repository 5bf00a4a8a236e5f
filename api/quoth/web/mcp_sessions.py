"""The MCP SDK, started by the first request for it, as any release may turn MCP on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import anyio
from anyio.abc import TaskStatus
from starlette.types import ASGIApp, Receive, Scope, Send


class McpSessions:
    def __init__(self) -> None:
        self._handle: ASGIApp | None = None
        self._starting = asyncio.Lock()

    @asynccontextmanager
    async def run(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._starting:
            if self._handle is None:
                self._handle = await self._tasks.start(_run_sdk)
        await self._handle(scope, receive, send)


async def _run_sdk(task_status: TaskStatus[ASGIApp]) -> None:
    """A task of its own, since the SDK must be stopped by the task that started it."""
    # The import is slow enough to stall the answers in flight.
    tools = await asyncio.to_thread(import_module, "quoth.web.mcp")
    sessions = tools.create_sessions()
    async with sessions.run():
        task_status.started(sessions.handle_request)
        await anyio.sleep_forever()
