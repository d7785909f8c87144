"""Finds a tool, calls it, and handles a mistake. It needs no config: the `example` server is built in."""

import mcall

with mcall.MCPClient("example") as client:
    tool = client.search("add two numbers")[0]
    print(tool.signature)

    print(client.call_tool(tool.name, {"a": 5, "b": 3}, parse_json=True))
    print(client.call_tool("greet", {"name": "Ada"}).content[0].text)

    try:
        client.call_tool("gret", {"name": "Ada"})
    except mcall.UsageError as error:
        print(error.code, error.details["near"])
