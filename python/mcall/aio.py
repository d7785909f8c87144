"""The functions of `mcall`, to await. Cancelling the task cancels the call on the server."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Protocol, overload

from . import _operations as operations
from ._client import CONCURRENCY, MCPClient, connect
from ._looping import Looping
from ._native import SEARCH_LIMIT, Target
from ._types import Arguments, Calls, Options, Path, Server, Settings, Timeout
from .errors import QuestionError
from .results import Block, CallToolResult, Prompt, PromptResult, Resource, ResourceTemplate, Tool

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "AsyncClient",
    "MCPClient",
    "call_many",
    "call_tool",
    "get_prompt",
    "list_prompts",
    "list_resources",
    "list_servers",
    "list_tools",
    "read_resource",
    "search",
]


class AsyncClient(Protocol):
    """The type of an `MCPClient` inside `async with`."""

    @overload
    async def call_tool(
        self,
        tool_name: str,
        arguments: Arguments | None = None,
        parse_json: Literal[False] = False,
        *,
        retry: bool = False,
        **options: Unpack[Options],
    ) -> CallToolResult: ...
    @overload
    async def call_tool(
        self,
        tool_name: str,
        arguments: Arguments | None = None,
        parse_json: bool = False,
        *,
        retry: bool = False,
        **options: Unpack[Options],
    ) -> Any: ...
    async def call_many(
        self,
        calls: Calls,
        parse_json: bool = False,
        *,
        concurrency: int = CONCURRENCY,
        retry: bool = False,
        **options: Unpack[Options],
    ) -> list[Any]: ...
    async def answer(
        self, question: QuestionError, reply: Arguments | None, parse_json: bool = False, **options: Unpack[Options]
    ) -> Any: ...
    async def list_tools(self, *, refresh: bool = False, **options: Unpack[Options]) -> list[Tool]: ...
    async def search(self, query: str, limit: int = SEARCH_LIMIT) -> list[Tool]: ...
    async def list_resources(self, **options: Unpack[Options]) -> list[Resource]: ...
    async def list_resource_templates(self, **options: Unpack[Options]) -> list[ResourceTemplate]: ...
    async def read_resource(self, uri: object, **options: Unpack[Options]) -> list[Block]: ...
    async def list_prompts(self, **options: Unpack[Options]) -> list[Prompt]: ...
    async def get_prompt(
        self, name: str, arguments: Arguments | None = None, **options: Unpack[Options]
    ) -> PromptResult: ...


async def list_servers(config: Path | None = None) -> list[str]:
    return await Looping(lambda: connect(config, None, False)).perform(operations.servers)


async def list_tools(
    server_name: Server,
    config: Path | None = None,
    *,
    refresh: bool = False,
    timeout: Timeout | None = None,
    session: str | None = None,
    read_only: bool = False,
) -> list[Tool]:
    return await Looping(lambda: connect(config, session, read_only)).perform(
        operations.cached_tools, Target(server_name), refresh, timeout
    )


async def search(
    query: str, limit: int = SEARCH_LIMIT, config: Path | None = None, *, read_only: bool = False
) -> list[Tool]:
    return await Looping(lambda: connect(config, None, read_only)).perform(operations.search, query, None, limit)


@overload
async def call_tool(
    server_name: Server,
    tool_name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    parse_json: Literal[False] = False,
    *,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> CallToolResult: ...


@overload
async def call_tool(
    server_name: Server,
    tool_name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    parse_json: bool = False,
    *,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> Any: ...


async def call_tool(
    server_name: Server,
    tool_name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    parse_json: bool = False,
    *,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> Any:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.call_tool(tool_name, arguments, parse_json, retry=retry)


async def call_many(
    server_name: Server,
    calls: Calls,
    config: Path | None = None,
    parse_json: bool = False,
    *,
    concurrency: int = CONCURRENCY,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> list[Any]:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.call_many(calls, parse_json, concurrency=concurrency, retry=retry)


async def list_resources(
    server_name: Server, config: Path | None = None, **settings: Unpack[Settings]
) -> list[Resource]:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.list_resources()


async def read_resource(
    server_name: Server, uri: object, config: Path | None = None, **settings: Unpack[Settings]
) -> list[Block]:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.read_resource(uri)


async def list_prompts(server_name: Server, config: Path | None = None, **settings: Unpack[Settings]) -> list[Prompt]:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.list_prompts()


async def get_prompt(
    server_name: Server,
    name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    **settings: Unpack[Settings],
) -> PromptResult:
    async with MCPClient(server_name, config, **settings) as client:
        return await client.get_prompt(name, arguments)
