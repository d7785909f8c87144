"""The oddities of real servers, on each transport."""

import base64
import json

import pytest

from support import fault, text_result, tool, wait_until

pytestmark = pytest.mark.usefixtures("mode")


def echo(mcall):
    mcall("s", "echo", "message=hi").prints("hi\n")


@pytest.mark.parametrize(
    "noise",
    ["Server v1.0 is starting\n\n", "\ufeff", '{"level":"info","msg":"ready"}\n', "[INFO] ready\n42\n{broken\n"],
    ids=["banner", "byte order mark", "JSON log", "near JSON"],
)
def test_noise_on_stdout_is_skipped(mcall, noise):
    mcall.scripted(faults=[fault("start", ("write", noise)), fault("tools/call", "run", ("write", noise), "reply")])
    echo(mcall)


def test_a_line_may_end_in_crlf(mcall):
    server = mcall.scripted(None)
    mcall.configure(s={"command": "sh", "args": ["-c", f"{server.command_line} | sed -u 's/$/\\r/'"]})
    echo(mcall)


def test_a_megabyte_on_stderr_is_quiet_and_blocks_nothing(mcall):
    flood = ("stderr", "x" * 1000, 1000)
    mcall.scripted(faults=[fault("start", flood), fault("tools/call", flood, "run", "reply")])
    echo(mcall)


def test_arguments_with_newlines_stay_one_message(mcall):
    server = mcall.scripted()
    mcall("s", "echo", '{\r\n  "message": "a\\nb"\n}\n').prints("a\nb\n")
    assert len(server.executions) == 1


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_replies_match_by_id(mcall, transport):
    stray = json.dumps({"jsonrpc": "2.0", "id": 987654, "result": text_result("someone else's")})
    framed = stray + "\n" if transport == "stdio" else f"data: {stray}\n\n"
    steps = [("notify", "notifications/message", {"level": "info", "data": "x"}), ("write", framed), "run", "reply"]
    mcall.scripted(transport=transport, faults=[fault("tools/call", *steps)])
    echo(mcall)


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_requests_from_the_server_are_answered(mcall, transport):
    mcall.scripted(transport=transport, era="legacy")
    assert mcall("s", "ask", "method=ping").ok().json == [{}]
    assert mcall("s", "ask", "method=no/such").ok().json[0]["error"]["code"] == -32601


def test_a_batch_is_taken_apart(mcall, transport):
    mcall.scripted(
        transport=transport, era="legacy", version="2025-03-26", faults=[fault("tools/call", "run", "batch")]
    )
    echo(mcall)


def test_an_unknown_result_type_is_not_reported_as_done(mcall):
    mcall.scripted(era="modern", results={"echo": text_result("?", resultType="from-the-future")})
    result = mcall("s", "echo", "message=hi")
    assert result.code in (2, 5) and "from-the-future" in result.stderr, result


@pytest.mark.parametrize("answer", [("stream", "application/json"), ("status", 200), ("status", 204)])
def test_a_notification_may_be_answered_with_any_success(mcall, answer):
    mcall.scripted(transport="http", era="legacy", faults=[fault("notifications/initialized", answer)])
    echo(mcall)


@pytest.mark.parametrize(
    "steps",
    [
        [("write", "id: 1\ndata:\n\n: keep-alive\r\n\r\nevent: other\ndata: x\n\n")],
        [("stream", "text/event-stream; charset=utf-8")],
        [("stream", "Text/Event-Stream")],
        [("write", "\ufeff")],
    ],
    ids=["priming event", "charset", "letter case", "byte order mark"],
)
def test_event_streams_as_servers_write_them(mcall, era, steps):
    mcall.scripted(transport="http", era=era, faults=[fault("tools/call", *steps, "run", "reply")])
    echo(mcall)


def test_json_may_name_its_charset(mcall):
    mcall.scripted(transport="http", content_type="application/json; charset=UTF-8")
    echo(mcall)


def test_a_stream_that_stays_open_after_the_reply_holds_no_one(mcall, era):
    mcall.scripted(
        transport="http", era=era, streams=True, faults=[fault("tools/call", "run", "reply", ("stall", 1000))]
    )
    echo(mcall)


@pytest.mark.parametrize("step", [("status", 400), ("status", 404), ("status", 405), "hang"], ids=str)
def test_the_optional_get_stream_may_fail(mcall, step):
    server = mcall.scripted(transport="http", era="legacy", publishes=True, faults=[fault("GET", step)])
    echo(mcall)
    echo(mcall)
    assert len(server.executions) == 2


