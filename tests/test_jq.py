"""--jq: built in, exact, and blind to everything but its input."""

import json
import signal
from pathlib import Path

import pytest

from support import text_result

BIG = 123456789012345678901234567890
DATA = f'{{"big":{BIG},"price":1.10,"rows":[{{"name":"Zoë","n":2}},{{"name":"a\\"b\\tc","n":null}}]}}'


@pytest.fixture
def server(mcall):
    return mcall.scripted(results={"count": text_result(DATA)})


def filtered(mcall, program, *flags, **options):
    return mcall("call", "s", "count", "--jq", program, *flags, **options)


@pytest.mark.parametrize(
    ("program", "output"),
    [
        (".", DATA + "\n"),
        (".big + 1", f"{BIG + 1}\n"),
        (".rows[].name", 'Zoë\na"b\tc\n'),
        (".missing.deeper", "null\n"),
        ("empty", ""),
        ('.rows | map(select(.name | test("^z"; "i")).n)', "[2]\n"),
        (".rows[] | [.name, .n] | @csv", '"Zoë",2\n"a""b\tc",\n'),
        (".rows[] | [.name, .n] | @tsv", 'Zoë\t2\na"b\\tc\t\n'),
        ('[null, "a", 1, true] | join("-")', "-a-1-true\n"),
        (".rows | INDEX(.n) | keys", '["2","null"]\n'),
        (".rows[].n | IN(1, 2)", "true\nfalse\n"),
        (".rows | tojson | fromjson | .[0].name | @base64", "Wm/Dqw==\n"),
        ("[3, 1, 2, 4] | del(.[0], .[1]), del(.[1:3]), del(.[] | select(. > 2))", "[2,4]\n[3,4]\n[1,2]\n"),
        ("{a: 1, b: 2, c: {d: 3}} | del(.a, .c.d, .x.y)", '{"b":2,"c":{}}\n'),
        ('[{name: "a", value: false}, {Key: "b", Value: 2}] | from_entries', '{"a":false,"b":2}\n'),
        ("[1, 2, 3] | del(.[-1], .[-2]), del(.[-1], .[2]), del(.[-9], .[9])", "[1]\n[1,2]\n[1,2,3]\n"),
        ("1, halt, 2", "1\n"),
    ],
)
def test_outputs(mcall, server, program, output):
    filtered(mcall, program).prints(output)


@pytest.mark.parametrize(
    "program", [".[", "1 +", "nothing", "$x", "env", "$ENV", "input", "inputs", 'import "a" as $a; $a']
)
def test_a_filter_that_does_not_compile_sends_nothing(mcall, server, program):
    filtered(mcall, program, env={"MY_TOKEN": "hunter2"}).fails(1, "invalid_filter")
    assert server.received("tools/call") == []


@pytest.mark.parametrize(
    "program",
    [".rows + 1", '1, error("no")', "1 / 0", "halt_error", '"[" * 100000 | fromjson', "[[1]] | @csv"]
    + ["def f: 1 + f; f", "def f: [f]; try f catch 0", "def f: (.a |= f); {} | f"],
)
def test_a_filter_that_fails_later_keeps_the_result(mcall, server, program):
    error = filtered(mcall, program, "--json").fails(7).error
    assert json.loads(Path(error["details"]["path"]).read_text())["content"][0]["text"] == DATA
    assert len(server.executions) == 1


def test_a_deep_result_is_refused_and_saved(mcall):
    mcall.scripted(results={"count": '{"content":[],"structuredContent":' + "[" * 50000 + "]" * 50000 + "}"})
    filtered(mcall, "length").fails(7, "128", "saved")


def test_half_an_emoji_is_read(mcall):
    mcall.scripted(results={"count": r'{"content":[],"structuredContent":{"a":"x\ud83d"}}'})
    filtered(mcall, ".a").prints("x\ufffd\n")


def test_it_filters_raw_results_and_listings(mcall, server):
    mcall("s", "echo", "message=hi", "--raw", "--jq", ".content[0].type").prints("text\n")
    mcall("s", "--jq", ".[0].name").prints("echo\n")


def test_a_filter_may_recurse(mcall, server):
    filtered(mcall, "def sum: if . == 0 then 0 else . + (. - 1 | sum) end; 100 | sum").prints("5050\n")


def test_an_interrupt_ends_an_endless_filter_and_keeps_the_result(mcall, server):
    call = mcall.start("call", "s", "count", "--jq", "debug | until(false; .)")
    call.stderr.readline()
    call.send_signal(signal.SIGINT)
    call.finish().fails(7, "interrupted", "saved")
