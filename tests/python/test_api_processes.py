"""The daemon, threads, signals, fork and exit."""

import pickle
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import mcall as api
from support import is_running, wait_until
from support.paths import REPOSITORY


def test_python_and_the_command_share_a_server(mcall):
    server = mcall.scripted()
    assert api.call_tool("s", "count").text == "1"
    mcall("call", "s", "count").prints("2\n")
    assert api.call_tool("s", "count", session="mine").text == "1"
    mcall("--session", "mine", "call", "s", "count").prints("2\n")
    assert len(server.pids) == 2


def test_a_cached_list_starts_nothing(mcall, mode):
    server = mcall.scripted()
    first = api.list_tools("s")
    mcall("daemon", "stop").ok()
    assert (api.list_tools("s"), api.search("return the message")[0].server) == (first, "s")
    assert len(server.pids) == 1


def test_threads_share_a_client_while_one_waits(mcall, mode):
    server = mcall.scripted()
    with api.MCPClient("s") as client, ThreadPoolExecutor(17) as pool:
        slow = pool.submit(client.call_tool, "sleep", {"seconds": 2})
        wait_until(lambda: server.executions)
        assert not slow.done()
        messages = list(map(str, range(500)))
        assert list(pool.map(lambda each: client.call_tool("echo", {"message": each}).text, messages)) == messages
        client.close()
        assert slow.result().text == "awake"
    assert len(server.pids) == 1
    assert is_running(server.pids[0]) == (mode == "warm")


def test_call_many_keeps_order_and_every_result(mcall, mode):
    server = mcall.scripted()
    calls = [("sleep", {"seconds": 1}), ("fail", {"message": "no"}), ("absent", None), ("ask", None)]
    calls += [("echo", {"message": str(n)}) for n in range(20)]
    slow, failed, absent, asked, *rest = api.call_many(
        "s", iter(calls), parse_json=True, concurrency=2, on_question=lambda _: None
    )
    assert (slow, type(failed), type(absent)) == ("awake", api.ToolError, api.UsageError)
    assert (asked, rest, len(server.executions)) == ([{"action": "decline"}], list(range(20)), 23)
    assert api.call_many("s", []) == []


def test_a_client_pickles_while_in_use(mcall):
    config = mcall.write("mine.json", {"mcpServers": {"s": mcall.scripted(None).entry}})
    with api.MCPClient("s", config.name, session="a") as client:
        assert client.call_tool("count").text == "1"
        with pickle.loads(pickle.dumps(client)) as copy:
            assert (copy.call_tool("count").text, copy.config_path) == ("2", str(config))


def test_a_repr_shows_no_secret():
    for server in ("http://127.0.0.1:9/mcp?token=hunter2", {"command": "sh", "env": {"KEY": "hunter2"}}):
        assert "hunter2" not in repr(api.MCPClient(server))


@pytest.mark.parametrize(
    "call",
    [
        'client.call_tool("sleep", {"seconds": 60})',
        'client.call_many([("sleep", {"seconds": 60})] * 3, concurrency=1)',
        'asyncio.run(mcall.aio.call_tool("s", "sleep", {"seconds": 60}))',
    ],
)
def test_ctrl_c_cancels_the_call(mcall, mode, script, call):
    server = mcall.scripted()
    process = script(f"""
        import asyncio, mcall, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client = mcall.MCPClient("s")
        try:
            {call}
        except KeyboardInterrupt:
            print(client.call_tool("echo", {{"message": "still usable"}}).text)
    """)
    wait_until(lambda: server.executions)
    process.send_signal(signal.SIGINT)
    process.finish().prints("still usable\n")
    wait_until(lambda: server.cancellations)
    assert [each["tool"] for each in server.executions] == ["sleep", "echo"]


def test_a_forked_child_leaves_the_parents_connection_alone(mcall, mode, script):
    server = mcall.scripted()
    source = """
        import mcall, os, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        with mcall.MCPClient("s") as client:
            client.call_tool("count")
            slow = threading.Thread(target=lambda: print(client.call_tool("sleep", {"seconds": 2}).text))
            slow.start()
            for calls in (False, True):
                if os.fork() == 0:
                    sys.exit(calls and client.call_tool("echo", {"message": "child"}).text != "child")
                assert os.wait()[1] == 0
            slow.join()
            print(client.call_tool("count").text)
    """
    script(source).finish().prints("awake\n2\n")
    assert len(server.pids) == (1 if mode == "warm" else 2)


@pytest.mark.parametrize("mode", ["direct"], indirect=True)
def test_direct_servers_end_with_their_client(mcall, mode):
    server = mcall.scripted()
    with pytest.raises(api.ToolError) as kept, api.MCPClient("s") as client:
        client.call_tool("fail", {"message": "its traceback holds the client"})
    api.MCPClient("s").call_tool("count")
    assert kept.value and len(server.pids) == 2
    assert mcall.processes() == []


def test_direct_servers_end_with_the_interpreter(mcall, script):
    server = mcall.scripted(None)
    # Only an orderly end reaches the `sleep`, which reads no pipe.
    mcall.configure(s={"command": "sh", "args": ["-c", f"sleep 600 & exec {server.command_line}"]})
    source = """
        import mcall, sys, threading
        sys.setswitchinterval(1e-5)  # The exit then overtakes the thread while that handles the end of its call.
        client, started = mcall.MCPClient("s"), threading.Event()
        def call():
            client.call_many([("sleep", {"seconds": 60, "steps": 600})], on_progress=lambda *_: started.set())
        threading.Thread(target=call, daemon=True).start()
        started.wait()
    """
    script(source, env={"MCP_NO_DAEMON": 1}).finish().prints("")
    assert mcall.processes() == []


def test_a_call_imports_nothing_slow_and_needs_no_path(mcall, script):
    source = """
        import sys
        before = set(sys.modules)
        import mcall
        print(mcall.call_tool("example", "add", {"a": 5, "b": 3}).text)
        print(*(name for name in set(sys.modules) - before - {"__future__", "atexit"} if not name.startswith("mcall")))
    """
    script(source, env={"PATH": "/nowhere"}).finish().prints("8\n\n")
    assert mcall.daemon()["running"]


def test_the_module_runs_the_command(mcall):
    mcall("-m", "mcall", "--version", program=sys.executable).prints(f"mcall {api.__version__}\n")


def test_the_examples(mcall):
    first = mcall(REPOSITORY / "examples/first_calls.py", program=sys.executable)
    first.prints("example/add(a:number, b:number)\n8\nHello, Ada!\nunknown_tool ['greet']\n")
    fanned = mcall(REPOSITORY / "examples/dask_fan_out.py", program=sys.executable, timeout=120)
    assert fanned.ok().stdout == f"{sum(n * n for n in range(1000))}\n"


def test_the_code_in_the_manual(mcall, script):
    blocks = (REPOSITORY / "docs/python.md").read_text().split("```python\n")[1:]
    assert blocks
    script("".join(block.split("```")[0] for block in blocks)).finish().ok()
