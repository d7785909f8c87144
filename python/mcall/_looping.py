"""Runs operations on an asyncio loop."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar

from . import _readers
from ._native import Connection, Request, Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._native import Event
    from ._types import Lookup, T, Work

# Each enclosing `async with`, as its client and driver. A task inherits them, and keeps them after the block has ended.
_BLOCKS: ContextVar[tuple[tuple[object, Looping], ...]] = ContextVar("mcall_blocks", default=())


class Looping:
    """Serves one loop, and is the only reader of its connection."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self.connection = connect()
        self.entries = 0
        self._operations = 0
        self._connect = connect
        self._loop = asyncio.get_running_loop()
        self._reader: _readers.SocketReader | _readers.ThreadReader | None = None
        self._mailboxes: dict[int, deque[Event]] = {}
        self._waiters: dict[int, asyncio.Future[None]] = {}

    @staticmethod
    def inherited(client: object, loop: object) -> Looping | None:
        """The driver of the client's block that the running task was started in."""
        return next((driver for owner, driver in _BLOCKS.get() if owner is client and driver._loop is loop), None)

    def enter(self, client: object) -> None:
        self.entries += 1
        _BLOCKS.set(((client, self), *_BLOCKS.get()))

    async def leave(self, client: object) -> None:
        self.entries -= 1
        blocks = list(_BLOCKS.get())
        # Another task may have entered.
        if (client, self) in blocks:
            blocks.remove((client, self))
            _BLOCKS.set(tuple(blocks))
        if not self.entries and not self._operations:
            await self._close()

    def run(self, operation: Callable[..., Work[Any]], *arguments: Any) -> Any:
        return self.perform(operation, *arguments)

    async def perform(self, operation: Callable[..., Work[T]], *arguments: Any) -> T:
        self._operations += 1
        try:
            return await operation(self, *arguments)
        finally:
            self._operations -= 1
            # A task may outlive its `async with`, and `mcall.aio` has none.
            if not self.entries and not self._operations and not self._loop.is_closed():
                await self._close()

    def send(self, request: Request) -> int:
        ticket = self.connection.send(request)
        self._mailboxes[ticket] = deque()
        if self._reader is None:
            self._reader = _readers.Reader(self.connection, self._deliver, lambda: bool(self._mailboxes))
        self._reader.expect_events()
        return ticket

    async def next_event(self, ticket: int) -> Event:
        mailbox = self._mailboxes[ticket]
        if not mailbox:
            waiter = self._waiters[ticket] = self._loop.create_future()
            await waiter
        event = mailbox.popleft()
        if event[0] in ("done", "error"):
            del self._mailboxes[ticket]
        return event

    def abandon(self, ticket: int) -> None:
        self._mailboxes.pop(ticket, None)
        self._waiters.pop(ticket, None)
        self.connection.abandon(ticket)

    async def together(self, works: list[Work[None]]) -> None:
        tasks = [self._loop.create_task(work) for work in works]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def look_up(self, lookup: Lookup[T]) -> tuple[T, list[str]]:
        watcher = Watcher()
        connection = self._connect()

        def look_up() -> tuple[T, list[str]]:
            try:
                return lookup(connection, watcher)
            finally:
                connection.end_engine()

        try:
            return await self._loop.run_in_executor(None, look_up)
        finally:
            watcher.cancel()

    async def settle(self, returned: Any) -> Any:
        return await returned if hasattr(returned, "__await__") else returned

    async def _close(self) -> None:
        if self.connection.is_inherited():
            return
        if self._reader is not None:
            self._reader.stop()
        ended, self.connection, self._reader = self.connection, self._connect(), None
        if ended.is_direct():
            await self._loop.run_in_executor(None, ended.end_engine)

    def _deliver(self, ticket: int, event: Event) -> None:
        if (mailbox := self._mailboxes.get(ticket)) is not None:
            mailbox.append(event)
            waiter = self._waiters.pop(ticket, None)
            if waiter is not None and not waiter.done():
                waiter.set_result(None)
