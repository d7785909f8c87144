"""mcall batch: a line out for each line in."""

import json
import select
import signal
import subprocess
from pathlib import Path

import pytest

from support import fault, real, text_result, wait_until
from support.processes import PATIENCE

BIG = 123456789012345678901234567890


def call(tool, server="s", **arguments):
    return {"server": server, "tool": tool, "arguments": arguments}


def ndjson(*lines):
    return "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)


def summary(result):
    return [(line["id"], line["error"]["code"] if "error" in line else line["result"]) for line in result.events]


def coprocess(mcall, *words):
    return mcall.start("batch", *words, stdin=subprocess.PIPE, bufsize=0)


def tell(process, *lines):
    process.stdin.write(ndjson(*lines).encode())


def hear(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0], "no line came"
    return json.loads(process.stdout.readline())


def test_real_servers(mcall, mode):
    mcall.configure(python=real.fastmcp(), node=real.everything())
    lines = [call("add", "python", a=BIG, b=1), call("echo", "node", message="hi"), call("picture", "python")]
    total, echo, picture = mcall("batch", input=ndjson(*lines)).ok().events
    assert (total, echo) == ({"id": 1, "result": BIG + 1}, {"id": 2, "result": "Echo: hi"})
    assert Path(picture["result"]["path"]).read_bytes().startswith(b"\x89PNG")


def test_ids_stay_as_written(mcall):
    mcall.scripted()
    ids = [str(BIG), "1.10", '"a\\u00e9"', "null", '{"b":1,"a":[2]}']
    lines = [f'{{"id":{id},"server":"s","tool":"count"}}' for id in ids]
    expected = [f'{{"id":{id},"result":{count}}}' for count, id in enumerate(ids, 1)]
    mcall("batch", input=ndjson(*lines)).prints(ndjson(*expected))


@pytest.mark.parametrize("words", [["s", "echo"], ["s/echo"]])
def test_bare_arguments_with_a_bom_crlf_and_blank_lines(mcall, words):
    mcall.scripted()
    result = mcall("batch", *words, input='\ufeff{"message":"a"}\r\n\r\n \n\ufeff{"message":"b"}')
    result.prints('{"id":1,"result":"a"}\n{"id":4,"result":"b"}\n')


def test_a_server_alone_is_the_default(mcall):
    mcall.scripted()
    assert summary(mcall("batch", "s", input='{"tool":"count"}').ok()) == [(1, 1)]


@pytest.mark.parametrize("jobs", [1, 4])
def test_bad_lines_get_errors_and_the_rest_go_on(mcall, jobs):
    server, unconfigured = mcall.scripted(), mcall.scripted(None, transport="http")
    lines = [
        "{broken",
        "[]",
        {"id": "mine", "server": "s", "tool": "count", "args": {}},
        {"server": "s"},
        call("ecko"),
        call("echo"),
        call("count", unconfigured.url),
        call("fail", message="no"),
        call("echo", message="fine"),
    ]
    result = mcall("batch", "-j", jobs, input=ndjson(*lines).encode() + b"\xff\n")
    assert summary(result) == [
        (1, "invalid_json"),
        (2, "invalid_json"),
        ("mine", "invalid_line"),
        (4, "invalid_line"),
        (5, "unknown_tool"),
        (6, "missing_argument"),
        (7, "unknown_server"),
        (8, "tool_error"),
        (9, "fine"),
        (10, "not_text"),
    ]
    assert result.code == 2
    assert sorted(run["tool"] for run in server.executions) == ["echo", "fail"]
    assert unconfigured.received() == []


def test_a_wrong_command_line_is_one_error(mcall):
    server = mcall.scripted()
    mcall("batch", "s", "ecko", input="{}\n").fails(1, "echo")
    mcall("batch", "--stdio", server.command_line, "count", input="{}\n").fails(1, "configured")
    mcall("batch", "s", "count", "-j", 0, input="{}\n").fails(1, "-j")
    assert server.executions == []


def test_an_unknown_outcome_outranks_a_failure(mcall, mode):
    server = mcall.scripted(faults=[fault("tools/call", "run", "exit", times=1)])
    result = mcall("batch", "s", "write", input=ndjson({"id": "a"}, {}, {"id": "c"}))
    assert result.code == 5
    assert [line.get("error", {}).get("exit") for line in result.events] == [5, 1, None]
    assert [run["arguments"]["id"] for run in server.executions] == ["a", "c"]


def test_fail_fast_says_where_to_resume(mcall):
    server = mcall.scripted()
    lines = [call("count"), call("fail", message="no"), call("count")]
    result = mcall("batch", "--fail-fast", "-f", "json", input=ndjson(*lines))
    assert (result.code, summary(result)) == (2, [(1, 1), (2, "tool_error")])
    assert (result.error["details"]["nextLine"], len(server.executions)) == (3, 2)


