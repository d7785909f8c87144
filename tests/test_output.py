"""What a call prints in each format, and where."""

import base64
import contextlib
import json
import os
import re
import signal
import stat
import time
from pathlib import Path

import pytest

from support import fault, text_result, tool

PIXELS = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ENCODED = base64.b64encode(PIXELS).decode()
IMAGE = {"type": "image", "mimeType": "image/png", "data": ENCODED}

pytestmark = pytest.mark.usefixtures("mode")


@pytest.fixture
def returning(mcall):
    """Calls a tool that returns this result."""

    def call(result, *flags, output_schema=None):
        definition = tool("get") | ({"outputSchema": output_schema} if output_schema else {})
        mcall.scripted(tools=[definition], results={"get": result})
        return mcall("call", "s", "get", *flags)

    return call


def saved_files(mcall, text):
    return [Path(path) for path in re.findall(re.escape(str(mcall.cache)) + r"[\w/.-]*\w", text)]


def test_text_blocks_come_in_order_each_with_one_newline(returning):
    returning(text_result("one", "two\n", "three\n\n", "four")).prints("one\ntwo\nthree\n\nfour\n")


@pytest.mark.parametrize("flags", [(), ("-f", "markdown")])
def test_text_is_verbatim(returning, flags):
    text = 'a\rb\r\n[bold]c[/bold] :smile: \t {"v": 1.10,  "e":1E3} \x1b[31m \x00 é😀 ' + "word " * 400
    returning(text_result(text), *flags).prints(text + "\n")


def test_half_an_emoji_costs_only_itself(returning):
    result = r'{"content":[{"type":"text","text":"before \ud83d after \ud83d\ude00"}]}'
    returning(result).prints("before \ufffd after 😀\n")


def test_half_an_emoji_leaves_json_output_valid(returning):
    value = returning(r'{"content":[{"type":"text","text":"cut \ud83d"}]}', "-f", "json").ok().json
    assert value in ("cut \ufffd", "cut \ud83d")


def test_odd_annotations_do_not_cost_the_result(returning):
    block = {"type": "text", "text": "fine", "annotations": {"priority": 0.6, "audience": ["robot"]}, "new": 1}
    returning({"content": [block], "unknown": True}).prints("fine\n")


def test_an_empty_result_prints_nothing(returning):
    returning({"content": []}).prints("")


@pytest.mark.parametrize(
    ("block", "kind"),
    [
        (IMAGE, "image/png"),
        ({"type": "audio", "mimeType": "audio/wav", "data": ENCODED}, "audio/wav"),
        ({"type": "resource", "resource": {"uri": "a://b", "mimeType": "font/ttf", "blob": ENCODED}}, "font/ttf"),
    ],
    ids=["image", "audio", "blob"],
)
def test_a_binary_block_becomes_a_private_file(mcall, returning, block, kind):
    blocks = [{"type": "text", "text": "before"}, block, {"type": "text", "text": "after"}]
    before, line, after = returning({"content": blocks}).ok().stdout.splitlines()
    [path] = saved_files(mcall, line)
    assert (before, after) == ("before", "after")
    assert kind in line and str(len(PIXELS)) in line
    assert path.read_bytes() == PIXELS
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_links_embedded_text_and_unknown_blocks_are_shown(returning):
    blocks = [
        {"type": "resource_link", "uri": "file:///report.pdf", "name": "report"},
        {"type": "resource", "resource": {"uri": "a://b", "text": "embedded"}},
        {"type": "hologram", "depth": 3},
    ]
    link, embedded, unknown = returning({"content": blocks}).ok().stdout.splitlines()
    assert "file:///report.pdf" in link and embedded == "embedded" and "hologram" in unknown


@pytest.mark.parametrize(
    "data",
    [
        base64.encodebytes(PIXELS).decode(),
        base64.urlsafe_b64encode(PIXELS).decode(),
        f"data:image/png;base64,{ENCODED}",
    ],
    ids=["wrapped", "URL-safe", "data URL"],
)
def test_base64_as_servers_write_it(returning, data):
    returning({"content": [IMAGE | {"data": data}]}, "-o", "-").prints(PIXELS)


