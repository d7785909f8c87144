"""mypy checks this: the types that users of the package get."""

from typing import Any

from typing_extensions import assert_type

import mcall


def blocking(client: mcall.MCPClient) -> None:
    assert_type(mcall.call_tool("example", "add", {"a": 5}, timeout=5).content[0].text, str)
    assert_type(client.call_tool("add", parse_json=True), Any)
    assert_type(client.list_tools()[0].inputSchema, dict[str, Any])
    client.call_tool("add", timout=5)  # type: ignore[call-overload]


async def awaiting() -> None:
    assert_type(await mcall.aio.list_servers(), list[str])
    async with mcall.MCPClient("example") as client:
        assert_type(await client.call_tool("add"), mcall.CallToolResult)
