"""Servers and shells whose habits could make a call run twice, run unasked, or lose its result."""

import json
import os
import signal
import subprocess

import pytest

from support import fault, frozen, is_running, tool


@pytest.mark.parametrize(
    "flags", [["--full", "--json"], ["--refresh", "--verbose"], ["--force", "--dry-run"], ["--force", "--help"]]
)
def test_a_flag_of_ours_is_no_value_of_an_undeclared_name(mcall, flags):
    server = mcall.scripted(tools=[tool("reset")])
    mcall("s", "reset", *flags).ok()
    assert server.executions == []


@pytest.mark.parametrize("flag", ["--dry-run", "--read-only", "--help", "-h"])
def test_a_missing_value_does_not_swallow_a_flag_that_holds_the_call_back(mcall, flag):
    server = mcall.scripted()
    mcall("s", "echo", "--message", flag).fails(1, f"message={flag}")
    assert server.executions == []


@pytest.mark.parametrize("code", [-32020, -32022])
def test_a_refusal_that_a_tool_passes_on_is_not_retried(mcall, transport, code):
    faults = [fault("tools/call", "run", ("error", code, "upstream: quota", None))]
    server = mcall.scripted(transport=transport, era="modern", streams=True, faults=faults)
    mcall("s", "write", "id=1").fails(2, "upstream: quota")
    assert len(server.executions) == 1


def test_a_redirect_to_itself_is_not_followed(mcall):
    server = mcall.scripted(transport="http")
    server.set(faults=[fault("tools/call", "run", ("status", 307, {"Location": server.url}, ""))])
    mcall("s", "write", "id=1").fails(5)
    assert len(server.executions) == 1


def test_a_temporary_redirect_is_not_remembered(mcall):
    old, new = (mcall.scripted(None, transport="http") for _ in range(2))
    front = mcall.scripted(transport="http", faults=[fault("POST", ("status", 307, {"Location": old.url}, ""))])
    mcall("s", "echo", "message=x").ok()
    front.set(faults=[fault("POST", ("status", 307, {"Location": new.url}, ""))])
    mcall("s", "write", "id=1").ok()
    assert len(new.executions) == 1


def test_an_ignored_sigchld_is_not_inherited(mcall, mode):
    mcall.configure(gone={"command": "no-such-program"})
    for _ in range(2):
        mcall("gone", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).fails(3, "not found")


def test_a_blob_beside_an_empty_text(mcall):
    resource = {"uri": "a:b", "mimeType": "image/png", "text": "", "blob": "aGk="}
    mcall.scripted(results={"count": {"content": [{"type": "resource", "resource": resource}]}})
    mcall("call", "s", "count", "-o", "-").prints("hi")


def test_a_burst_of_logs_is_streamed_whole(mcall):
    log = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "x"}}
    mcall.scripted(faults=[fault("tools/call", ("write", json.dumps(log) + "\n", 30_000), "run", "reply")])
    assert len(mcall("s", "echo", "message=x", "--stream").ok().events) == 30_001


def test_a_server_that_was_upgraded_is_probed_again(mcall):
    server = mcall.scripted(era="legacy")
    mcall("s", "echo", "message=x").ok()
    server.set(era="modern", faults=[fault("initialize", ("error", -32601, "Method not found", None))])
    mcall("restart", "s").ok()


def test_the_command_takes_over_when_the_url_goes_down(mcall):
    remote = mcall.scripted(None, transport="http")
    local = mcall.scripted(entry={"url": remote.url})
    mcall("s", "echo", "message=x").ok()
    remote.stop()
    mcall("s", "write", "id=1").ok()
    assert len(local.executions) == 1


def test_our_own_request_in_the_servers_output_is_not_answered(mcall):
    echoed = 'received: {"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":{}}\n'
    server = mcall.scripted(faults=[fault("tools/call", ("write", echoed), ("sleep", 0.2), "run", "reply")])
    mcall("s", "echo", "message=hi").prints("hi\n")
    assert "does not offer" not in str(server.received())


@pytest.mark.parametrize(
    "before", ["working on {'a': 1}...", '{"jsonrpc":"2.0","method":"notifications/message","params":{}}']
)
def test_a_reply_that_shares_its_line(mcall, before):
    mcall.scripted(faults=[fault("tools/call", ("write", before), "run", "reply")])
    mcall("s", "echo", "message=hi").prints("hi\n")


def test_one_failed_poll_does_not_end_a_task(mcall, era):
    mcall.scripted(era=era, faults=[fault("tasks/get", ("error", -32603, "store busy", None), times=1)])
    mcall("s", "job", "seconds=0.2").ok()


def test_a_tools_error_wins_over_a_closed_reader(mcall):
    mcall.scripted()
    mcall.write("long", "x" * 300_000)
    assert mcall.shell("set -o pipefail; mcall s fail message@long --raw | head -c1").code == 2


