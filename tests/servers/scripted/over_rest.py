"""The REST convention that predates MCP's transports: a manifest, and one address for calls."""

import json

from messages import compact
from methods import definitions


def serve(exchange):
    route = (exchange.command, exchange.path)
    if route == ("GET", "/mcp/manifest"):
        exchange.status(200, body=compact({"tools": definitions(exchange.script)}))
    elif route == ("POST", "/mcp/call_tool"):
        call = json.loads(exchange.body)
        exchange.script.record("executions", tool=call["name"], arguments=call["arguments"])
        answer = ["status", 200, {}, compact({"received": call["arguments"]})]
        exchange.perform(exchange.script.fault("tools/call") or [answer])
    else:
        exchange.status(404)
