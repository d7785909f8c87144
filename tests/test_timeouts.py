"""Time limits and interrupts, and the cancellation that follows them."""

import signal

import pytest

from support import fault, wait_until

pytestmark = pytest.mark.usefixtures("mode")


def assert_cancelled(server):
    """The server was told. One that is closed right afterwards may not get to record its own reaction."""
    wait_until(lambda: server.cancellations or server.received("notifications/cancelled"))
    [call] = server.received("tools/call")
    assert all(
        each["message"]["params"]["requestId"] == call["message"]["id"]
        for each in server.received("notifications/cancelled")
    )


def test_a_time_out_is_exit_5_and_cancels(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    mcall("s", "sleep", "seconds=1000", "--timeout", "2").fails(5, "may have run", "--timeout")
    assert_cancelled(server)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cancels(mcall, transport, era, stop):
    server = mcall.scripted(transport=transport, era=era)
    call = mcall.start("s", "sleep", "seconds=1000")
    wait_until(lambda: server.executions)
    call.send_signal(stop)
    assert call.finish().code in ((130,) if stop == signal.SIGINT else (130, 143, -stop))
    assert_cancelled(server)


def test_ctrl_c_on_a_terminal_cancels(mcall):
    server = mcall.scripted()
    terminal = mcall.terminal("s", "sleep", "seconds=1000")
    wait_until(lambda: server.executions)
    assert terminal.type("\x03").finish() == 130
    assert_cancelled(server)


@pytest.mark.parametrize("mode", ["warm"])
def test_a_killed_caller_cancels_and_the_server_stays(mcall):
    server = mcall.scripted()
    call = mcall.start("s", "sleep", "seconds=1000")
    wait_until(lambda: server.executions)
    call.kill()
    assert_cancelled(server)
    mcall("s", "echo", "message=hi").prints("hi\n")
    assert len(server.pids) == 1


def test_a_late_reply_reaches_no_one_else(mcall):
    server = mcall.scripted(faults=[fault("tools/call", "run", ("stall", 3), "reply", times=1)])
    mcall("s", "write", "id=late", "--timeout", "2").fails(5)
    mcall("s", "write", "id=next", "seconds=1.5").prints("wrote next\n")
    assert len(server.executions) == 2


def test_progress_extends_the_idle_limit(mcall):
    mcall.scripted()
    mcall.env["MCALL_IDLE_TIMEOUT"] = "1.5"
    mcall("s", "sleep", "seconds=3", "steps=30").prints("awake\n")
    mcall("s", "sleep", "seconds=1000").fails(5)


@pytest.mark.parametrize("source", ["flag", "variable", "entry"])
def test_progress_does_not_extend_a_hard_limit(mcall, source):
    mcall.scripted(entry={"timeout": "1500ms"} if source == "entry" else {})
    flags = ["--timeout", "1500ms"] if source == "flag" else []
    mcall(
        "s", "sleep", "seconds=1000", "steps=10000", *flags, env={"MCP_TIMEOUT": 2} if source == "variable" else {}
    ).fails(5)


@pytest.mark.parametrize("limit", ["0", "10m"])
def test_the_flag_replaces_every_other_limit(mcall, limit):
    mcall.scripted(entry={"timeout": 1})
    variables = {"MCP_TIMEOUT": 1, "MCALL_IDLE_TIMEOUT": 1}
    mcall("s", "sleep", "seconds=1.5", "--timeout", limit, env=variables).prints("awake\n")


@pytest.mark.parametrize("limit", ["soon", "-1", "1e999"])
def test_a_limit_that_is_no_duration_calls_nothing(mcall, limit):
    server = mcall.scripted()
    mcall("s", "write", "id=1", f"--timeout={limit}").fails(1, limit)
    assert server.executions == []


def test_a_server_that_never_starts_is_exit_3(mcall):
    mcall.scripted(entry={"startupTimeout": 1}, faults=[fault("start", "hang")])
    mcall("s", "write", "id=1").fails(3, "startupTimeout")


def test_a_time_limit_that_ends_during_the_start_says_that_nothing_ran(mcall):
    mcall.scripted(faults=[fault("start", "hang")])
    mcall("s", "write", "id=1", "--timeout", "1").fails(3)


def test_an_http_server_that_never_greets_is_exit_3(mcall):
    mcall.scripted(transport="http", entry={"startupTimeout": 1}, faults=[fault("POST", "hang")])
    mcall("s", "write", "id=1", env={"MCP_MAX_RETRIES": 0}).fails(3)


def test_a_server_that_stops_reading_cannot_hold_the_caller(mcall):
    mcall.scripted(faults=[fault("body", ("stall", 1000))])
    mcall.write("padding", "x" * 5_000_000)
    assert mcall("s", "write", "id=1", "padding@padding", "--timeout", "3").code in (3, 5)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["warm"])
def test_a_silent_call_of_forty_seconds_succeeds(mcall):
    mcall.scripted()
    mcall("s", "sleep", "seconds=40", "--timeout", "60", timeout=90).prints("awake\n")


@pytest.mark.slow
def test_a_dual_era_server_that_needs_twenty_seconds_to_start(mcall):
    server = mcall.scripted(era="dual", faults=[fault("start", ("sleep", 20))])
    mcall("s", "echo", "message=hi", timeout=90).prints("hi\n")
    assert len(server.pids) == 1