def test_a_suggested_command_reads_the_same_config(mcall):
    mcall.write("other.json", '{"mcpServers": {}}')
    mcall("-c", "other.json", "example", "ad", "a=1").fails(1, "mcall -c other.json ")


def test_a_config_on_a_descriptor_is_refused_alike_with_and_without_the_daemon(mcall, mode):
    mcall.shell("mcall -c <(echo '{}') example add a=1 b=2").fails(1, "not a regular file")


def test_an_open_client_finds_a_new_daemon_right_after_a_stop(mcall):
    batch = mcall.start("batch", "example", "add", stdin=subprocess.PIPE)
    for _ in range(5):
        batch.stdin.write(b'{"a":1,"b":2}\n')
        batch.stdin.flush()
        assert json.loads(batch.stdout.readline())["result"] == 3
        mcall("daemon", "stop").ok()
    batch.finish().ok()


def test_our_own_answer_in_the_servers_output_is_no_reply(mcall, mode):
    echoed = "".join(f'{{"jsonrpc":"2.0","id":{number},"result":{{}}}}\n' for number in range(100))
    mcall.scripted(faults=[fault("tools/call", ("write", echoed), "run", "reply")])
    mcall("s", "fail", "message=no").fails(2)


@pytest.mark.parametrize("rest", [{}, {"inputRequests": []}, {"inputRequests": {}}])
def test_a_request_for_no_input_does_not_repeat_the_call(mcall, rest):
    faults = [fault("tools/call", "run", ("result", {"resultType": "input_required"} | rest))]
    server = mcall.scripted(era="modern", faults=faults)
    mcall("s", "write", "id=1").fails(5)
    assert len(server.executions) == 1


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('working...{"jsonrpc":"2.0","id":$ID,"result":{"x":NaN}}', 5),
        ('{"jsonrpc":"2.0","id":$ID,"content":[]}', 5),
        ('{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid Request"}}', 2),
    ],
)
def test_a_reply_that_is_none_ends_the_wait(mcall, mode, line, code):
    mcall.scripted(faults=[fault("tools/call", ("write", line + "\n"))])
    mcall("s", "write", "id=1").fails(code)


def test_a_complaint_about_a_notification_fails_no_request(mcall):
    complaint = '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid Request"}}\n'
    mcall.scripted(era="legacy", faults=[fault("tools/list", ("write", complaint), "run", "reply")])
    mcall("s", "echo", "message=hi").prints("hi\n")


@pytest.mark.parametrize("error", ["false", "{}", '""', "0"])
def test_an_empty_error_beside_a_result(mcall, error):
    line = '{"jsonrpc":"2.0","id":$ID,"error":' + error + ',"result":{"content":[{"type":"text","text":"hi"}]}}\n'
    mcall.scripted(faults=[fault("tools/call", ("write", line))])
    mcall("s", "write", "id=1").prints("hi\n")


def test_data_beside_an_empty_content_is_shown(mcall):
    mcall.scripted(era="legacy", results={"count": '{"content":[],"toolResult":{"a":1}}'})
    assert mcall("call", "s", "count", "--json").ok().json["toolResult"] == {"a": 1}


def test_a_launcher_may_leave_while_its_child_serves(mcall, mode):
    server = mcall.scripted(None)
    mcall.configure(s={"command": "sh", "args": ["-c", f"exec 3<&0; {server.command_line} <&3 &"]})
    mcall("s", "write", "id=1", "seconds=1").prints("wrote 1\n")


def test_a_limit_on_file_size_loses_no_result(mcall):
    mcall.scripted()
    mcall("s", "echo", "message=warm").ok()
    mcall.shell("ulimit -f 0; mcall s echo message=precious -o file").fails(7, "precious")


def test_a_certificate_that_is_a_pipe_is_refused(mcall, mode):
    os.mkfifo(mcall.cwd / "pipe")
    server = mcall.scripted(None, transport="http")
    mcall.configure(s={"url": server.url.replace("http:", "https:"), "caFile": str(mcall.cwd / "pipe")})
    mcall("s").fails(1, "not a regular file")


def test_a_call_that_timed_out_before_it_was_written_never_runs(mcall):
    server = mcall.scripted()
    mcall("s", "echo", "message=warm").ok()
    [pid] = server.pids
    with frozen(pid):
        mcall("s", "write", "id=fills the pipe", "padding@-", "--timeout", 1, input="x" * 3_000_000).fails(5)
        mcall("s", "write", "id=waits", "--timeout", 1).fails(5, "mcall restart s")
    assert is_running(pid)
    mcall("s", "write", "id=last").ok()
    assert "waits" not in [execution["arguments"].get("id") for execution in server.executions]