def test_order_is_kept_and_a_slow_call_holds_back_only_so_much(mcall):
    server = mcall.scripted(unrecorded=["received"])
    lines = [call("sleep", seconds=600), *(call("echo", message=f"m{number}") for number in range(3000))]
    with mcall.write("calls", ndjson(*lines)).open() as calls:
        process = mcall.start("batch", "-j", 8, stdin=calls)
    wait_until(lambda: len(server.executions) > 1024)
    process.send_signal(signal.SIGINT)
    first, *rest = summary(process.finish())
    assert first == (1, "interrupted")
    assert 1024 <= len(rest) <= 1024 + 8
    assert [id for id, _ in rest] == list(range(2, len(rest) + 2))
    assert all(result in (f"m{id - 2}", "interrupted") for id, result in rest)


@pytest.mark.parametrize("jobs", [1, 3])
def test_after_ctrl_c_every_sent_call_has_its_line(mcall, mode, jobs):
    server = mcall.scripted()
    process = coprocess(mcall, "s", "write", "-j", jobs, "-f", "json")
    tell(process, {"id": "quick"}, *[{"id": "slow", "seconds": 600}] * 9)
    wait_until(lambda: len(server.executions) == 1 + jobs)
    process.send_signal(signal.SIGINT)
    result = process.finish()
    assert result.code == 130
    assert summary(result) == [(1, "wrote quick")] + [(id, "interrupted") for id in range(2, 2 + jobs)]
    assert result.error["details"]["nextLine"] == 2 + jobs
    assert len(server.executions) == 1 + jobs
    wait_until(lambda: len(server.cancellations) == jobs)


@pytest.mark.parametrize("jobs", [1, 4])
def test_as_a_coprocess(mcall, mode, jobs):
    mcall.scripted()
    process = coprocess(mcall, "-j", jobs)
    for number in (1, 2, 3):
        tell(process, call("count"))
        assert hear(process) == {"id": number, "result": number}
    tell(process, "nonsense")
    assert hear(process)["id"] == 4
    assert process.finish().code == 2


def test_a_late_line_starts_while_an_earlier_call_runs(mcall):
    server = mcall.scripted()
    process = coprocess(mcall, "-j", 4)
    for count in (1, 2, 3):
        tell(process, call("sleep", seconds=600))
        wait_until(lambda count=count: len(server.executions) == count)
    process.send_signal(signal.SIGINT)
    assert len(process.finish().events) == 3


def test_lines_that_cannot_be_written_are_saved_and_stop_the_batch(mcall):
    server = mcall.scripted()
    with open("/dev/full", "w") as full:
        result = mcall("batch", "s", "count", "-f", "json", input="{}\n" * 50, stdout=full)
    saved = Path(result.fails(7).error["details"]["path"]).read_text().splitlines()
    assert len(saved) == len(server.executions) == result.error["details"]["nextLine"] - 1 < 50


def test_a_closed_pipe_stops_the_batch(mcall):
    mcall.scripted()
    mcall.shell("mcall batch s count < <(yes '{}') | head -1").prints('{"id":1,"result":1}\n')


def test_a_repeated_warning_is_shown_once(mcall):
    promising = {"name": "t", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}
    mcall.scripted(tools=[promising])
    assert mcall("batch", "s", "t", input="{}\n" * 5).ok().stderr.count("output schema") == 1


def test_jq_raw_and_dry_run(mcall):
    server = mcall.scripted(results={"count": '{"content":[],"z":1.10}', "whoami": text_result('{"a":1}')})
    mcall("batch", "s", "echo", "--dry-run", input='{"message":"a"}').prints('{"id":1,"result":{"message":"a"}}\n')
    assert server.executions == []
    mcall("batch", "s", "count", "--raw", input="{}").prints('{"id":1,"result":{"content":[],"z":1.10}}\n')
    mcall("batch", "s", "whoami", "--jq", ".result.a", input="{}").prints("1\n")
    unfiltered = mcall("batch", "s", "whoami", "--jq", ".result + 1", input="{}")
    assert (unfiltered.code, unfiltered.json["error"]["details"]["line"]["result"]) == (7, {"a": 1})
    dropped = mcall("batch", "s", "fail", "--jq", ".result // empty", input='{"message":"disk full"}')
    dropped.fails(2, "disk full")


@pytest.mark.slow
def test_a_line_past_the_limit_is_refused_and_the_next_is_read(mcall):
    mcall.scripted()
    result = mcall.shell("(head -c 270000000 /dev/zero; echo; echo '{}') | mcall batch s count")
    assert summary(result) == [(1, "message_too_large"), (2, 1)]


def test_a_terminal_gets_a_bar(mcall):
    mcall.scripted()
    with mcall.write("calls", ndjson(*[call("sleep", seconds=0.2)] * 4)).open() as calls:
        terminal = mcall.terminal("batch", stdin=calls)
    terminal.expect("%").expect("done").expect('{"id":4,"result":"awake"}')
    assert terminal.finish() == 0
