"""Config entries for servers that others wrote, as scripts/test installs them."""

import os
import shutil

from .paths import NODE_MODULES, PYTHON_BIN, SERVERS, required
from .processes import Listener


def node_server(name, *arguments):
    node = shutil.which("node")
    assert node, "node is not on PATH"
    program = required(NODE_MODULES / f"@modelcontextprotocol/server-{name}/dist/index.js")
    return {"command": node, "args": [program, *map(str, arguments)]}


def everything():
    return node_server("everything", "stdio")


def filesystem(directory):
    return node_server("filesystem", directory)


def memory(file):
    return node_server("memory") | {"env": {"MEMORY_FILE_PATH": str(file)}}


def git(repository):
    return {"command": required(PYTHON_BIN / "mcp-server-git"), "args": ["--repository", str(repository)]}


def fastmcp():
    command = required(PYTHON_BIN / "python")
    return {
        "command": command,
        "args": [str(SERVERS / "fastmcp_server.py")],
        "env": {"FASTMCP_CHECK_FOR_UPDATES": "off"},
    }


def listen(command, directory, variables):
    return Listener(command, directory / "log", {"PATH": os.environ["PATH"], "HOME": str(directory)} | variables)


def listen_everything(mode, directory):
    entry = node_server("everything", mode)
    return listen([entry["command"], "-r", SERVERS / "loopback.cjs", *entry["args"]], directory, {"PORT": "0"})


def listen_fastmcp(directory):
    entry = fastmcp()
    return listen([entry["command"], *entry["args"], "http"], directory, entry["env"])
