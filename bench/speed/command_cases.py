"""Whole processes of the command."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from stage import ECHO, EVERYTHING, MCALL, PEER, ROOT, UXC, Stage
from timing import Process, race

HELLO = ("--params", '{"message":"hello"}')
OTHER_HOSTS = [
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".codeium/windsurf/mcp_config.json",
    ".kiro/settings/mcp.json",
    ".aws/amazonq/mcp.json",
    ".copilot/mcp-config.json",
    ".mcporter/mcporter.json",
    ".mcp_servers.json",
    ".config/Claude/claude_desktop_config.json",
    ".cline/data/settings/cline_mcp_settings.json",
]


def echo(stage, server="echo", **more):
    return stage.mcall("call", server, "echo", *HELLO, expected=b"hello", **more)


def warm(scratch):
    servers = {"echo": ECHO, "everything": [shutil.which("node"), str(EVERYTHING), "stdio"]}
    with Stage(scratch / "warm", servers) as stage:
        stage.start_peer_daemon()
        for server, title in [("echo", "small Python server"), ("everything", "server-everything")]:
            contenders = {
                "mcall": echo(stage, server),
                "mcall, name=value": stage.mcall(server, "echo", "message=hello", expected=b"hello"),
                "paulbellamy/mcp": stage.peer("call", server, "echo", *HELLO, expected=b"hello"),
                "floor: true": stage.floor(),
                "floor: the server's round trip": stage.pipe(server, "echo", {"message": "hello"}),
            }
            race(f"Warm call, {title}", contenders, 1000)
        contenders = {
            "mcall": stage.mcall("tools", "everything", expected=b"get-sum"),
            "paulbellamy/mcp": stage.peer("tools", "everything", expected=b"get-sum"),
            "floor: true": stage.floor(),
        }
        race("List one server's tools", contenders, 1000)
        size = ("call", "echo", "generate", "--params", '{"size":5000000}')
        contenders = {
            "mcall": stage.mcall(*size, expected=b"A line"),
            "mcall -f json": stage.mcall(*size, "--json", expected=b"A line"),
            "paulbellamy/mcp": stage.peer(*size, "--max-output", "0", expected=b"A line"),
            "floor: the server's round trip": stage.pipe("echo", "generate", {"size": 5_000_000}),
        }
        race("A 5 MB result", contenders, 20)
        idle_daemon(stage.daemon_pid())


def idle_daemon(pid):
    def reading():
        status = dict(
            line.split(":\t") for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "\t" in line
        )
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]), int(status["VmRSS"].split()[0])

    time.sleep(3)
    before, _ = reading()
    time.sleep(5)
    after, resident = reading()
    print(f"\nThe daemon, idle after all that: {resident / 1024:.1f} MB, {(after - before) / 1e6:.3f} ms of CPU in 5 s")


def http(scratch):
    with subprocess.Popen([*ECHO, "--http"], stdout=subprocess.PIPE, text=True) as server:
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}/mcp"
        with Stage(scratch / "http", {"echo": url}) as stage:
            stage.callback(server.terminate)
            if UXC:
                stage.callback(subprocess.run, [UXC, "daemon", "stop"], env=stage.env, capture_output=True)
            contenders = {
                "mcall": echo(stage),
                "uxc": UXC and Process([UXC, url, "echo", "message=hello"], stage.env, b"hello"),
                "paulbellamy/mcp": stage.peer("call", "echo", "echo", *HELLO, expected=b"hello"),
                "floor: true": stage.floor(),
            }
            race("Warm call over HTTP on loopback", contenders, 500)


def cold(scratch):
    with Stage(scratch / "cold", {"echo": ECHO}) as stage:
        params = {"arguments": {"message": "hello"}}
        methods = ["initialize", "tools/list", "tools/call"]
        lines = [json.dumps({"id": 1, "method": method, "params": params}) + "\n" for method in methods]
        requests = stage.write("requests", "".join(lines))
        contenders = {
            "mcall, MCP_NO_DAEMON=1": echo(stage, env={"MCP_NO_DAEMON": "1"}),
            "mcall, starting its daemon": echo(stage, reset=stage.stop_daemon),
            "paulbellamy/mcp": stage.peer("call", "echo", "echo", *HELLO, expected=b"hello"),
            "floor: the server alone, with its requests": Process(ECHO, stage.env, b"hello", stdin=requests),
            "floor: true": stage.floor(),
        }
        race("No daemon", contenders, 60)


def config(scratch):
    entry = {"command": ECHO[0], "args": ECHO[1:]}
    many = {f"server{number}": [*ECHO, str(number)] for number in range(99)}
    with (
        Stage(scratch / "one", {"echo": ECHO}) as one,
        Stage(scratch / "hundred", many | {"echo": ECHO}) as hundred,
        Stage(scratch / "hosts", {"ours": ECHO}) as hosts,
    ):
        history = {"history": [{"display": "an earlier prompt " * 20}] * 27}
        projects = {f"/home/user/project{number}": history for number in range(500)}
        hosts.write(".claude.json", {"projects": projects, "mcpServers": {"echo": entry}})
        for number, path in enumerate(OTHER_HOSTS):
            hosts.write(path, {"mcpServers": {f"other{number}": entry}})
        time.sleep(2)
        stages = {"one small file": one, "100 servers": hundred, "5 MB ~/.claude.json and ten other files": hosts}
        race("Warm call, by config", {name: echo(stage) for name, stage in stages.items()}, 1000)
        listings = {name: stage.mcall("tools", "echo", expected=b"generate") for name, stage in stages.items()}
        race("List one server's tools, by config", listings, 500)


def parallel(scratch):
    with Stage(scratch / "parallel", {"echo": ECHO}) as stage:
        stage.start_peer_daemon()
        calls = 2000
        lines = stage.write("lines", '{"message":"hello"}\n' * calls)
        fan_out = [shutil.which("xargs"), "-P64", "-n1", "-d\n"]

        def through_xargs(program):
            words = [*fan_out, program, "call", "echo", "echo", "--params"]
            return program and Process(words, stage.env, b"hello" if program != "true" else b"", stdin=lines)

        contenders = {
            "mcall": through_xargs(MCALL),
            "paulbellamy/mcp": through_xargs(PEER),
            "floor: true": through_xargs("true"),
        }
        race("64 parallel callers, per call", contenders, 3, per=calls)


def search(scratch):
    """Takes the 1,177 real tools that lie beside the checkout, if they do; else as many made-up ones.

    It also times the model in the folder that MCALL_SEARCH_MODEL names.
    """
    path = Path(os.environ.get("MCALL_CATALOG", ROOT.parent / "shared/search/catalog.json"))
    catalog = json.loads(path.read_text(encoding="utf-8")) if path.exists() else made_up_catalog()
    with Stage(scratch / "files", {}) as files:
        servers = {name: [*ECHO, files.write(f"{name}.json", tools)] for name, tools in catalog.items()}
        richer = {name: [*ECHO, files.write(f"{name}-10.json", tenfold(tools))] for name, tools in catalog.items()}
    more = {f"{name}{copy or ''}": [*words, f"-{copy}"] for name, words in servers.items() for copy in range(10)}
    with (
        Stage(scratch / "search", servers) as stage,
        Stage(scratch / "richer", richer) as rich,
        Stage(scratch / "more", more) as large,
    ):
        for each in [stage, rich, large]:
            # Servers that are slow to start go on in the background.
            while b"server_slow" in subprocess.run([MCALL, "--json"], env=each.env, capture_output=True).stdout:
                time.sleep(2)
            each.stop_daemon()
        query = ("tools", "--query", "issue")
        contenders = {
            "mcall": stage.mcall(*query, expected=b"issue"),
            "mcall, a sentence": stage.mcall("search", "open a new ticket in the issue trakcer", expected=b"issue"),
            "mcall, ten times the tools on each server": rich.mcall(*query, expected=b"issue"),
            "mcall, ten times the servers": large.mcall(*query, expected=b"issue"),
            "mcall, the overview": stage.mcall(expected=b"github"),
            "mcall, completing a tool's name": stage.mcall(
                "__complete", "bash", "mcall github ", "", expected=b"issue"
            ),
            "paulbellamy/mcp": stage.peer(*query, expected=b"issue"),
            "floor: true": stage.floor(),
        }
        tools = sum(map(len, catalog.values()))
        race(f"Search {tools} {'real' if path.exists() else 'made-up'} tools, no daemon", contenders, 100)
        if model := os.environ.get("MCALL_SEARCH_MODEL"):
            need, env = ("search", "open a new ticket"), {"MCALL_SEARCH_MODEL": str(ROOT / model)}
            contenders = {
                "held by the daemon": stage.mcall(*need, env=env, expected=b"issue"),
                "no daemon": stage.mcall(*need, env=env | {"MCP_NO_DAEMON": "1"}, expected=b"issue"),
            }
            race("Search by meaning", contenders, 20)


def tenfold(tools):
    return [tool | {"name": f"{tool['name']}{copy or ''}"} for tool in tools for copy in range(10)]


def made_up_catalog():
    pick = random.Random(0).choices
    words = ["issue", *("".join(pick("abcdefghijklmnop", k=7)) for _ in range(3000))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def tool(number):
        properties = {
            name: {"type": "string", "description": " ".join(pick(words, weights, k=15))} for name in pick(words, k=5)
        }
        name, description = "_".join(pick(words, weights, k=2)), " ".join(pick(words, weights, k=45))
        return {"name": f"{name}{number}", "description": description, "inputSchema": {"properties": properties}}

    return {name: [tool(number) for number in range(12)] for name in ["github", *words[1:98]]}
