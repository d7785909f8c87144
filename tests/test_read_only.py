"""Read-only mode holds through every face, however it is turned on."""

import json

import pytest


@pytest.fixture(params=["flag", "variable", "entry"])
def guarded(request, mcall):
    """The server, of whose tools only `echo` is marked, and a command that runs in read-only mode."""
    server = mcall.scripted(entry={"readOnly": request.param == "entry"})
    if request.param != "entry":
        # What an unrestricted command has cached or warmed must not leak.
        mcall("search", "commit a record").ok()
        mcall("s", "echo", "message=warm").ok()
    flags = ["--read-only"] if request.param == "flag" else []
    env = {"MCALL_READ_ONLY": "1"} if request.param == "variable" else {}

    def run(*words, **options):
        at = 2 if words[:1] == ("__complete",) else 0
        return mcall(*words[:at], *flags, *words[at:], env=env, **options)

    yield run
    assert {execution["tool"] for execution in server.executions} <= {"echo"}


def test_listings(guarded):
    for words in (["s"], ["tools"], ["grep", "*"], ["search", "commit a record or return the message"]):
        assert [tool["name"] for tool in guarded(*words, "--json").ok().json] == ["echo"]
    overview = guarded().ok().stdout
    assert "echo" in overview and "write" not in overview
    guarded("s", "write").fails(1, "read-only")
    guarded("schema", "s", "write").fails(1, "read-only")


def test_calls(guarded, mode):
    assert guarded("s", "echo", "message=hi").ok().stdout == "hi\n"
    guarded("s", "write", "id=1").fails(1, "read-only")
    guarded("call", "s", "write", "id=1", "--no-validate").fails(1, "read-only")


def test_batch(guarded):
    lines = '{"tool":"write","arguments":{"id":"1"}}\n{"tool":"echo","arguments":{"message":"hi"}}'
    refused, allowed = guarded("batch", "s", input=lines).events
    assert (refused["error"]["code"], allowed["result"]) == ("tool_not_allowed", "hi")
    guarded("batch", "s", "write", input='{"id":"1"}').fails(1, "read-only")


def test_serve(guarded):
    calls = [
        ("search", {"query": "commit a record or return the message"}),
        ("describe", {"server": "s"}),
        ("call", {"server": "s", "tool": "write", "arguments": {"id": "1"}}),
    ]
    lines = [
        json.dumps({"id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        for id, (name, arguments) in enumerate(calls)
    ]
    replies = sorted(guarded("serve", input="\n".join(lines)).ok().events, key=lambda reply: reply["id"])
    found, listed, called = (reply["result"]["content"][0]["text"] for reply in replies)
    assert "echo(" in found and "echo(" in listed and "write(" not in found + listed
    assert "tool_not_allowed" in called


def test_completion(guarded):
    guarded("s").ok()
    guarded("__complete", "words", "s", "").prints("echo\tReturn the message.\n")


def test_a_tool_that_loses_its_mark_is_refused_by_a_new_instance(mcall):
    marked = {"name": "t", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    server = mcall.scripted(tools=[marked])
    mcall("s").ok()
    server.set(tools=[marked | {"annotations": {"readOnlyHint": "true"}}])
    mcall("--read-only", "call", "s", "t", env={"MCP_NO_DAEMON": 1}).fails(1, "read-only")
    assert server.executions == []