def test_an_old_stream_that_ends_early_is_resumed(mcall):
    server = mcall.scripted(transport="http", era="legacy", faults=[fault("tools/call", "run", ("postpone", 300))])
    echo(mcall)
    [call] = server.received("tools/call")
    [resumption] = [entry for entry in server.received() if "last-event-id" in entry["headers"]]
    assert resumption["time"] - call["time"] >= 0.3


def test_a_stream_that_cannot_be_resumed_is_exit_5(mcall, era):
    faults = [fault("tools/call", "run", ("postpone", 10)), fault("GET", ("status", 405))]
    server = mcall.scripted(transport="http", era=era, faults=faults)
    mcall("s", "write", "id=1").fails(5)
    assert len(server.executions) == 1


def test_an_old_session_is_named_on_each_request_and_deleted_at_the_end(mcall):
    server = mcall.scripted(transport="http", era="legacy")
    echo(mcall)
    mcall("daemon", "stop").ok()
    wait_until(lambda: server.received()[-1]["verb"] == "DELETE", 5)
    assert len({entry["headers"]["mcp-session-id"] for entry in server.received()[2:]}) == 1


def test_new_era_headers(mcall):
    definition = tool(
        "où", region={"type": "string", "x-mcp-header": "Region"}, n={"type": "integer", "x-mcp-header": "N"}
    )
    server = mcall.scripted(transport="http", era="modern", tools=[definition])
    mcall("s", "où", "region=eu", "n=-7").ok()
    mcall("s", "où", "region:=null", "--no-validate").ok()
    full, empty = [entry["headers"] for entry in server.received("tools/call")]
    assert full["mcp-name"] == f"=?base64?{base64.b64encode('où'.encode()).decode()}?="
    assert (full["mcp-param-region"], full["mcp-param-n"]) == ("eu", "-7")
    assert "application/json" in full["accept"] and "text/event-stream" in full["accept"]
    assert full["user-agent"].startswith("mcall/")
    assert not [name for name in empty if name.startswith("mcp-param")]


def test_a_tool_with_an_invalid_header_name_is_dropped_alone(mcall):
    tools = [tool("bad", a={"type": "string", "x-mcp-header": "A\r\nB"}), tool("good")]
    mcall.scripted(transport="http", era="modern", tools=tools)
    assert [each["name"] for each in mcall("tools", "s", "-f", "json").ok().json] == ["good"]


@pytest.mark.parametrize(
    "line", ['{"id":%d,"result":"ok"}', '{"id":%d,"error":"retrying"}', 'saved {"id":%d,"result":NaN}']
)
def test_a_logged_record_is_not_taken_for_the_reply(mcall, line):
    records = "".join(line % number + "\n" for number in range(10))
    mcall.scripted(faults=[fault("tools/call", ("write", records), "run", "reply")])
    echo(mcall)


@pytest.mark.parametrize(("transport", "streams"), [("stdio", False), ("http", False), ("http", True)])
def test_a_byte_that_is_not_utf8_costs_only_itself(mcall, transport, streams):
    result = '{"content":[{"type":"text","text":"caf\udce9 au lait"}]}'
    mcall.scripted(transport=transport, streams=streams, results={"count": result})
    mcall("call", "s", "count").prints("caf\ufffd au lait\n")


@pytest.mark.parametrize("streams", [False, True])
def test_unicode_line_separators_do_not_end_a_message(mcall, transport, streams):
    mcall.scripted(
        transport=transport, streams=streams, results={"count": '{"content":[{"type":"text","text":"a\u2028b\x85c"}]}'}
    )
    mcall("call", "s", "count").prints("a\u2028b\x85c\n")


def test_a_null_error_beside_the_result_is_no_error(mcall):
    mcall.scripted(results={"echo": json.dumps(text_result("hi")) + ',"error":null'})
    echo(mcall)


def test_a_reply_that_is_not_json_ends_the_call(mcall, transport):
    server = mcall.scripted(transport=transport, results={"count": '{"content":[],"structuredContent":{"a":NaN}}'})
    mcall("call", "s", "count").fails(5)
    assert len(server.executions) == 1


def test_a_second_reply_reaches_no_one(mcall):
    mcall.scripted(faults=[fault("tools/call", "run", "reply", "reply")])
    for number in range(3):
        mcall("s", "write", f"id={number}").prints(f"wrote {number}\n")


def test_a_reply_just_before_the_exit_arrives(mcall):
    mcall.scripted(faults=[fault("tools/call", "run", "reply", ("exit", 0))])
    assert mcall("s", "big", "size=3000000").ok().stdout_bytes.count(b"x") == 3000000
