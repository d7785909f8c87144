"""What each request method answers when no fault strikes."""

import base64
import json
from pathlib import Path

import tasks
import tools
from messages import META, MODERN, RpcError, notification

INFO = {"name": "scripted", "version": "1.0.0"}
RESOURCES = {
    "test://text": {"mimeType": "text/plain", "text": "first\r\nsecond é"},
    "test://binary": {"mimeType": "application/octet-stream", "blob": base64.b64encode(bytes(range(256))).decode()},
}
LIST_CHANGES = {
    f"notifications/{kind}/list_changed": f"{kind}ListChanged" for kind in ("tools", "prompts", "resources")
}


def run(request):
    if request.method not in METHODS:
        raise RpcError(-32601, "Method not found")
    return METHODS[request.method](request)


def introduction(request):
    changes = {"listChanged": True} if request.script.get("publishes") else {}
    capabilities = {
        "tools": changes,
        "prompts": changes,
        "resources": changes | {"subscribe": bool(changes)},
        "logging": {},
    } | (tasks.MODERN_CAPABILITY if request.is_modern else tasks.LEGACY_CAPABILITY)
    instructions = request.script.get("instructions")
    return {"capabilities": request.script.get("capabilities", capabilities)} | (
        {"instructions": instructions} if instructions else {}
    )


def freshness(request):
    return {"ttlMs": request.script.get("ttl_ms", 0), "cacheScope": "private"} if request.is_modern else {}


def discover(request):
    identity = {"supportedVersions": [MODERN], "_meta": {META + "serverInfo": INFO}}
    return identity | introduction(request) | freshness(request)


def initialize(request):
    request.session.capabilities = request.params["capabilities"]
    return {"protocolVersion": request.script.get("version", "2025-11-25"), "serverInfo": INFO} | introduction(request)


def ping(request):
    if request.is_modern:
        raise RpcError(-32601, "Method not found")
    return {}


def definitions(script):
    listed = script.get("tools", tools.DEFINITIONS)
    if isinstance(listed, str):
        listed = json.loads(Path(listed).read_bytes())
    return listed["tools"] if isinstance(listed, dict) else listed


def page(request, key, items):
    size = request.script.get("page_size") or len(items) or 1
    # The second page's cursor is the empty string, which is as valid as any.
    cursor = request.params.get("cursor")
    start = 0 if cursor is None else int(cursor or size)
    end = start + size
    following = (
        {"nextCursor": str(end) if start else ""} if end < len(items) or request.script.get("endless_pages") else {}
    )
    return {key: items[start:end]} | following | freshness(request)


def call_tool(request):
    name = request.params["name"]
    if not any(isinstance(tool, dict) and tool.get("name") == name for tool in definitions(request.script)):
        raise RpcError(-32602, f"Unknown tool: {name}")
    return tools.call(request, name, request.params.get("arguments") or {})


def resources(request):
    return request.script.get("resources", RESOURCES)


def list_resources(request):
    return page(request, "resources", [{"uri": uri, "name": uri.split("/")[-1]} for uri in resources(request)])


def read_resource(request):
    uri = request.params["uri"]
    if uri not in resources(request):
        raise RpcError(-32602 if request.is_modern else -32002, f"Resource not found: {uri}")
    return {"contents": [{"uri": uri} | resources(request)[uri]]} | freshness(request)


def list_prompts(request):
    arguments = [{"name": "code", "required": True}, {"name": "style"}]
    return page(request, "prompts", [{"name": "review", "description": "Review code.", "arguments": arguments}])


def get_prompt(request):
    if request.params["name"] != "review":
        raise RpcError(-32602, f"Unknown prompt: {request.params['name']}")
    content = {"type": "text", "text": f"Review {request.params['arguments']['code']}"}
    return {"messages": [{"role": "user", "content": content}]}


def subscribe(request):
    request.session.subscriptions.add(request.params["uri"])
    return {}


def listen(request):
    wanted = request.params["notifications"]
    tag = {"_meta": {META + "subscriptionId": request.id}}
    request.channel.send(notification("notifications/subscriptions/acknowledged", tag | {"notifications": wanted}))
    for message in request.session.published(lambda: request.cancelled.is_set() or request.channel.is_closed()):
        method, params = message["method"], message["params"]
        if wanted.get(LIST_CHANGES.get(method)) or params.get("uri") in wanted.get("resourceSubscriptions", []):
            request.channel.send(notification(method, params | tag))
    return tag


METHODS = {
    "server/discover": discover,
    "initialize": initialize,
    "ping": ping,
    "logging/setLevel": lambda request: {},
    "tools/list": lambda request: page(request, "tools", definitions(request.script)),
    "tools/call": call_tool,
    "resources/list": list_resources,
    "resources/templates/list": lambda request: page(request, "resourceTemplates", []),
    "resources/read": read_resource,
    "resources/subscribe": subscribe,
    "resources/unsubscribe": lambda request: {},
    "prompts/list": list_prompts,
    "prompts/get": get_prompt,
    "subscriptions/listen": listen,
    "tasks/get": tasks.get,
    "tasks/result": tasks.result,
    "tasks/update": tasks.update,
    "tasks/cancel": tasks.cancel,
}
