"""Two ways to bring a connection's events to an asyncio loop."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    Deliver = Callable[[int, _native.Event], None]


class SocketReader:
    """The loop watches the socket itself, so a call wakes no other thread."""

    def __init__(self, connection: _native.Connection, deliver: Deliver, is_busy: Callable[[], bool]) -> None:
        self._poller, self._deliver, self._is_busy = _native.Poller(connection), deliver, is_busy
        self._loop = asyncio.get_running_loop()
        self._socket: _native.Socket | None = None
        self._timer: asyncio.TimerHandle | None = None

    def expect_events(self) -> None:
        if self._socket is None or self._poller.has_unread():
            self._read()
        if self._timer is None:
            self._timer = self._loop.call_later(_native.TICK, self._tick)

    def stop(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._watch(None)

    def _read(self) -> None:
        for ticket, event in self._poller.drain():
            self._deliver(ticket, event)
        self._watch(self._poller.socket())

    def _watch(self, socket: _native.Socket | None) -> None:
        if (self._socket and self._socket.fileno()) != (socket and socket.fileno()):
            if self._socket is not None:
                self._loop.remove_reader(self._socket.fileno())
            if socket is not None:
                self._loop.add_reader(socket.fileno(), self._read)
            self._socket = socket

    def _tick(self) -> None:
        self._timer = self._loop.call_later(_native.TICK, self._tick) if self._is_busy() else None
        self._poller.count_silence()
        self._read()


class ThreadReader:
    """For Windows, whose loops cannot watch a pipe."""

    def __init__(self, connection: _native.Connection, deliver: Deliver, is_busy: Callable[[], bool]) -> None:
        self._connection, self._deliver = connection, deliver
        self._loop = asyncio.get_running_loop()
        self._is_stopped = False
        self._thread = threading.Thread(target=self._read, name="mcall-reader", daemon=True)

    def expect_events(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        self._is_stopped = True

    def _read(self) -> None:
        while not self._is_stopped and not self._loop.is_closed():
            if received := self._connection.receive_any():
                # The loop may have closed meanwhile.
                with contextlib.suppress(RuntimeError):
                    self._loop.call_soon_threadsafe(self._hand_over, *received)

    def _hand_over(self, ticket: int, event: _native.Event) -> None:
        # The next connection has the same tickets.
        if not self._is_stopped:
            self._deliver(ticket, event)


Reader: type[SocketReader | ThreadReader] = ThreadReader if sys.platform == "win32" else SocketReader
