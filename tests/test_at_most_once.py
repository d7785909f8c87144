"""Faults strike at every point of a call. It never runs twice, and its exit code never lies."""

import contextlib
import os
import random
import signal
import time
from collections import Counter

import pytest

from support import fault, kill, wait_until

BREAKS = {
    "dies before the work": (["exit"], 0),
    "dies after the commit": (["run", "exit"], 1),
    "dies in mid-reply": (["run", "half", "exit"], 1),
    "disconnects before the work": (["reset"], 0),
    "disconnects after the commit": (["run", "reset"], 1),
    "disconnects in mid-reply": (["run", "half", "reset"], 1),
}
UNANSWERED = {
    **{str(code): [("status", code)] for code in (500, 502, 503, 504)},
    "503 with Retry-After": [("status", 503, {"Retry-After": "0"})],
    "empty 202": [("status", 202)],
    "a web page": [("status", 200, {"Content-Type": "text/html"}, "<html>Gateway</html>")],
    "cut JSON": ["half"],
    "a stream without the reply": [("notify", "notifications/message", {"level": "info", "data": "x"})],
    "a cut event": ["stream", "half"],
}


@pytest.fixture(autouse=True)
def quick_retries(mcall, mode):
    mcall.env["MCP_RETRY_DELAY"] = "5"


def counts(server):
    """How often a call was sent, and how often it ran."""
    return len(server.received("tools/call")), len(server.executions)


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
@pytest.mark.parametrize("name", BREAKS)
def test_a_broken_connection_is_exit_5_and_is_not_sent_again(mcall, transport, name):
    steps, executions = BREAKS[name]
    if transport == "sse":
        steps = ["exit" if step == "reset" else step for step in steps]
    server = mcall.scripted(transport=transport, faults=[fault("tools/call", *steps, times=1)])
    # `echo` claims to be read-only and idempotent, which must make no difference.
    mcall("s", "echo", "message=hi").fails(5, "may have run")
    assert counts(server) == (1, executions)
    if transport != "stdio" and "exit" in steps:
        server.start()
    assert mcall("s", "echo", "message=again").ok().stdout == "again\n"


@pytest.mark.parametrize("name", UNANSWERED)
def test_an_http_reply_without_an_answer_is_exit_5(mcall, era, name):
    server = mcall.scripted(transport="http", era=era, faults=[fault("tools/call", "run", *UNANSWERED[name], times=1)])
    mcall("s", "write", "id=1").fails(5)
    assert counts(server) == (1, 1)


@pytest.mark.parametrize("status", [400, 404, 405, 408, 409, 413])
def test_another_status_after_the_commit_never_says_that_nothing_ran(mcall, status):
    server = mcall.scripted(transport="http", faults=[fault("tools/call", "run", ("status", status), times=1)])
    result = mcall("s", "write", "id=1")
    assert result.code in (2, 5), result
    assert counts(server) == (1, 1)


def test_a_break_in_mid_body_runs_nothing_twice(mcall, transport):
    server = mcall.scripted(
        transport=transport, faults=[fault("body", "exit" if transport == "stdio" else "reset", times=1)]
    )
    mcall.write("padding", "x" * 20_000_000)
    result = mcall("s", "write", "id=1", "padding@padding")
    assert (result.code, len(server.executions)) in [(0, 1), (3, 0), (5, 0)], result


def test_a_failed_rest_call_is_not_tried_another_way(mcall):
    server = mcall.scripted(transport="rest", faults=[fault("tools/call", ("status", 503))])
    mcall("s", "write", "id=1").fails(5)
    assert len(server.executions) == 1 and server.received()[-1]["path"] == "/mcp/call_tool"


def test_an_entry_with_url_and_command_does_not_try_a_call_on_both(mcall):
    local = mcall.scripted(None)
    remote = mcall.scripted(transport="http", entry=local.entry, faults=[fault("tools/call", "run", "reset")])
    mcall("s", "write", "id=1").fails(5)
    assert (len(remote.executions), local.executions) == (1, [])


def test_429_is_sent_again_after_retry_after(mcall, era):
    limited = fault("tools/call", ("status", 429, {"Retry-After": "1"}), times=1)
    server = mcall.scripted(transport="http", era=era, faults=[limited])
    mcall("s", "write", "id=1").prints("wrote 1\n")
    first, second = server.received("tools/call")
    assert second["time"] - first["time"] >= 1 and len(server.executions) == 1


@pytest.mark.parametrize(("variables", "attempts"), [({}, 4), ({"MCP_MAX_RETRIES": 1}, 2), ({"MCP_MAX_RETRIES": 0}, 1)])
def test_retries_are_bounded(mcall, variables, attempts):
    server = mcall.scripted(transport="http", faults=[fault("tools/call", ("status", 429))])
    mcall("s", "write", "id=1", env=variables).fails(3, "429")
    assert counts(server) == (attempts, 0)


