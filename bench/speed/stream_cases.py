"""Many calls on one connection: batch, serve and the Python package."""

import json
import subprocess
from pathlib import Path

from stage import ECHO, MCALL, MCPSH, TEST_ENV, Stage
from timing import Pipe, Process, race

HELLO = {"message": "hello"}
DIRECT = {"MCP_NO_DAEMON": "1"}
PYTHON = str(TEST_ENV / "python/bin/python")
LOOPS = str(Path(__file__).with_name("python_loops.py"))
ONE_CALL = "from mcall import call_tool; print(call_tool('echo', 'echo', {'message': 'hello'}))"
# The blocking functions of mcpsh 1.1.1 fail with current versions of FastMCP.
ONE_CALL_WITH_MCPSH = """
import asyncio, mcpsh
async def main():
    async with mcpsh.MCPClient('echo') as client:
        print(await client.call_tool('echo', {'message': 'hello'}))
asyncio.run(main())
"""


def batch(scratch):
    calls = 20_000
    with Stage(scratch / "batch", {"echo": ECHO}) as stage:
        line = '{"server":"echo","tool":"echo","arguments":{"message":"hello"}}\n'
        lines, last = stage.write("calls", line * calls), b'{"id":%d,"result":"hello"}' % calls
        contenders = {
            "floor: one by one on a bare pipe": stage.pipe("echo", "echo", HELLO, calls),
            "mcall batch -j 16": stage.mcall("batch", "-j", "16", expected=last, stdin=lines),
            "mcall batch": stage.mcall("batch", expected=last, stdin=lines),
            "mcall batch, no daemon": stage.mcall("batch", expected=last, stdin=lines, env=DIRECT),
        }
        race(f"{calls} calls in a batch, per call", contenders, 5, per=calls)
        for count in [calls, calls * 10]:
            print(f"  peak memory of batch -j 16 after {count} calls: {peak_of_batch(stage, line, count):.1f} MB")


def peak_of_batch(stage, line, count):
    with subprocess.Popen(
        [MCALL, "batch", "-j", "16"], env=stage.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for _ in range(count // 100):
            process.stdin.write(line * 100)
            process.stdin.flush()
            for _ in range(100):
                process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def gateway(stage, tool, arguments, calls=1, env=None):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return Pipe([MCALL, "serve"], stage.env | (env or {}), json.dumps(request).encode() + b"\n", calls)


def python_loop(stage, client, tool, arguments, calls=1, env=None):
    words = [PYTHON, LOOPS, client, str(calls), *ECHO]
    call = json.dumps([tool, arguments]).encode()
    return lambda: float(subprocess.check_output(words, input=call, env=stage.env | (env or {})))


def serve(scratch):
    calls, call = 3000, {"server": "echo", "tool": "echo", "arguments": HELLO}
    with Stage(scratch / "serve", {"echo": ECHO}) as stage:
        contenders = {
            "floor: a bare pipe": stage.pipe("echo", "echo", HELLO, calls),
            "mcall serve": gateway(stage, "call", call, calls),
            "mcall serve, no daemon": gateway(stage, "call", call, calls, DIRECT),
        }
        race("Calls through serve, per call", contenders, 9, per=calls)


def python(scratch):
    calls = 2000
    with Stage(scratch / "python", {"echo": ECHO}) as stage:

        def loop(client, env=None):
            return python_loop(stage, client, "echo", HELLO, calls, env)

        contenders = {
            "the official SDK's open session": loop("sdk"),
            "mcall.MCPClient": loop("sync"),
            "mcall.MCPClient, async": loop("async"),
            "mcall.MCPClient, no daemon": loop("sync", DIRECT),
            "floor: a bare pipe": stage.pipe("echo", "echo", HELLO, calls),
        }
        race("Sequential calls from Python, per call", contenders, 7, per=calls)
        mcpsh_python = MCPSH and Path(MCPSH).read_text().splitlines()[0].removeprefix("#!")
        contenders = {
            "mcall": Process([PYTHON, "-c", ONE_CALL], stage.env, b"hello"),
            "mcpsh": MCPSH and Process([mcpsh_python, "-c", ONE_CALL_WITH_MCPSH], stage.env, b"hello"),
            "only import mcall": Process([PYTHON, "-c", "import mcall"], stage.env),
            "floor: Python's start": Process([PYTHON, "-c", "pass"], stage.env),
        }
        race("A script that imports, calls once and exits", contenders, 10)
        stage.callback(subprocess.run, [str(TEST_ENV / "python/bin/mcall"), "daemon", "stop"], env=stage.env)
