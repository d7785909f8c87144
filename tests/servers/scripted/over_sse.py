"""HTTP+SSE of 2024-11-05: a GET stream names the address to post to, and carries every answer."""

import json
import os

from session import Session, in_background


def serve(exchange):
    if exchange.command == "GET" and exchange.path == "/mcp":
        open_stream(exchange)
    elif exchange.command == "POST" and exchange.path in exchange.server.sessions:
        session, stream = exchange.server.sessions[exchange.path]
        exchange.status(202)
        # The next POST must not queue behind this one's work.
        in_background(session.receive, json.loads(exchange.body), stream)
    else:
        exchange.status(exchange.script.get("refusal", 405) if exchange.path == "/mcp" else 404)


def open_stream(exchange):
    endpoint = f"/messages?session={os.urandom(8).hex()}"
    session = Session(exchange.script)
    exchange.server.sessions[endpoint] = (session, exchange)
    exchange.write(f"event: endpoint\ndata: {exchange.script.get('endpoint', endpoint)}\n\n")
    if exchange.script.get("publishes"):
        session.forward_published(exchange)
    exchange.hang()
    del exchange.server.sessions[endpoint]