def test_a_retry_after_beyond_the_time_limit_is_not_awaited(mcall):
    server = mcall.scripted(transport="http", faults=[fault("tools/call", ("status", 429, {"Retry-After": "86400"}))])
    mcall("s", "write", "id=1").fails(3, "429")
    assert counts(server) == (1, 0)


def test_an_expired_session_is_renewed_and_the_call_sent_once_more(mcall):
    server = mcall.scripted(transport="http", era="legacy", faults=[fault("tools/call", ("status", 404), times=1)])
    assert mcall("s", "write", "id=1", "-f", "json").ok().json == "wrote 1"
    assert len({entry["headers"]["mcp-session-id"] for entry in server.received("tools/call")}) == 2
    assert counts(server) == (2, 1)


def test_sessions_that_always_expire_end_the_attempts(mcall):
    server = mcall.scripted(transport="http", era="legacy", faults=[fault("tools/call", ("status", 404))])
    mcall("s", "write", "id=1").fails(3)
    assert counts(server) == (2, 0)


def test_a_header_refusal_lists_again_and_sends_once_more(mcall):
    server = mcall.scripted(
        transport="http", faults=[fault("tools/call", ("error", -32020, "Header mismatch"), times=1)]
    )
    mcall("s", "write", "id=1").prints("wrote 1\n")
    assert [method for method in server.methods if method.startswith("tools/")] == ["tools/list", "tools/call"] * 2


@pytest.mark.parametrize(("transport", "era"), [("http", "legacy"), ("http", "modern"), ("sse", "legacy")])
def test_a_server_restarted_between_calls_runs_the_next_once(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    mcall("s", "write", "id=1").ok()
    server.stop()
    mcall("s", "write", "id=2").fails(3)
    server.start()
    assert mcall("s", "write", "id=3").ok().stdout == "wrote 3\n"
    assert [execution["arguments"]["id"] for execution in server.executions] == ["1", "3"]


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_connecting_listing_and_reading_are_retried(mcall, status):
    methods = ["server/discover", "tools/list", "resources/read"]
    server = mcall.scripted(transport="http", faults=[fault(method, ("status", status), times=1) for method in methods])
    mcall("s", "write", "id=1").prints("wrote 1\n")
    mcall("read", "s", "test://text").prints("first\r\nsecond é\n")
    assert "initialize" not in server.methods


def test_a_failed_listing_before_a_call_says_that_nothing_ran(mcall):
    server = mcall.scripted(transport="http", faults=[fault("tools/list", ("status", 503))])
    mcall("s", "write", "id=1").fails(3, "503")
    assert counts(server) == (0, 0)


def test_retry_is_the_callers_choice(mcall):
    server = mcall.scripted(transport="http", faults=[fault("tools/call", "run", ("status", 503), times=2)])
    assert mcall("s", "write", "id=1", "--retry").ok().stdout == "wrote 1\n"
    assert counts(server) == (3, 3)


def test_a_retry_that_is_refused_does_not_hide_the_attempt_that_ran(mcall):
    faults = [fault("tools/call", "run", ("status", 503), times=1), fault("tools/call", ("status", 429))]
    server = mcall.scripted(transport="http", faults=faults)
    mcall("s", "write", "id=1", "--retry").fails(5)
    assert len(server.executions) == 1


def test_a_later_round_that_is_refused_does_not_say_that_nothing_ran(mcall):
    faults = [fault("tools/call", "run", "reply", times=1), fault("tools/call", ("status", 429))]
    mcall.scripted(transport="http", era="modern", faults=faults)
    mcall("call", "s", "ask", "--answer", '{"name":"Ann"}').fails(5)


@pytest.mark.parametrize("mode", ["warm"])
def test_a_killed_daemon_does_not_make_the_caller_try_directly(mcall, transport):
    server = mcall.scripted(transport=transport)
    call = mcall.start("s", "write", "id=1", "seconds=1000")
    wait_until(lambda: server.executions)
    kill(mcall.daemon()["pid"])
    call.finish().fails(5, "may have run")
    assert counts(server) == (1, 1)
    mcall("s", "echo", "message=hi").ok()


@pytest.mark.parametrize("mode", ["warm"])
def test_random_kills_among_parallel_calls(mcall):
    server = mcall.scripted()
    chance = random.Random(1)
    results = {}
    for wave in range(15):
        calls = {f"{wave}.{n}": mcall.start("s", "write", f"id={wave}.{n}", f"seconds={n / 100}") for n in range(6)}
        time.sleep(chance.random() * 0.2)
        status = mcall.daemon()
        victims = [status.get("pid"), *(each["pid"] for each in status.get("servers") or [])]
        if victim := chance.choice(victims):
            # The last wave's victim may still be listed.
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
        results |= {key: call.finish() for key, call in calls.items()}
    mcall("s", "write", "id=last").ok()
    runs = Counter(execution["arguments"]["id"] for execution in server.executions)
    for key, result in results.items():
        assert (result.code, runs[key]) in [(0, 1), (3, 0), (5, 0), (5, 1)], result
        assert result.stdout == (f"wrote {key}\n" if result.code == 0 else ""), result
