"""Runs operations to their end on the caller's thread. It needs no event loop, so it also works inside one."""

from __future__ import annotations

from ._native import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

    from ._native import Connection, Event
    from ._types import Lookup, T, Work


class Blocking:
    """Serves any number of threads. Once closed, it ends a direct connection's servers when no operation runs."""

    def __init__(self, connection: Connection, is_closed: bool = False) -> None:
        self.connection = connection
        self._is_closed = is_closed
        self._running: set[object] = set()
        self.send = connection.send
        self.abandon = connection.abandon
        self.next_event = _NextEvent

    def run(self, operation: Callable[..., Work[T]], *arguments: Any) -> T:
        work, receive = operation(self, *arguments), self.connection.receive
        try:
            self._running.add(work)
            ticket = work.send(None)
            while True:
                ticket = work.send(receive((ticket,))[1])
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            # After Ctrl-C, this cancels its request.
            work.close()
            self._running.discard(work)
            if self._is_closed:
                self.close()

    def close(self) -> None:
        self._is_closed = True
        if not self._running:
            self.connection.end_engine()

    async def together(self, works: list[Work[None]]) -> None:
        waiting: dict[int, Work[None]] = {}

        def resume(work: Work[None], event: Event | None) -> None:
            try:  # noqa: SIM105 (contextlib is slow to import)
                waiting[work.send(event)] = work
            except StopIteration:
                pass

        try:
            for work in works:
                resume(work, None)
            while waiting:
                ticket, event = self.connection.receive(tuple(waiting))
                resume(waiting.pop(ticket), event)
        finally:
            for work in works:
                work.close()

    async def look_up(self, lookup: Lookup[T]) -> tuple[T, list[str]]:
        return lookup(self.connection, Watcher())

    async def settle(self, returned: Any) -> Any:
        if hasattr(returned, "__await__"):
            raise TypeError("an async callback needs `async with MCPClient(...)` or mcall.aio")
        return returned


class _NextEvent:
    """Hands its ticket to the driver, and is resumed with an event."""

    __slots__ = ("ticket",)

    def __init__(self, ticket: int) -> None:
        self.ticket = ticket

    def __await__(self) -> Generator[int, Event, Event]:
        return (yield self.ticket)
