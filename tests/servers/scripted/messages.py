"""JSON-RPC messages as text."""

import json

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"


class RpcError(Exception):
    def __init__(self, code, message, data=None):
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def reply(request_id, result):
    """A result given as a string is JSON text, and goes out untouched."""
    body = result if isinstance(result, str) else compact(result)
    return f'{{"jsonrpc":"2.0","id":{compact(request_id)},"result":{body}}}'


def failure(request_id, error):
    return compact({"jsonrpc": "2.0", "id": request_id, "error": error.error})


def notification(method, params=None):
    return compact({"jsonrpc": "2.0", "method": method, "params": params or {}})


def text(*texts):
    return {"content": [{"type": "text", "text": each} for each in texts]}
