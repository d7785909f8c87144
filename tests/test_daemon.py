"""The daemon's own life: start, failure, recovery and the verbs that manage it."""

import os
import re
import shutil
import signal
import socket
import stat
import time
from pathlib import Path

import psutil
import pytest

from support import fault, frozen, is_running, kill, wait_until


def daemons(mcall):
    return [process for process in mcall.processes() if process.exe() == os.path.realpath(mcall.binary)]


@pytest.fixture
def server(mcall):
    """A server that has been called once, so that a daemon runs."""
    server = mcall.scripted()
    mcall("call", "s", "count").prints("1\n")
    return server


def test_status_and_stop_start_nothing(mcall):
    assert mcall.daemon()["running"] is False
    mcall("daemon", "stop").ok()
    assert mcall.processes() == []


def test_status_names_the_daemon_and_its_servers(mcall, server):
    mcall("call", "s", "count").ok()
    status = mcall.daemon()
    assert status["running"] and [status["pid"]] == [process.pid for process in daemons(mcall)]
    assert [(each["name"], each["pid"], each["calls"]) for each in status["servers"]] == [("s", server.pids[0], 2)]
    assert str(status["pid"]) in mcall("daemon", "status").ok().stdout


def test_the_socket_is_private(mcall, server):
    path = Path(mcall.daemon()["socket"])
    assert stat.S_ISSOCK(path.stat().st_mode)
    assert path.stat().st_mode & 0o077 == 0 and path.parent.stat().st_mode & 0o077 == 0


def test_a_socket_in_a_directory_that_others_can_write_is_not_trusted(mcall, server):
    path = Path(mcall.daemon()["socket"])
    mcall("daemon", "stop").ok()
    path.parent.chmod(0o777)
    assert mcall("s", "echo", "message=hi").ok().stdout == "hi\n"
    status = mcall.daemon()
    assert not status["running"] or Path(status["socket"]).parent.stat().st_mode & 0o077 == 0


def test_stop_returns_once_all_is_gone(mcall, server):
    mcall("daemon", "stop").ok()
    assert not is_running(server.pids[0]) and mcall.daemon()["running"] is False
    mcall("call", "s", "count").prints("1\n")


@pytest.mark.parametrize("words", [("daemon", "stop"), ("restart", "s")])
def test_a_stop_during_a_call_tells_the_caller_that_it_may_have_run(mcall, words):
    server = mcall.scripted()
    call = mcall.start("s", "write", "id=1", "seconds=1000")
    wait_until(lambda: server.executions)
    mcall(*words).ok()
    call.finish().fails(5)
    assert len(server.executions) == 1


@pytest.mark.parametrize("callers", [8, 20])
def test_first_calls_at_once_start_one_daemon_and_one_server(mcall, callers):
    server = mcall.scripted()
    calls = [mcall.start("call", "s", "count") for _ in range(callers)]
    assert sorted(int(call.finish().ok().stdout) for call in calls) == list(range(1, callers + 1))
    assert len(server.pids) == 1
    wait_until(lambda: len(daemons(mcall)) == 1)


def test_the_daemon_holds_no_pipe_of_its_starter(mcall):
    mcall.scripted()
    mcall.shell('echo "got $(mcall s echo message=hi 2>&1 3>&1 9>&1)"').prints("got hi\n")
    assert mcall.daemon()["running"]


def test_the_daemon_outlives_its_starters_terminal(mcall):
    mcall.scripted()
    assert mcall.terminal("call", "s", "count").finish() == 0
    assert mcall("call", "s", "count").ok().stdout == "2\n"


def test_the_next_command_works_after_the_daemon_is_killed(mcall, server):
    kill(mcall.daemon()["pid"])
    assert mcall("call", "s", "count").ok().stdout == "1\n"
    mcall("call", "s", "count").prints("2\n")


def test_a_stale_socket_is_replaced(mcall, server):
    path = Path(mcall.daemon()["socket"])
    mcall("daemon", "stop").ok()
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    mcall("call", "s", "count").prints("1\n")
    mcall("call", "s", "count").prints("2\n")


def test_a_daemon_whose_socket_was_deleted_does_not_stand_in_the_way(mcall, server):
    old = mcall.daemon()
    try:
        shutil.rmtree(Path(old["socket"]).parent)
        first = int(mcall("call", "s", "count").ok().stdout)
        assert mcall("call", "s", "count").ok().stdout == f"{first + 1}\n"
    finally:
        if is_running(old["pid"]):
            os.kill(old["pid"], signal.SIGTERM)


def test_a_hung_daemon_is_passed_by_and_leaves_without_running_the_call(mcall, server):
    pid = mcall.daemon()["pid"]
    # A daemon that is still new would look at its socket anyway.
    mcall("s", "sleep", "seconds=1").ok()
    with frozen(pid):
        assert mcall("s", "write", "id=1").ok().stdout == "wrote 1\n"
    wait_until(lambda: not mcall.processes())
    mcall("s", "echo", "message=later").ok()
    assert [execution["tool"] for execution in server.executions] == ["count", "sleep", "write", "echo"]


@pytest.mark.slow
def test_a_daemon_that_hangs_during_a_call_is_exit_5(mcall, server):
    pid = mcall.daemon()["pid"]
    call = mcall.start("s", "write", "id=1", "seconds=1000")
    wait_until(lambda: len(server.executions) == 2)
    with frozen(pid):
        call.finish().fails(5)
    assert len(server.executions) == 2


@pytest.mark.parametrize("junk", [b"", b"GET / HTTP/1.1\r\n\r\n", b"\xff" * 64])
def test_junk_on_the_socket_harms_no_one(mcall, server, junk):
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.connect(mcall.daemon()["socket"])
        stranger.sendall(junk)
        mcall("call", "s", "count").prints("2\n")
    mcall("call", "s", "count").prints("3\n")


