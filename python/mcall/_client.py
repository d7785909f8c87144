"""The client of one server."""

from __future__ import annotations

import os
import sys

from . import _operations as operations
from ._blocking import Blocking
from ._native import SEARCH_LIMIT, Connection, Request, Target
from .results import Prompt, PromptResult, Resource, ResourceTemplate, blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal, overload

    from typing_extensions import Unpack

    from ._looping import Looping
    from ._types import Arguments, Calls, Driver, Options, Path, Server, Settings, T, Timeout
    from .aio import AsyncClient
    from .errors import QuestionError
    from .results import Block, CallToolResult, Tool

CONCURRENCY = 32
_OPTIONS = frozenset(["timeout", "on_progress", "on_question"])


class MCPClient:
    """A server, by its configured name, its URL, or a dict that is its config entry.

    Methods block, except inside `async with`, where they are awaited. A client connects with its first request, may be
    shared by threads, pickles, and connects anew in a forked child.

    `timeout` is a hard limit on each request. `on_progress(progress, total, message)` follows it, and
    `on_question(question)` returns the form's fields, or None to decline. Each method takes these three too.
    `session` names a private instance of the server, and `read_only` allows only tools that are marked so.
    """

    def __init__(self, server_name: Server, config: Path | None = None, **settings: Unpack[Settings]) -> None:
        self.__setstate__((server_name, _absolute(config), settings))
        self._connect().check(self._target)

    def __getstate__(self) -> tuple[Server, str | None, Settings]:
        return self.server_name, self.config_path, self._settings

    def __setstate__(self, state: tuple[Server, str | None, Settings]) -> None:
        self.server_name, self.config_path, self._settings = state
        self._target = Target(self.server_name)
        self._defaults = _known(
            {name: value for name, value in state[2].items() if name not in ("session", "read_only")}
        )
        self._entries: list[None] = []
        self._blocking: dict[int, Blocking] = {}
        self._looping: dict[object, Looping] = {}
        # Set by `async with`, so that a blocking client never imports asyncio.
        self._inherited: Callable[[object, object], Looping | None] | None = None

    def __repr__(self) -> str:
        return f"<MCPClient {self._target.label()}>"

    def __enter__(self) -> MCPClient:
        self._entries.append(None)
        return self

    def __exit__(self, *exception: object) -> None:
        self._entries.pop()
        if not self._entries:
            self.close()

    async def __aenter__(self) -> AsyncClient:
        from ._looping import Looping

        loop = _running_loop()
        if loop not in self._looping:
            self._looping[loop] = Looping(self._connect)
        self._looping[loop].enter(self)
        self._inherited = Looping.inherited
        return self  # type: ignore[return-value]

    async def __aexit__(self, *exception: object) -> None:
        driver = self._looping[_running_loop()]
        if driver.entries == 1:
            del self._looping[_running_loop()]
        await driver.leave(self)

    def close(self) -> None:
        """Lets go of the connection, once the calls on it have ended. The next request makes a new one."""
        if driver := self._blocking.pop(os.getpid(), None):
            driver.close()

    if TYPE_CHECKING:

        @overload
        def call_tool(
            self,
            tool_name: str,
            arguments: Arguments | None = None,
            parse_json: Literal[False] = False,
            *,
            retry: bool = False,
            **options: Unpack[Options],
        ) -> CallToolResult: ...

        @overload
        def call_tool(
            self,
            tool_name: str,
            arguments: Arguments | None = None,
            parse_json: bool = False,
            *,
            retry: bool = False,
            **options: Unpack[Options],
        ) -> Any: ...

    def call_tool(
        self,
        tool_name: str,
        arguments: Arguments | None = None,
        parse_json: bool = False,
        *,
        retry: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        """Calls a tool, at most once unless `retry` allows more. `parse_json` gives what `mcall -f json` prints."""
        driver, options = self._driver(), self._options(options)
        request = self._target.call(tool_name, arguments, options.get("timeout"), retry)
        return driver.run(operations.perform, request, options, operations.call_result(driver, parse_json))

    def call_many(
        self,
        calls: Calls,
        parse_json: bool = False,
        *,
        concurrency: int = CONCURRENCY,
        retry: bool = False,
        **options: Unpack[Options],
    ) -> list[Any]:
        """Makes `(tool, arguments)` calls side by side. The results are in order; a failed call's is its `Error`."""
        driver, options = self._driver(), self._options(options)
        requests = [self._target.call(*_pair(call), options.get("timeout"), retry) for call in calls]
        shape = operations.call_result(driver, parse_json)
        return driver.run(operations.perform_many, requests, options, shape, concurrency)

    def answer(
        self, question: QuestionError, reply: Arguments | None, parse_json: bool = False, **options: Unpack[Options]
    ) -> Any:
        """Answers the question that a call raised, or declines it with None. Gives the call's result."""
        shape = operations.call_result(self._driver(), parse_json)
        return self._perform(lambda _: Request.answer(question.id, reply), options, shape)

    def list_tools(self, *, refresh: bool = False, **options: Unpack[Options]) -> list[Tool]:
        """The tools that policy allows, from the instance that this client calls."""
        return self._perform(lambda timeout: self._target.tools(refresh, timeout), options, operations.tools)

    def search(self, query: str, limit: int = SEARCH_LIMIT) -> list[Tool]:
        """This server's tools that best fit a need, the best first."""
        return self._driver().run(operations.search, query, self._target, limit)

    def list_resources(self, **options: Unpack[Options]) -> list[Resource]:
        return self._perform(self._target.resources, options, operations.records(Resource))

    def list_resource_templates(self, **options: Unpack[Options]) -> list[ResourceTemplate]:
        return self._perform(self._target.templates, options, operations.records(ResourceTemplate))

    def read_resource(self, uri: object, **options: Unpack[Options]) -> list[Block]:
        return self._perform(lambda timeout: self._target.read(str(uri), timeout), options, blocks)

    def list_prompts(self, **options: Unpack[Options]) -> list[Prompt]:
        return self._perform(self._target.prompts, options, operations.records(Prompt))

    def get_prompt(self, name: str, arguments: Arguments | None = None, **options: Unpack[Options]) -> PromptResult:
        return self._perform(lambda timeout: self._target.prompt(name, arguments, timeout), options, PromptResult)

    def _perform(self, build: Callable[[Timeout | None], Request], options: Options, shape: Callable[[Any], T]) -> T:
        options = self._options(options)
        result: T = self._driver().run(operations.perform, build(options.get("timeout")), options, shape)
        return result

    def _options(self, given: Options) -> Options:
        return self._defaults | _known(given) if given else self._defaults

    def _connect(self) -> Connection:
        return connect(self.config_path, self._settings.get("session"), self._settings.get("read_only", False))

    def _driver(self) -> Driver:
        if self._inherited is not None:
            loop = _running_loop()
            if looping := self._looping.get(loop) or self._inherited(self, loop):
                return looping
        # Keyed by process, for `fork`; of two threads that race here, one's connection serves both.
        process = os.getpid()
        return self._blocking.get(process) or self._blocking.setdefault(process, Blocking(self._connect()))


def connect(config: Path | None, session: str | None, read_only: bool) -> Connection:
    return Connection(_absolute(config), session, read_only)


def _absolute(config: Path | None) -> str | None:
    """Absolute, so that it names the same file after `chdir` and in a worker."""
    return None if config is None else os.path.abspath(os.path.expanduser(config))


def _running_loop() -> object:
    """None in a thread that has none, and in a forked child. `async with` has imported asyncio."""
    return sys.modules["asyncio"]._get_running_loop()


def _pair(call: Any) -> tuple[str, Arguments | None]:
    if isinstance(call, str | dict) or len(call) != 2:
        raise TypeError(f"each of the calls must be a (tool, arguments) pair, not {call!r:.80}")
    tool, arguments = call
    return tool, arguments


def _known(options: Any) -> Options:
    if unknown := options.keys() - _OPTIONS:
        known = ", ".join(sorted(_OPTIONS))
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; use {known}, or a dict for the tool's own")
    return options  # type: ignore[no-any-return]
