"""A FastMCP server behind FastMCP's own in-memory OAuth provider, on a free port of 127.0.0.1."""

import socket

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_access_token
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions

listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
provider = InMemoryOAuthProvider(
    base_url=origin,
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
    required_scopes=["notes"],
)
server = FastMCP("protected", auth=provider)


@server.tool
def scopes() -> str:
    """Name the scopes of the caller's token."""
    return " ".join(get_access_token().scopes)


@server.tool
def expire() -> str:
    """Forget the caller's access token, but not its refresh token."""
    del provider.access_tokens[get_access_token().token]
    return "expired"


print(f"listening on {origin}", flush=True)
uvicorn.Server(uvicorn.Config(server.http_app(), log_level="warning")).run([listener])
