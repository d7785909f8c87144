"""Each failure has its exit code, names its cause, and says what to run next."""

import json
import shlex

import pytest

from support import fault, tool

pytestmark = pytest.mark.usefixtures("mode")


def test_a_tool_error_is_exit_2(mcall, transport):
    server = mcall.scripted(transport=transport)
    mcall("s", "fail", "message=HTTP 503 Service Unavailable, ECONNREFUSED").fails(2, "503 Service Unavailable")
    assert len(server.executions) == 1


def test_a_protocol_error_is_exit_2(mcall, transport):
    server = mcall.scripted(
        transport=transport, faults=[fault("tools/call", ("error", -32603, "disk full", {"free": 0}))]
    )
    error = mcall("s", "write", "id=1", "-f", "json").fails(2, "disk full").error
    assert "-32603" in json.dumps(error) and "free" in json.dumps(error)
    assert len(server.received("tools/call")) == 1


def test_a_misspelt_tool_is_suggested_and_never_run(mcall):
    server = mcall.scripted(tools=[tool("delete_entities", names="array")])
    mcall("s", "select_entities", "names=a").fails(1, "select_entities", "delete_entities", "mcall ")
    mcall("call", "s", "Delete_Entities", "{}").fails(1, "delete_entities")
    assert server.received("tools/call") == []


def test_a_misspelt_server_is_suggested_and_never_started(mcall):
    server = mcall.scripted("github")
    mcall("githb", "echo", "message=hi").fails(1, "githb", "github")
    assert server.pids == []


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        (["mesage=hi"], "mesage"),
        (["--bogus", "1", "message=hi"], "bogus"),
        (["{}"], "message"),
        (['{"message":'], "JSON"),
    ],
)
def test_a_wrong_argument_calls_nothing(mcall, words, fact):
    server = mcall.scripted()
    mcall("s", "echo", *words).fails(1, fact)
    assert server.received("tools/call") == []


def test_a_refusal_shows_the_signature(mcall):
    mcall.scripted()
    mcall("s", "big", "size=large").fails(1, "large", "big(size:integer)")


def test_an_unknown_flag_of_mcall_calls_nothing(mcall):
    server = mcall.scripted()
    mcall("--bogus", "s", "echo", "message=hi").fails(1, "--bogus")
    assert server.executions == []


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        (["--message", "--x"], {"message": "--x"}),
        (["message=@alice"], {"message": "@alice"}),
        (["--tags", '["a"]'], {"tags": ["a"]}),
    ],
)
def test_values_that_other_clients_changed(mcall, words, arguments):
    server = mcall.scripted(tools=[tool("post", message="string", tags={"type": "array", "items": {"type": "string"}})])
    mcall.write("alice", "a file's text")
    mcall("s", "post", *words).ok()
    assert [execution["arguments"] for execution in server.executions] == [arguments]


def test_describing_never_runs_the_tool(mcall):
    server = mcall.scripted()
    for flags in ([], ["-f", "json"], ["--timeout", "5"], ["--raw"], ["-h"]):
        assert "count" in mcall("s", "count", *flags).ok().stdout
    assert server.executions == []


def test_a_tool_without_parameters_ignores_an_idle_standard_input(mcall):
    mcall.scripted()
    process = mcall.start("call", "s", "count", stdin=-1)
    assert process.wait(30) == 0
    assert process.stdout.read() == b"1\n"


def test_a_missing_program_is_exit_3(mcall):
    mcall.configure(s={"command": "no-such-program-anywhere"})
    mcall("s", "echo", "message=hi").fails(3, "no-such-program-anywhere")


def test_a_missing_directory_is_named(mcall):
    mcall.scripted(entry={"cwd": str(mcall.cwd / "absent")})
    result = mcall("s", "echo", "message=hi")
    assert result.code in (1, 3) and "absent" in result.stderr, result


def test_a_server_that_exits_at_start_shows_its_status_and_last_words(mcall):
    mcall.scripted(
        faults=[fault("start", ("stderr", "noise\n", 5000), ("stderr", "DATABASE_URL is not set\n"), ("exit", 42))]
    )
    result = mcall("s", "echo", "message=hi").fails(3, "42", "DATABASE_URL is not set")
    assert len(result.stderr) < 5000


def test_a_failed_start_names_the_secrets_that_were_withheld(mcall):
    mcall.scripted(faults=[fault("start", "exit")])
    result = mcall("s", "echo", "message=hi", env={"SERVICE_TOKEN": "hunter2"}).fails(3, "SERVICE_TOKEN")
    assert "hunter2" not in result.stderr


def test_a_refused_connection_is_exit_3(mcall):
    mcall.scripted(transport="http").stop()
    mcall("s", "echo", "message=hi", env={"MCP_RETRY_DELAY": 1}).fails(3, "refused")


def test_a_needed_login_is_exit_4(mcall):
    mcall.scripted(transport="http", faults=[fault("POST", ("status", 401, {"WWW-Authenticate": "Bearer"}))])
    mcall("s", "echo", "message=hi").fails(4, "mcall auth s")


def test_a_403_shows_its_status_and_reason(mcall):
    refusal = ("status", 403, {}, '{"error":"forbidden","message":"your address is not on the list"}')
    server = mcall.scripted(transport="http", faults=[fault("tools/call", refusal)])
    mcall("s", "write", "id=1").fails(4, "403", "your address is not on the list")
    assert len(server.received("tools/call")) == 1


def test_a_suggestion_in_json_is_a_command_that_works(mcall):
    mcall.scripted("my server")
    error = mcall("my server", "ecko", "message=hi", "-f", "json").fails(1).error
    assert shlex.split(error["suggestion"])[0] == "mcall"
    assert "echo" in mcall.shell(error["suggestion"]).ok().stdout


def test_a_listing_names_failed_servers_and_fails_only_if_all_did(mcall):
    mcall.configure(broken={"command": "no-such-program-anywhere"})
    assert mcall("tools").code == 3
    mcall.scripted("fine")
    result = mcall("tools", "-f", "json").ok()
    assert {each["server"] for each in result.json} == {"fine"} and "broken" in result.stderr


def test_a_denied_tool_cannot_be_listed_or_called(mcall):
    server = mcall.scripted(entry={"allowedTools": ["echo", "wr*"], "disabledTools": ["write"]})
    assert [each["name"] for each in mcall("tools", "s", "-f", "json").ok().json] == ["echo"]
    for name in ("write", "count"):
        mcall("call", "s", name, '{"id":"1"}', "--no-validate").fails(1, name)
    assert server.executions == []


def test_read_only_runs_only_tools_that_are_marked_so(mcall):
    server = mcall.scripted()
    mcall("--read-only", "s", "write", "id=1").fails(1, "write")
    assert server.executions == []
    mcall("--read-only", "s", "echo", "message=hi").prints("hi\n")
