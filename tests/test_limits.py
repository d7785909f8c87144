"""Input past a stated limit gets a clear refusal, within a cap on memory."""

import json
import resource

import pytest

from support import fault, tool

MEBIBYTE = 1 << 20


@pytest.fixture(autouse=True)
def capped(mcall, mode):
    """Every process, the daemon too, may allocate 1 GiB."""
    mcall.options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_DATA, (1024 * MEBIBYTE,) * 2)


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("framing", ["stdio", "event stream", "JSON body"])
def test_an_endless_message_is_refused(mcall, framing):
    opening = {"event stream": ("write", "data: "), "JSON body": ("stream", "application/json")}.get(
        framing, ("write", "{")
    )
    endless = fault("tools/call", "run", opening, ("write", "x" * 65536, 1 << 30), times=1)
    server = mcall.scripted(transport="stdio" if framing == "stdio" else "http", faults=[endless])
    mcall("s", "write", "id=1", timeout=120).fails(5, "256")
    assert len(server.executions) == 1
    assert mcall("s", "echo", "message=hi").ok().stdout == "hi\n"


def test_a_large_message_below_the_limit_arrives(mcall, transport):
    mcall.scripted(transport=transport)
    assert mcall("s", "big", "size=30000000", timeout=120).ok().stdout_bytes.count(b"x") == 30000000


def test_an_endless_argument_is_refused(mcall):
    server = mcall.scripted()
    mcall("s", "write", "id=1", "padding@/dev/zero", timeout=120).fails(1, "256")
    mcall.shell("mcall s write - </dev/zero", timeout=120).fails(1, "256")
    assert server.executions == []


def test_arguments_nested_too_deep_are_refused(mcall):
    server = mcall.scripted(tools=[tool("put")])
    mcall("s", "put", "-", input=f'{{"a":{nested(100000)}}}').fails(1, "128")
    assert server.received("tools/call") == []
    mcall("s", "put", f'{{"a":{nested(100)}}}').ok()


@pytest.mark.parametrize("flags", [(), ("-f", "json"), ("--jq", ".")], ids=str)
def test_a_result_nested_too_deep_crashes_nothing(mcall, flags):
    mcall.scripted(results={"count": f'{{"content":[],"structuredContent":{nested(100000)}}}'})
    result = mcall("call", "s", "count", *flags)
    assert "".join(result.stdout.split()) == nested(100000) or (result.code in (5, 7) and "128" in result.stderr), (
        result
    )
    mcall("s", "echo", "message=hi").ok()


def test_a_schema_nested_too_deep_hides_no_other_tool(mcall):
    schema = '{"type":"object","properties":{"a":' * 20000 + "{}" + "}}" * 20000
    listing = f'{{"tools":[{{"name":"deep","inputSchema":{schema}}},{{"name":"good","inputSchema":{{}}}}]}}'
    mcall.scripted(faults=[fault("tools/list", ("result", listing))])
    assert "good" in mcall("s").ok().stdout
    assert mcall("s", "deep").code in (0, 1)


def test_endless_pages_are_refused(mcall):
    mcall.scripted(endless_pages=True, unrecorded=["received"])
    result = mcall("s", timeout=120)
    assert result.code in (2, 3) and "10000" in result.stderr.replace(",", ""), result


def test_too_many_tools_are_refused(mcall):
    mcall.scripted(tools=mcall.write("tools.json", [{"name": f"t{number}"} for number in range(100001)]))
    result = mcall("s", timeout=120)
    assert result.code in (2, 3) and "100000" in result.stderr.replace(",", ""), result


def test_a_config_file_that_is_too_large_is_refused(mcall):
    with mcall.write("huge.json", "{").open("ab") as file:
        file.truncate(65 * MEBIBYTE)
    mcall("-c", "huge.json", "s").fails(1, "huge.json", "64")


def test_endless_input_rounds_are_refused(mcall):
    server = mcall.scripted(era="modern", entry={"roots": True})
    result = mcall("s", "ask", "method=roots/list", "rounds=1000")
    assert result.code in (2, 5) and "10" in result.stderr, result
    assert len(server.received("tools/call")) <= 11


def test_an_endless_line_on_stderr_costs_no_memory(mcall):
    mcall.scripted(faults=[fault("tools/call", ("stderr", "x" * 65536, 20000), "run", "reply")])
    mcall("s", "echo", "message=hi", timeout=120).prints("hi\n")


def test_a_wrapped_list_is_compared_with_its_text_in_little_memory(mcall):
    rows = json.dumps([{"a": 1}] * 1_500_000)
    result = f'{{"content":[{{"type":"text","text":{json.dumps(rows)}}}],"structuredContent":{{"result":{rows}}}}}'
    mcall.scripted(results={"count": result})
    mcall("call", "s", "count", "--json", timeout=120).prints(rows + "\n")


def test_a_description_that_many_parameters_share_is_given_once(mcall):
    properties = {f"p{number}": {"$ref": "#/$defs/long"} for number in range(50)}
    schema = {"properties": properties, "$defs": {"long": {"type": "string", "description": "lengthy " * 100}}}
    mcall.scripted(tools=[{"name": "wide", "inputSchema": schema}])
    described = mcall("s", "wide").ok().stdout
    assert (described.count("lengthy"), described.count("as for p0")) == (100, 49)
