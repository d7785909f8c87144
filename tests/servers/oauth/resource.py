"""An MCP server that takes a provider's tokens. `whoami` names the user; `erase` needs the scope `write`."""

import time

from .provider import changed
from .web import Site

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ["whoami", "erase"]]


class Resource(Site):
    provider = None
    path = "/mcp"
    metadata = None
    grants_write = True
    accepts = None  # Replaces the check of the token: takes the request, and gives a user or None.

    def __init__(self, **settings):
        super().__init__(**settings)
        self.url = self.origin + self.path
        self.executions = []

    def answer(self, request):
        # Not at a well-known path, so only the challenge leads here.
        if request.path == "/metadata":
            document = {"resource": self.url, "authorization_servers": [self.provider.issuer]}
            return 200, changed(document | {"scopes_supported": ["read"]}, self.metadata)
        if request.verb != "POST":
            return 404, ""
        if not (grant := self.grant(request)):
            return 401, {"error": "invalid_token"}, self.challenge()
        message = request.json
        if "id" not in message:
            return 202, ""
        tool = message.get("params", {}).get("name")
        if tool == "erase" and not (self.grants_write and "write" in grant.get("scope", "").split()):
            return 403, {"error": "insufficient_scope"}, self.challenge('error="insufficient_scope", scope="write", ')
        self.executions += [tool] if tool else []
        results = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/list": {"tools": [each | {"description": f"For {grant['user']}."} for each in TOOLS]},
            "tools/call": {"content": [{"type": "text", "text": grant["user"]}]},
        }
        return 200, {"jsonrpc": "2.0", "id": message["id"], "result": results.get(message["method"], {})}

    def grant(self, request):
        if self.accepts:
            return (user := self.accepts(request)) and {"user": user}
        grant = self.provider.access.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        return grant if grant and time.time() < grant["until"] else None

    def challenge(self, more=""):
        return {"WWW-Authenticate": f'Bearer {more}resource_metadata="{self.origin}/metadata"'}
