"""The test's handle on a scripted server (tests/servers/scripted)."""

import json
import os
import shlex
import sys

from .paths import SERVERS
from .processes import Listener


def fault(on, *steps, times=None):
    """Replaces what the server does on an occasion: the first `times` times, or always."""
    return {"id": os.urandom(4).hex(), "on": on, "steps": steps, "times": times}


def tool(tool_name, /, description="", required=(), **properties):
    """A tool's definition. A property is a type's name or a whole schema."""
    schemas = {key: {"type": value} if isinstance(value, str) else value for key, value in properties.items()}
    schema = {"type": "object", "properties": schemas, "required": list(required)}
    return {"name": tool_name, "description": description, "inputSchema": schema}


def text_result(*texts, **more):
    return {"content": [{"type": "text", "text": text} for text in texts], **more}


class Scripted:
    def __init__(self, directory, transport="stdio", **script):
        self.directory, self.script, self.listener = directory, {}, None
        self.command = [sys.executable, "-S", str(SERVERS / "scripted"), str(directory)]
        self.command_line = shlex.join(self.command)
        self.set(
            transport=transport, **({"era": "legacy", "version": "2024-11-05"} if transport == "sse" else {}) | script
        )
        if transport == "stdio":
            self.entry = {"command": self.command[0], "args": self.command[1:]}
        else:
            self.start()
            self.url = self.listener.url
            self.entry = {"url": self.url}

    def set(self, **script):
        """Changes the script, also for a server that is running."""
        self.script |= script
        draft = self.directory / "script.draft"
        draft.write_text(json.dumps(self.script, default=str))
        draft.replace(self.directory / "script.json")

    def start(self):
        """Starts an HTTP server, on the port that it had before, if any."""
        self.listener = Listener(self.command, self.directory / "log")

    def stop(self):
        if self.listener:
            self.listener.stop()

    def publish(self, method, **params):
        """Sends a notification to those who listen. The script needs `publishes=True`."""
        with open(self.directory / "published.jsonl", "a") as file:
            file.write(json.dumps({"method": method, "params": params}) + "\n")

    def journal(self, name):
        path = self.directory / f"{name}.jsonl"
        # What follows the last newline is still being written.
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []

    @property
    def pids(self):
        """One for each time that the server was started."""
        return [start["pid"] for start in self.journal("starts")]

    @property
    def executions(self):
        """`{tool, arguments, pid}` for each time that a tool ran."""
        return self.journal("executions")

    @property
    def cancellations(self):
        return self.journal("cancellations")

    def received(self, method=None):
        """`{raw, message}`, and over HTTP `{verb, path, headers}`, for all that came, or all of one method."""
        entries = [entry | {"message": json.loads(entry["raw"] or "{}")} for entry in self.journal("received")]
        return [entry for entry in entries if method in (None, entry["message"].get("method"))]

    @property
    def methods(self):
        return [entry["message"]["method"] for entry in self.received() if "method" in entry["message"]]
