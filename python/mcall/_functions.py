"""Functions for one request. Each sees the directory and environment of its moment; the daemon keeps servers warm."""

from __future__ import annotations

from . import _operations as operations
from ._blocking import Blocking
from ._client import CONCURRENCY, MCPClient, connect
from ._native import SEARCH_LIMIT, Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, overload

    from typing_extensions import Unpack

    from ._types import Arguments, Calls, Path, Server, Settings, Timeout
    from .results import Block, CallToolResult, Prompt, PromptResult, Resource, Tool


def list_servers(config: Path | None = None) -> list[str]:
    """The names of the servers that are enabled and trusted. Starts nothing."""
    return Blocking(connect(config, None, False), is_closed=True).run(operations.servers)


def list_tools(
    server_name: Server,
    config: Path | None = None,
    *,
    refresh: bool = False,
    timeout: Timeout | None = None,
    session: str | None = None,
    read_only: bool = False,
) -> list[Tool]:
    """A server's tools. While its list is cached, it is not started."""
    return Blocking(connect(config, session, read_only), is_closed=True).run(
        operations.cached_tools, Target(server_name), refresh, timeout
    )


def search(query: str, limit: int = SEARCH_LIMIT, config: Path | None = None, *, read_only: bool = False) -> list[Tool]:
    """The tools of all servers that best fit a need, the best first. Each names its `server`."""
    return Blocking(connect(config, None, read_only), is_closed=True).run(operations.search, query, None, limit)


if TYPE_CHECKING:

    @overload
    def call_tool(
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
    def call_tool(
        server_name: Server,
        tool_name: str,
        arguments: Arguments | None = None,
        config: Path | None = None,
        parse_json: bool = False,
        *,
        retry: bool = False,
        **settings: Unpack[Settings],
    ) -> Any: ...


def call_tool(
    server_name: Server,
    tool_name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    parse_json: bool = False,
    *,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> Any:
    """See `MCPClient.call_tool`."""
    with MCPClient(server_name, config, **settings) as client:
        return client.call_tool(tool_name, arguments, parse_json, retry=retry)


def call_many(
    server_name: Server,
    calls: Calls,
    config: Path | None = None,
    parse_json: bool = False,
    *,
    concurrency: int = CONCURRENCY,
    retry: bool = False,
    **settings: Unpack[Settings],
) -> list[Any]:
    """See `MCPClient.call_many`."""
    with MCPClient(server_name, config, **settings) as client:
        return client.call_many(calls, parse_json, concurrency=concurrency, retry=retry)


def list_resources(server_name: Server, config: Path | None = None, **settings: Unpack[Settings]) -> list[Resource]:
    with MCPClient(server_name, config, **settings) as client:
        return client.list_resources()


def read_resource(
    server_name: Server, uri: object, config: Path | None = None, **settings: Unpack[Settings]
) -> list[Block]:
    with MCPClient(server_name, config, **settings) as client:
        return client.read_resource(uri)


def list_prompts(server_name: Server, config: Path | None = None, **settings: Unpack[Settings]) -> list[Prompt]:
    with MCPClient(server_name, config, **settings) as client:
        return client.list_prompts()


def get_prompt(
    server_name: Server,
    name: str,
    arguments: Arguments | None = None,
    config: Path | None = None,
    **settings: Unpack[Settings],
) -> PromptResult:
    with MCPClient(server_name, config, **settings) as client:
        return client.get_prompt(name, arguments)