@pytest.mark.parametrize(
    "result",
    [
        '"the payload"',
        '["the payload"]',
        {"content": "the payload"},
        {"content": ["the payload"]},
        {"content": {"type": "text", "text": "the payload"}},
        {"content": [{"type": "text", "text": {"a": "the payload"}}]},
        {"toolResult": "the payload"},
    ],
    ids=str,
)
def test_a_result_of_the_wrong_shape_is_not_dropped(mcall, returning, result):
    assert "the payload" in returning(result).ok().stdout
    assert "the payload" in json.dumps(mcall("call", "s", "get", "-f", "json").ok().json)


def test_a_block_that_is_not_base64_does_not_cost_the_others(returning):
    result = returning({"content": [IMAGE | {"data": "!!! not base64"}, {"type": "text", "text": "kept"}]})
    assert result.code in (0, 7), result
    assert "kept" in result.stdout or "saved" in result.stderr, result


@pytest.mark.parametrize("beside", [{}, {"structuredContent": {"a": 1}}], ids=["alone", "structured"])
def test_json_output_names_saved_blocks(mcall, returning, beside):
    result = returning({"content": [IMAGE]} | beside, "-f", "json").ok()
    assert result.json is not None
    assert saved_files(mcall, result.stdout + result.stderr)[0].read_bytes() == PIXELS


def test_text_and_structured_content_are_both_reachable(mcall, returning):
    returning(text_result("in words", structuredContent={"a": 1})).prints("in words\n")
    assert mcall("call", "s", "get", "--json").ok().json == {"a": 1}
    assert mcall("call", "s", "get", env={"MCALL_FORMAT": "json"}).ok().json == {"a": 1}


def test_without_blocks_text_is_the_structured_content(returning):
    assert returning({"content": [], "structuredContent": {"a": [1]}}).ok().json == {"a": [1]}


@pytest.mark.parametrize(
    ("result", "value"),
    [
        (text_result('{"a": [1, 2]}'), {"a": [1, 2]}),
        (text_result("plain\n"), "plain\n"),
        (text_result('{"a": 1} and more'), '{"a": 1} and more'),
        (text_result("01234"), "01234"),
        (text_result("1", "two"), [1, "two"]),
        (text_result("x", structuredContent=[1, 2]), [1, 2]),
        (text_result("8", structuredContent={"result": 8}), 8),
        (text_result("hi", structuredContent={"result": "hi"}), "hi"),
        (text_result("12", structuredContent={"result": "12"}), "12"),
        (text_result('{"a":1}', structuredContent={"result": '{"a":1}'}), {"a": 1}),
        (text_result('{"result":8}', structuredContent={"result": 8}), {"result": 8}),
        (text_result("8", structuredContent={"result": 8, "unit": "m"}), {"result": 8, "unit": "m"}),
    ],
)
def test_the_json_value(returning, result, value):
    assert returning(result, "-f", "json").ok().json == value


def test_json_output_of_an_empty_result_is_still_one_value(returning):
    assert not returning({"content": []}, "-f", "json").ok().json


def test_a_schema_can_mark_the_result_as_wrapped(returning):
    schema = {"type": "object", "properties": {"result": {"type": "array"}}, "x-fastmcp-wrap-result": True}
    result = text_result("1", "2", structuredContent={"result": [1, 2]})
    assert returning(result, "-f", "json", output_schema=schema).ok().json == [1, 2]


def test_a_missing_structured_result_is_a_warning(returning):
    result = returning(text_result("still here"), output_schema={"type": "object"}).ok()
    assert result.stdout == "still here\n" and "structured" in result.stderr


@pytest.mark.parametrize("flags", [("-f", "json"), ("--jq", "."), ("--raw",), ("--stream",)])
def test_numbers_and_key_order_come_back_exactly(returning, flags):
    value = '{"z":123456789012345678901234567890,"a":9223372036854775809,"m":1.10}'
    printed = returning(f'{{"content":[],"structuredContent":{value}}}', *flags).ok().stdout
    assert value in "".join(printed.split())