@pytest.mark.parametrize("variable", ["XDG_RUNTIME_DIR", "XDG_STATE_HOME"])
def test_a_long_state_path_gets_a_short_private_socket(mcall, variable):
    long = mcall.root / ("long" * 30)
    long.mkdir(mode=0o700)
    mcall.env |= {"XDG_RUNTIME_DIR": None, variable: str(long)}
    mcall.scripted()
    mcall("call", "s", "count").prints("1\n")
    mcall("call", "s", "count").prints("2\n")
    path = Path(mcall.daemon()["socket"])
    assert len(str(path)) < 104 and path.parent.stat().st_mode & 0o077 == 0


def test_calls_work_where_no_daemon_can_start(mcall):
    mcall.scripted()
    blocked = str(mcall.write("a-file", ""))
    mcall.env |= {"XDG_RUNTIME_DIR": blocked, "XDG_STATE_HOME": blocked}
    assert mcall("s", "echo", "message=hi").ok().stdout == "hi\n"


def test_another_build_leaves_running_calls_alone(mcall):
    server = mcall.scripted(faults=[fault("tools/call", "run", ("sleep", 3), "reply", times=1)])
    running = mcall.start("s", "write", "id=1")
    wait_until(lambda: server.executions)
    # A build knows itself by its version and a hash of its sources: a copy with another hash stands for an upgrade.
    version = re.escape(mcall("--version").ok().stdout_bytes.split()[1])
    program = Path(mcall.binary).read_bytes()
    digest = re.search(version + rb"-([0-9a-f]{8})", program)[1]
    newer = mcall.write("newer/mcall", program.replace(digest, b"upgraded"))
    newer.chmod(0o700)
    try:
        mcall("s", "echo", "message=hi", program=newer).prints("hi\n")
        assert mcall.daemon(program=newer)["pid"] != mcall.daemon()["pid"]
        running.finish().prints("wrote 1\n")
    finally:
        mcall("daemon", "stop", program=newer)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_foreground_daemon_serves_until_it_is_signalled(mcall, stop):
    server = mcall.scripted()
    foreground = mcall.start("daemon")
    wait_until(lambda: mcall.daemon().get("pid") == foreground.pid)
    mcall("call", "s", "count").prints("1\n")
    foreground.send_signal(stop)
    assert foreground.finish().code in (0, 130)
    assert not is_running(server.pids[0])


def test_an_idle_daemon_does_not_run(mcall, server):
    daemon = psutil.Process(mcall.daemon()["pid"])
    time.sleep(0.5)
    before = daemon.cpu_times()
    time.sleep(2)
    assert daemon.cpu_times()[:2] == before[:2]


def test_restart_replaces_only_that_server(mcall, server):
    mcall.scripted("other")
    mcall("call", "other", "count").prints("1\n")
    mcall("restart", "s").ok()
    assert not is_running(server.pids[0])
    mcall("call", "s", "count").prints("1\n")
    mcall("call", "other", "count").prints("2\n")


def test_logs_shows_the_end_of_a_servers_stderr(mcall):
    steps = [("stderr", "the first line\n"), ("stderr", "x" * 99 + "\n", 50000), ("stderr", "the last line\n")]
    mcall.scripted(faults=[fault("start", *steps)])
    mcall("s", "echo", "message=hi").prints("hi\n")
    logs = wait_until(lambda: "the last line" in (text := mcall("logs", "s").ok().stdout) and text)
    assert "the first line" not in logs


def test_logs_outlive_a_crash(mcall):
    mcall.scripted(faults=[fault("tools/call", ("stderr", "panic: out of cheese\n"), "exit")])
    mcall("s", "write", "id=1").fails(5, "out of cheese")
    assert "out of cheese" in mcall("logs", "s").ok().stdout


@pytest.mark.parametrize("verb", ["restart", "logs", "ping"])
def test_verbs_refuse_an_unknown_server(mcall, verb):
    mcall.scripted("github")
    mcall(verb, "githb").fails(1, "githb", "github")


def test_a_daemon_whose_executable_was_deleted_still_serves(mcall):
    mcall.scripted()
    copy = Path(shutil.copy(mcall.binary, mcall.root / "mcall"))
    mcall("s", "echo", "message=hi", program=copy).ok()
    copy.unlink()
    assert mcall("example", "add", "a=5", "b=3", "-f", "json").ok().json == 8


def test_more_callers_than_the_starters_limit_on_open_files(mcall):
    server = mcall.scripted()
    mcall.shell("ulimit -S -n 40; mcall s echo message=hi").ok()
    calls = [mcall.start("s", "write", f"id={number}", "seconds=8") for number in range(50)]
    for number, call in enumerate(calls):
        call.finish().prints(f"wrote {number}\n")
    assert len(server.pids) == 1


def test_calls_that_meet_a_leaving_daemon_all_succeed(mcall):
    server = mcall.scripted()
    for number in range(25):
        time.sleep(0.08 + number % 5 * 0.01)
        assert mcall("s", "write", f"id={number}", env={"MCP_DAEMON_TIMEOUT": 0.1}).ok().stdout == f"wrote {number}\n"
    assert len(server.executions) == 25


def test_an_interrupt_does_not_wait_for_a_hung_daemon(mcall, server):
    pid = mcall.daemon()["pid"]
    call = mcall.start("s", "write", "id=1", "seconds=1000")
    wait_until(lambda: len(server.executions) == 2)
    with frozen(pid):
        call.send_signal(signal.SIGINT)
        call.finish().fails(130)
    assert is_running(pid)
