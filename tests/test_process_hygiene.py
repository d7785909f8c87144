"""Nothing that mcall starts or opens is left behind."""

import contextlib
import os
import signal
import time
from pathlib import Path

import psutil
import pytest

from support import fault, is_running, kill, wait_until


@pytest.fixture
def wrapped(mcall):
    """A server behind a shell that ignores SIGTERM, outlives it, and has a grandchild that does the same."""
    server = mcall.scripted(None)
    script = f"trap '' TERM INT HUP; (sleep 1000 & wait) & {server.command_line}; sleep 1000"
    mcall.configure(s={"command": "sh", "args": ["-c", script]})
    return server


def others(mcall):
    """The ids of the test's processes that are not mcall itself."""
    found = []
    for process in mcall.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [] if process.name() == "mcall" else [process.pid]
    return found


def family(mcall):
    """The wrapper and all that it started."""
    members = others(mcall)
    assert len(members) >= 4
    return members


def wait_until_gone(pids):
    wait_until(lambda: not any(map(is_running, pids)), 15)


@pytest.mark.parametrize("words", [("daemon", "stop"), ("restart", "s")])
def test_a_stubborn_family_is_gone_after(mcall, wrapped, words):
    mcall("s", "echo", "message=hi").ok()
    members = family(mcall)
    mcall(*words).ok()
    wait_until_gone(members)


def test_a_stubborn_family_is_gone_after_idle_expiry(mcall, wrapped):
    mcall("s", "echo", "message=hi", env={"MCP_DAEMON_TIMEOUT": 2}).ok()
    wait_until_gone(family(mcall))


def test_a_stubborn_family_is_gone_after_a_direct_call(mcall, wrapped):
    mcall("s", "echo", "message=hi", env={"MCP_NO_DAEMON": 1}).prints("hi\n")
    wait_until(lambda: not mcall.processes(), 2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stubborn_family_is_gone_after_an_interrupted_direct_call(mcall, wrapped, stop):
    call = mcall.start("s", "sleep", "seconds=1000", env={"MCP_NO_DAEMON": 1})
    wait_until(lambda: wrapped.executions)
    members = family(mcall)
    call.send_signal(stop)
    call.finish()
    wait_until_gone(members)


def test_a_stubborn_family_is_gone_after_the_reader_closes(mcall, wrapped):
    mcall.shell("mcall s big size=5000000 | head -c 1", env={"MCP_NO_DAEMON": 1})
    wait_until(lambda: not mcall.processes(), 10)


def test_the_next_daemon_reaps_what_a_killed_one_left(mcall, wrapped):
    mcall("s", "echo", "message=hi").ok()
    members = family(mcall)
    kill(mcall.daemon()["pid"])
    mcall("example", "add", "a=1", "b=2").ok()
    wait_until_gone(members)


def test_children_of_a_crashed_server_go_and_do_not_hide_the_crash(mcall, mode):
    server = mcall.scripted(None, faults=[fault("tools/call", "run", "exit")])
    # The child keeps the server's standard output open.
    mcall.configure(s={"command": "sh", "args": ["-c", f"sleep 1000 & exec {server.command_line}"]})
    mcall("s", "write", "id=1").fails(5)
    wait_until(lambda: not others(mcall), 15)


def test_a_start_that_times_out_leaves_nothing(mcall, mode):
    mcall.configure(s={"command": "sh", "args": ["-c", "trap '' TERM; sleep 1000 & wait"], "startupTimeout": 1})
    mcall("s", "echo", "message=hi").fails(3)
    wait_until(lambda: not others(mcall), 15)


def test_a_server_gets_to_finish_after_its_input_closes(mcall, mode):
    server = mcall.scripted(None)
    mcall.configure(s={"command": "sh", "args": ["-c", f"{server.command_line}; echo saved > state"]})
    mcall("s", "echo", "message=hi").ok()
    mcall("daemon", "stop").ok()
    assert (mcall.cwd / "state").read_text() == "saved\n"


def test_the_daemon_gathers_no_zombies_or_descriptors(mcall):
    mcall.scripted("steady")
    mcall.scripted("crashing", faults=[fault("tools/call", "exit")])
    mcall.scripted("remote", transport="http", faults=[fault("tools/call", "reset")])

    def exercise():
        mcall("steady", "echo", "message=hi").ok()
        mcall("crashing", "echo", "message=hi").fails(5)
        mcall("remote", "echo", "message=hi").fails(5)

    exercise()
    daemon = psutil.Process(mcall.daemon()["pid"])
    descriptors = daemon.num_fds()
    for _ in range(10):
        exercise()
    wait_until(lambda: daemon.num_fds() <= descriptors + 2 and len(daemon.children()) == 1, 10)
    assert list((mcall.root / "tmp").iterdir()) == []


def test_old_saved_blocks_expire(mcall, mode):
    server = mcall.scripted()

    def save(data):
        server.set(results={"count": {"content": [{"type": "image", "mimeType": "image/png", "data": data}]}})
        words = mcall("call", "s", "count").ok().stdout.split()
        return next(Path(word) for word in words if word.startswith(str(mcall.cache)))

    old, recent = save("AAAA"), save("BBBB")
    long_ago = time.time() - 60 * 86400
    os.utime(old, (long_ago, long_ago))
    save("CCCC")
    assert recent.exists() and not old.exists()


def test_an_orphan_in_a_group_of_its_own_goes_with_its_server(mcall, mode):
    server = mcall.scripted(None)
    script = f"(set -m; sleep 1000 &); exec {server.command_line}"
    mcall.configure(s={"command": "bash", "args": ["-c", script]})
    mcall("s", "echo", "message=hi").ok()
    mcall("daemon", "stop").ok()
    assert others(mcall) == []