def test_numbers_go_out_exactly(mcall, transport):
    server = mcall.scripted(transport=transport, tools=[tool("put", id="integer", stamp="string")])
    mcall("s", "put", "id=123456789012345678901234567890", "stamp=1700000000.120000").ok()
    mcall("s", "put", '{"stamp":"x","id":1.10}', "--no-validate").ok()
    first, second = [entry["raw"] for entry in server.received("tools/call")]
    assert '{"id":123456789012345678901234567890,"stamp":"1700000000.120000"}' in first
    assert '{"stamp":"x","id":1.10}' in second


@pytest.mark.parametrize(("is_error", "code"), [("false", 0), ("true", 2)])
def test_raw_is_the_result_byte_for_byte(returning, is_error, code):
    result = f'{{ "isError": {is_error},"content":[ {{"text":"\\u00e9\\/","type":"text"}} ],"x":1.10 }}'
    printed = returning(result, "--raw")
    assert (printed.code, printed.stdout.removesuffix("\n")) == (code, result)


def test_an_error_prints_every_block_on_stderr(returning):
    stderr = returning(text_result("first cause", "second cause", isError=True)).fails(2).stderr
    assert stderr.index("first cause") < stderr.index("second cause")


def test_an_error_in_json_is_one_object_on_stderr(returning):
    result = returning(text_result("no such row", isError=True), "-f", "json").fails(2, "no such row")
    assert set(json.loads(result.stderr)) == {"code", "message", "details", "suggestion"}


def test_o_writes_exactly_the_bytes(mcall, returning):
    returning(text_result("no newline\r"), "-o", "out.txt").prints("")
    assert (mcall.cwd / "out.txt").read_bytes() == b"no newline\r"


def test_o_writes_a_binary_block_as_it_is(returning):
    returning({"content": [IMAGE]}, "-o", "-").prints(PIXELS)


def test_o_leaves_the_file_alone_when_the_tool_fails(mcall, returning):
    path = mcall.write("out.txt", "precious")
    returning(text_result("no", isError=True), "-o", "out.txt").fails(2)
    assert path.read_text() == "precious"


def test_o_with_several_blocks_saves_the_result(mcall, returning):
    stderr = returning(text_result("first block", "second block"), "-o", "out.txt").fails(7).stderr
    assert "second block" in saved_files(mcall, stderr)[0].read_text()


def test_a_result_that_cannot_be_written_is_saved(mcall, returning):
    stderr = returning(text_result("the only copy"), "-o", "/dev/full").fails(7, "/dev/full").stderr
    assert "the only copy" in saved_files(mcall, stderr)[0].read_text()


def test_a_full_standard_output_is_exit_7(mcall):
    mcall.scripted()
    stderr = mcall.shell("mcall s echo message=kept >/dev/full").fails(7).stderr
    assert "kept" in saved_files(mcall, stderr)[0].read_text()


def test_jq_filters_the_json_value(returning):
    returning(text_result('{"rows":[{"n":1},{"n":2}]}'), "--jq", ".rows[].n").prints("1\n2\n")


def test_a_filter_that_does_not_parse_calls_nothing(mcall):
    server = mcall.scripted()
    mcall("s", "write", "id=1", "--jq", ".[").fails(1)
    assert server.executions == []


def test_a_filter_that_fails_saves_the_result(mcall, returning):
    stderr = returning(text_result("the only copy"), "--jq", ".a.b").fails(7).stderr
    assert "the only copy" in saved_files(mcall, stderr)[0].read_text()


def test_max_output_prints_the_head_and_saves_the_whole(mcall, returning):
    whole = "é" * 5000
    result = returning(text_result(whole), "--max-output", "101").ok()
    assert result.stdout.startswith("é" * 50) and result.stdout.count("é") <= 101
    assert saved_files(mcall, result.stdout + result.stderr)[0].read_text().rstrip("\n") == whole


def test_max_output_leaves_a_short_result_alone(returning):
    returning(text_result("short"), "--max-output", "100").prints("short\n")


def test_a_slow_reader_gets_every_byte(mcall):
    mcall.scripted()
    process = mcall.start("s", "big", "size=1000000")
    received = b""
    while chunk := process.stdout.read1(32768):
        received += chunk
        time.sleep(0.01)
    assert (process.wait(), received) == (0, b"x" * 1000000 + b"\n")


