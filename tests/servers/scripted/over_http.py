"""Streamable HTTP: stateless in the new era, with sessions in the old."""

import json
import os
from urllib.parse import urlsplit

from messages import META, RpcError, failure
from session import Session


def serve(exchange):
    if urlsplit(exchange.path).path != "/mcp":
        return exchange.status(404)
    message = json.loads(exchange.body) if exchange.command == "POST" else {}
    session_id = exchange.headers.get("Mcp-Session-Id")
    version = (message.get("params") or {}).get("_meta", {}).get(META + "protocolVersion")
    if version and exchange.script.get("era") != "legacy":
        return serve_modern(exchange, message, version)
    if message.get("method") == "initialize":
        session_id = exchange.extra_headers["Mcp-Session-Id"] = os.urandom(8).hex()
        exchange.server.sessions[session_id] = Session(exchange.script)
    if session_id is None:
        refusal = failure(None, RpcError(-32000, "Bad Request: no session"))
        return exchange.status(400, body=refusal) if message else exchange.status(405)
    if session_id not in exchange.server.sessions:
        code, body = exchange.script.get("unknown_session", [404, failure(None, RpcError(-32001, "Session not found"))])
        return exchange.status(code, body=body.replace("$ID", json.dumps(message.get("id"))))
    session = exchange.server.sessions[session_id]
    if exchange.command == "DELETE":
        del exchange.server.sessions[session_id]
        exchange.status(200)
    elif exchange.command == "GET":
        serve_stream(exchange, session)
    else:
        deliver(exchange, session, message)


def serve_modern(exchange, message, version):
    expected = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
    if any(exchange.headers.get(name) != value for name, value in expected.items()):
        return exchange.reply(failure(message.get("id"), RpcError(-32020, "Header mismatch")))
    deliver(exchange, Session(exchange.script), message)


def deliver(exchange, session, message):
    session.receive(message, exchange)
    if "id" not in message or "method" not in message:
        exchange.perform(exchange.script.fault(message.get("method")) or [["status", 202]])


def serve_stream(exchange, session):
    if exchange.headers.get("Last-Event-ID") == "before-reply":
        exchange.send(session.postponed)
    elif exchange.script.get("publishes"):
        exchange.stream()
        session.forward_published(exchange)
    else:
        exchange.status(405)
