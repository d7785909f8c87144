"""Calls that become tasks, in the extension's form and in that of 2025-11-25."""

import json
import signal

import pytest

from support import fault, real, wait_until

pytestmark = pytest.mark.usefixtures("mode")


@pytest.fixture
def server(mcall, transport, era):
    return mcall.scripted(transport=transport, era=era)


def detach(mcall, seconds):
    [task] = mcall("s", "job", f"seconds={seconds}", "--detach").ok().stdout.splitlines()
    return task


def test_a_task_is_awaited_like_any_call(mcall, server):
    mcall("s", "job", "seconds=0.2").prints("done\n")
    assert len(server.executions) == 1


def test_a_task_reports_progress(mcall, era):
    mcall.scripted(era=era)
    *before, last = mcall("s", "job", "seconds=0.3", "--stream").ok().events
    assert last["type"] == "result" and "the job is working" in json.dumps(before)


@pytest.mark.parametrize(("outcome", "cause"), [("error", "the job went wrong"), ("failed", "the job broke")])
def test_a_task_that_fails_is_exit_2(mcall, era, outcome, cause):
    mcall.scripted(era=era)
    mcall("s", "job", "seconds=0.1", f"outcome={outcome}").fails(2, cause)


def test_a_task_can_ask_a_question(mcall, server):
    result = mcall("s", "job", "seconds=0.1", "outcome=question", "--answer", '{"name":"Ann"}').ok()
    assert result.json == [{"action": "accept", "content": {"name": "Ann"}}]


def test_an_interrupt_cancels_the_task(mcall, server):
    call = mcall.start("s", "job", "seconds=1000")
    wait_until(lambda: {"tasks/get", "tasks/result"} & set(server.methods))
    call.send_signal(signal.SIGINT)
    call.finish().fails(130)
    wait_until(lambda: server.received("tasks/cancel"), 5)


def test_a_time_out_cancels_the_task(mcall, era):
    server = mcall.scripted(era=era)
    mcall("s", "job", "seconds=1000", "--timeout", "2").fails(5)
    wait_until(lambda: server.received("tasks/cancel"), 5)


def test_a_detached_task_can_be_awaited_later(mcall, server):
    task = detach(mcall, 0.5)
    mcall("task", "s", task, "--wait").prints("done\n")
    assert len(server.executions) == 1 and server.received("tasks/cancel") == []


def test_a_detached_task_can_be_inspected_and_cancelled(mcall, server):
    task = detach(mcall, 1000)
    assert "working" in mcall("task", "s", task).ok().stdout
    assert mcall("task", "s", task, "-f", "json").ok().json["status"] == "working"
    mcall("task", "s", task, "--cancel").ok()
    assert "cancelled" in mcall("task", "s", task).ok().stdout
    mcall("task", "s", task, "--wait").fails(2, "cancelled")


def test_an_unknown_task_is_exit_2(mcall, era):
    mcall.scripted(era=era)
    mcall("task", "s", "task-absent").fails(2, "not found")


def test_a_call_that_ends_at_once_prints_its_result_despite_detach(mcall):
    mcall.scripted(era="modern")
    assert mcall("s", "echo", "message=hi", "--detach").ok().stdout == "hi\n"


def test_a_failed_poll_is_repeated_but_the_call_is_not(mcall):
    server = mcall.scripted(transport="http", era="modern", faults=[fault("tasks/get", ("status", 503), times=2)])
    mcall("s", "job", "seconds=0.1", env={"MCP_RETRY_DELAY": 1}).prints("done\n")
    [name] = {entry["headers"]["mcp-name"] for entry in server.received("tasks/get")}
    assert name.startswith("task-") and len(server.executions) == 1


def test_a_task_that_is_lost_from_sight_is_named(mcall):
    server = mcall.scripted(transport="http", era="modern", faults=[fault("tasks/get", "exit")])
    result = mcall("s", "job", "seconds=1000", env={"MCP_RETRY_DELAY": 1})
    result.fails(5, server.received("tasks/get")[0]["message"]["params"]["taskId"])


@pytest.mark.parametrize("mode", ["warm"])
def test_a_task_of_server_everything(mcall):
    mcall.configure(s=real.everything())
    assert "Research Report: tea" in mcall("s", "simulate-research-query", "topic=tea").ok().stdout
