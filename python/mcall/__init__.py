"""Use any MCP server from Python, with the daemon, config and logins of the `mcall` command.

>>> import mcall
>>> mcall.call_tool("example", "add", {"a": 5, "b": 3}, parse_json=True)
8
"""

import atexit

from . import _executable, _native
from ._client import MCPClient
from ._functions import (
    call_many,
    call_tool,
    get_prompt,
    list_prompts,
    list_resources,
    list_servers,
    list_tools,
    read_resource,
    search,
)
from .errors import (
    Error,
    Interrupted,
    LoginError,
    McallWarning,
    NoAnswerError,
    OutputError,
    QuestionError,
    ServerError,
    ToolError,
    UnreachableError,
    UsageError,
)
from .results import Block, CallToolResult, Prompt, PromptResult, Resource, ResourceTemplate, Tool

__version__ = _native.VERSION
__all__ = [
    "Block",
    "CallToolResult",
    "Error",
    "Interrupted",
    "LoginError",
    "MCPClient",
    "McallWarning",
    "NoAnswerError",
    "OutputError",
    "Prompt",
    "PromptResult",
    "QuestionError",
    "Resource",
    "ResourceTemplate",
    "ServerError",
    "Tool",
    "ToolError",
    "UnreachableError",
    "UsageError",
    "call_many",
    "call_tool",
    "get_prompt",
    "list_prompts",
    "list_resources",
    "list_servers",
    "list_tools",
    "read_resource",
    "search",
]

_native.set_executable(_executable.find())
atexit.register(_native.end_engines)

# Importing `typing` or `asyncio` takes several times as long as importing this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import aio as aio
else:

    def __getattr__(name: str) -> object:
        if name != "aio":
            raise AttributeError(f"module 'mcall' has no attribute {name!r}")
        import mcall.aio

        return mcall.aio
