"""A server on FastMCP: over stdio, or with the argument `http` on a free port of 127.0.0.1."""

import asyncio
import socket
import sys
from dataclasses import dataclass

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("demo", instructions="Tools that show each kind of result.")


@dataclass
class Forecast:
    city: str
    degrees: float


@server.tool
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool
def echo(message: str) -> str:
    """Return the message."""
    return message


@server.tool
def forecast(city: str) -> Forecast:
    """Return a structured result."""
    return Forecast(city, 21.5)


@server.tool
def picture() -> Image:
    """Return an image."""
    return Image(data=b"\x89PNG\r\n\x1a\n" + bytes(range(256)), format="png")


@server.tool
def fail(message: str) -> str:
    """Report the message as an error."""
    raise ToolError(message)


@server.tool
async def work(steps: int, context: Context) -> str:
    """Report progress after each step."""
    for step in range(1, steps + 1):
        await asyncio.sleep(0.01)
        await context.report_progress(step, steps)
    return "finished"


@server.tool
def greet(context: Context) -> str | InputRequiredResult:
    """Ask for a name, then greet it."""
    if context.input_responses is None:
        schema = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
        form = ElicitRequestFormParams(message="Who are you?", requested_schema=schema)
        return InputRequiredResult(input_requests={"who": ElicitRequest(params=form)})
    answer = context.input_responses["who"]
    return f"Hello, {answer.content['name']}" if answer.action == "accept" else answer.action


@server.resource("demo://notes/{topic}")
def note(topic: str) -> str:
    """A note on any topic."""
    return f"A note on {topic}"


@server.prompt
def review(code: str) -> str:
    """Ask for a review."""
    return f"Review {code}"


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(server.http_app(), log_level="warning")).run([listener])
else:
    server.run(show_banner=False)
