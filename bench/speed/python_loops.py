"""python_loops.py (sdk | sync | async) CALLS COMMAND...: prints the seconds that the calls take on an open client.

Standard input gives the call, as `[tool, arguments]`.
"""

import asyncio
import json
import sys
import time

CALLS, COMMAND = int(sys.argv[2]), sys.argv[3:]
TOOL, ARGUMENTS = json.load(sys.stdin)


def content(result):
    block = result.content[0]
    return block.text if block.type == "text" else block.data


async def time_awaited(call_tool):
    expected = content(await call_tool(TOOL, ARGUMENTS))
    began = time.perf_counter()
    for _ in range(CALLS):
        assert content(await call_tool(TOOL, ARGUMENTS)) == expected
    return time.perf_counter() - began


async def with_sdk():
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        return await time_awaited(session.call_tool)


async def with_async():
    from mcall import MCPClient

    async with MCPClient("echo") as client:
        return await time_awaited(client.call_tool)


def with_sync():
    from mcall import MCPClient

    with MCPClient("echo") as client:
        expected = content(client.call_tool(TOOL, ARGUMENTS))
        began = time.perf_counter()
        for _ in range(CALLS):
            assert content(client.call_tool(TOOL, ARGUMENTS)) == expected
        return time.perf_counter() - began


print(with_sync() if sys.argv[1] == "sync" else asyncio.run({"sdk": with_sdk, "async": with_async}[sys.argv[1]]()))
