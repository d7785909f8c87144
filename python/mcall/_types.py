"""Names for annotations. Only type checkers and `mcall.aio` import this."""

import datetime
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from typing import Any, Protocol, TypedDict, TypeVar

from ._native import Connection, Request, Watcher
from .errors import QuestionError

T = TypeVar("T")
Work = Coroutine[Any, Any, T]
Server = str | Mapping[str, Any]
Path = str | os.PathLike[str]
Timeout = float | str | datetime.timedelta
Arguments = Mapping[str, Any]
Calls = Iterable[tuple[str, Arguments | None]]
OnProgress = Callable[[float, float | None, str | None], object]
OnQuestion = Callable[[QuestionError], Arguments | None | Awaitable[Arguments | None]]
Lookup = Callable[[Connection, Watcher], tuple[T, list[str]]]


class Options(TypedDict, total=False):
    """What one request takes, and a client takes as the default for all of its requests."""

    timeout: Timeout | None
    on_progress: OnProgress | None
    on_question: OnQuestion | None


class Settings(Options, total=False):
    """What a client takes."""

    session: str | None
    read_only: bool


class Driver(Protocol):
    """A way to wait for the engine: by blocking, or on an event loop."""

    connection: Connection

    def run(self, operation: Callable[..., Work[T]], *arguments: Any) -> T:
        """Gives the operation's result. On an event loop that is an awaitable, which `AsyncClient` declares."""

    def send(self, request: Request, /) -> int: ...

    def next_event(self, ticket: int, /) -> Awaitable[tuple[str, Any]]: ...

    def abandon(self, ticket: int, /) -> None: ...

    async def together(self, works: list[Work[None]]) -> None: ...

    async def look_up(self, lookup: Lookup[T]) -> tuple[T, list[str]]:
        """Runs one of the library's own blocking waits."""

    async def settle(self, returned: Any) -> Any:
        """The value of what a callback returned."""