def test_a_reader_that_closes_early_gets_no_complaint(mcall):
    mcall.scripted()
    result = mcall.shell("mcall s big size=5000000 | head -c 3")
    assert (result.stdout, result.stderr) == ("xxx", "") and result.code in (0, 141), result


def test_stream_prints_progress_as_it_happens(mcall, transport, era):
    mcall.scripted(transport=transport, era=era)
    events = mcall("s", "sleep", "seconds=0.1", "steps=2", "--stream").ok().events
    assert [(event["type"], event.get("progress")) for event in events] == [
        ("progress", 1),
        ("progress", 2),
        ("result", None),
    ]
    assert "awake" in json.dumps(events[-1])
    endless = mcall.start("s", "sleep", "seconds=1000", "steps=10000", "--stream")
    assert json.loads(endless.stdout.readline())["type"] == "progress"


def test_stream_prints_logs(mcall, transport, era):
    mcall.scripted(transport=transport, era=era)
    log, result = mcall("s", "log", "message=halfway", "--stream").ok().events
    assert (log["type"], result["type"]) == ("log", "result") and "halfway" in json.dumps(log)


@pytest.mark.parametrize(("steps", "code"), [([("error", -32603, "broken")], 2), (["run", "exit"], 5)])
def test_stream_ends_with_an_error_event(mcall, steps, code):
    mcall.scripted(faults=[fault("tools/call", *steps)])
    result = mcall("s", "write", "id=1", "--stream")
    assert (result.code, [event["type"] for event in result.events]) == (code, ["error"])


def test_stream_keeps_a_result_with_newlines_on_one_line(mcall):
    pretty = json.dumps(text_result("x", structuredContent={"a": [1]}), indent=2)
    body = (
        'data: {"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":{\ndata: "a":1}}}\n\n'
    )
    steps = [("write", body), ("result", pretty.replace("\n", "\ndata: "))]
    mcall.scripted(transport="http", faults=[fault("tools/call", *steps)])
    assert [event["type"] for event in mcall("s", "write", "id=1", "--stream").ok().events] == ["log", "result"]


def test_progress_and_logs_stay_out_of_a_pipe(mcall, era):
    mcall.scripted(era=era)
    mcall("s", "sleep", "seconds=1.2", "steps=4").prints("awake\n")
    mcall("s", "log", "message=halfway").prints("logged\n")
    verbose = mcall("s", "log", "message=halfway", "--verbose").ok()
    assert verbose.stdout == "logged\n" and "halfway" in verbose.stderr


def test_a_terminal_shows_progress(mcall):
    mcall.scripted()
    terminal = mcall.terminal("s", "sleep", "seconds=2", "steps=8")
    assert terminal.expect("step ").expect("awake").finish() == 0


def test_an_interrupt_ends_a_write_that_no_one_reads(mcall):
    mcall.scripted()
    process = mcall.start("s", "big", "size=5000000")
    process.stdout.read1(1)
    process.send_signal(signal.SIGINT)
    assert process.wait(15) in (130, -signal.SIGINT)


def test_a_standard_output_that_does_not_block_gets_every_byte(mcall):
    """Node leaves the pipes of its children that way."""
    mcall.scripted()
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    process = mcall.start("s", "big", "size=1000000", stdout=writing)
    os.close(writing)
    with open(reading, "rb") as pipe:
        first = pipe.read(1)
        time.sleep(0.3)
        received = len(first + pipe.read())
    assert (process.finish().ok().stderr, received) == ("", 1000001)


def test_a_standard_input_that_does_not_block_is_read_to_its_end(mcall):
    server = mcall.scripted()
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    process = mcall.start("s", "echo", "message@-", stdin=reading)
    os.close(reading)
    with open(writing, "wb", buffering=0) as pipe, contextlib.suppress(BrokenPipeError):
        pipe.write(b"first ")
        time.sleep(0.5)
        pipe.write(b"second")
    process.finish().prints("first second\n")
    assert len(server.executions) == 1


@pytest.mark.parametrize("closed", ["<&-", "2>&-", "<&- 2>&-"])
def test_closed_standard_streams_do_no_harm(mcall, closed):
    mcall.scripted()
    mcall.shell(f"mcall s echo message=hi {closed}").prints("hi\n")
