"""Large inputs, through every face."""

import json
import subprocess
import time

from command_cases import made_up_catalog, tenfold
from stage import ECHO, TEST_ENV, Stage
from stream_cases import DIRECT, gateway, python_loop
from timing import race

SIZE = 5_000_000
LARGE_CALLS = {
    "text": ("generate", {"size": SIZE}, "length"),
    "rows, as text and as structured content": ("generate", {"size": SIZE, "kind": "rows"}, "map(.id) | max"),
    "image": ("generate", {"size": SIZE, "kind": "image"}, ".size"),
    "argument, which comes back": ("echo", {"message": "A line.\n" * (SIZE // 9)}, "length"),
}


def large(scratch):
    with Stage(scratch / "large", {"echo": ECHO}) as stage:
        for title, (tool, arguments, program) in LARGE_CALLS.items():
            given = stage.write("arguments", json.dumps(arguments) + "\n")
            call = ("call", "echo", tool, "-")
            contenders = {
                "floor: a bare pipe": stage.pipe("echo", tool, arguments),
                "mcall": stage.mcall(*call, stdin=given),
                "mcall --json": stage.mcall(*call, "--json", stdin=given),
                "mcall --jq": stage.mcall(*call, "--jq", program, stdin=given),
                "mcall, no daemon (with the server's start)": stage.mcall(*call, stdin=given, env=DIRECT),
                "mcall batch": stage.mcall("batch", "echo", tool, expected=b'"result"', stdin=given),
                "mcall serve": gateway(stage, "call", {"server": "echo", "tool": tool, "arguments": arguments}),
                "mcall.MCPClient": python_loop(stage, "sync", tool, arguments),
            }
            race(f"A 5 MB {title}", contenders, 7)
        # The Python package has an executable, and so may have a daemon, of its own.
        stage.callback(subprocess.run, [str(TEST_ENV / "python/bin/mcall"), "daemon", "stop"], env=stage.env)


def many(scratch):
    groups = enumerate(made_up_catalog().values())
    tools = tenfold([tool | {"name": f"{tool['name']}_{group}_"} for group, some in groups for tool in some])
    with Stage(scratch / "tools", {}) as files:
        server = [*ECHO, files.write("tools.json", tools)]
    with Stage(scratch / "many", {"s": server}) as stage:
        name = tools[-1]["name"]
        stage.mcall("s")()
        time.sleep(1)
        contenders = {
            "floor: reading the list with cat": stage.cat(server[-1]),
            "list": stage.mcall("s", expected=name.encode()),
            "list --full": stage.mcall("s", "--full", expected=name.encode()),
            "describe": stage.mcall("s", name, expected=name.encode()),
            "call --dry-run": stage.mcall("s", name, "{}", "--dry-run", expected=b"{}"),
            "overview": stage.mcall(expected=b"search"),
            "grep": stage.mcall("grep", name, expected=name.encode()),
            "search": stage.mcall("search", name, expected=name.encode()),
            "stats": stage.mcall("stats", expected=b"total"),
            "search through serve": gateway(stage, "search", {"query": name}),
            "describe through serve": gateway(stage, "describe", {"server": "s", "tool": name}),
        }
        race(f"One server with {len(tools)} tools", contenders, 9)
