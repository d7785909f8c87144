"""A scratch home in which mcall and its peers know the same servers."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from timing import Pipe, Process

ROOT = Path(__file__).resolve().parents[2]
MCALL = str(Path(os.environ.get("MCALL_BIN", ROOT / "target/release/mcall")).resolve())
TEST_ENV = Path(os.environ.get("MCALL_TEST_ENV", ROOT / "target/test-env")).resolve()
ECHO = [sys.executable, str(Path(__file__).with_name("echo_server.py"))]
EVERYTHING = TEST_ENV / "node/node_modules/@modelcontextprotocol/server-everything/dist/index.js"


def find_peer(name, mark):
    """The program on PATH whose help has this text: the Python SDK installs an `mcp` too."""
    for directory in os.get_exec_path():
        path = shutil.which(name, path=directory)
        if (
            path
            and mark
            in subprocess.run([path, "--help"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
        ):
            return path
    print(f"{name} is not on PATH, so it is left out")
    return None


PEER = find_peer("mcp", "schema <server> <tool>")
UXC = find_peer("uxc", "uxc")
MCPSH = find_peer("mcpsh", "MCP")


class Stage(contextlib.ExitStack):
    """`servers` maps names to command lines or URLs."""

    def __init__(self, home, servers):
        super().__init__()
        self.home, self.servers = Path(home), servers
        self.home.mkdir()
        # A shell's worth of variables: clients that pass them on pay for each.
        self.env = {f"SETTING_{number}": "x" * 40 for number in range(40)}
        self.env |= {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        entries = {
            name: {"url": server} if isinstance(server, str) else {"command": server[0], "args": server[1:]}
            for name, server in servers.items()
        }
        self.write(".config/mcall/servers.json", {"mcpServers": entries})
        self.write(".mcpsh/mcp_config.json", {"mcpServers": entries})
        transport = {True: "streamable-http", False: "stdio"}
        listed = [{"name": name, "transport": transport["url" in entry], **entry} for name, entry in entries.items()]
        self.write(".config/mcp/servers.json", listed)
        self.callback(self.stop_daemon)

    def write(self, path, value):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(value if isinstance(value, str) else json.dumps(value), encoding="utf-8")
        # As old as real config is: a file that was written just now is never taken from a cache.
        os.utime(path, (time.time() - 60,) * 2)
        return str(path)

    def mcall(self, *words, expected=b"", env=None, **more):
        return Process([MCALL, *words], self.env | (env or {}), expected, **more)

    def peer(self, *words, expected=b""):
        return PEER and Process([PEER, *words], self.env, expected)

    def floor(self):
        return Process([shutil.which("true")], self.env)

    def cat(self, path):
        return Process([shutil.which("cat"), path], self.env)

    def pipe(self, server, tool, arguments, calls=1):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return Pipe(self.servers[server], self.env, json.dumps(request).encode() + b"\n", calls)

    def background(self, words, **streams):
        process = self.enter_context(subprocess.Popen(words, env=self.env, **streams))
        self.callback(process.terminate)
        return process

    def start_peer_daemon(self):
        if PEER:
            self.background([PEER, "daemon"], stderr=subprocess.DEVNULL)
            wanted = sum(not isinstance(server, str) for server in self.servers.values())
            deadline = time.monotonic() + 60
            while len(list(self.home.glob(".config/mcp/**/*.sock"))) < wanted:
                if time.monotonic() > deadline:
                    raise SystemExit("the peer's daemon did not start")
                time.sleep(0.05)

    def daemon_pid(self):
        return json.loads(subprocess.check_output([MCALL, "daemon", "status", "--json"], env=self.env))["pid"]

    def stop_daemon(self):
        subprocess.run([MCALL, "daemon", "stop"], env=self.env, check=True)
