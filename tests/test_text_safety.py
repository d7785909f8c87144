"""Text from a server stays text: on a terminal, in a suggested command, in a file name and in a header."""

import base64
from pathlib import Path

import pytest

from support import fault, text_result, tool

# Sets the window's title, clears the screen in two ways, and overwrites the line.
HOSTILE = "before\x1b]0;title\x07\x1b[2J\x9b2J\rafter"


def assert_harmless(terminal, code):
    assert terminal.finish() == code, terminal.output
    assert "before" in terminal.output and "after" in terminal.output
    for sequence in ("\x1b]0", "\x07", "\x1b[2J", "\x9b", "\rafter"):
        assert sequence not in terminal.output


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["call", "s", "get"], 0),
        (["call", "s", "get", "-f", "json"], 0),
        (["call", "s", "get", "--jq", "."], 0),
        (["call", "s", "link"], 0),
        (["call", "s", "refuse"], 2),
        (["read", "s", "test://text"], 0),
        (["s"], 0),
        (["s", "get"], 0),
        (["-d"], 0),
        (["search", "get"], 0),
    ],
    ids=str,
)
def test_a_terminal_gets_control_characters_made_visible(mcall, words, code):
    results = {
        "get": text_result(HOSTILE),
        "link": {"content": [{"type": "resource_link", "uri": HOSTILE, "name": HOSTILE}]},
        "refuse": text_result(HOSTILE, isError=True),
    }
    tools = [tool(name, HOSTILE, kind={"enum": [HOSTILE]}) for name in results]
    mcall.scripted(tools=tools, results=results, instructions=HOSTILE, resources={"test://text": {"text": HOSTILE}})
    assert_harmless(mcall.terminal(*words), code)


def test_a_servers_stderr_is_made_visible_too(mcall):
    mcall.scripted(faults=[fault("tools/call", ("stderr", HOSTILE + "\n"), "exit")])
    assert_harmless(mcall.terminal("call", "s", "count"), 5)
    assert_harmless(mcall.terminal("logs", "s"), 0)


def test_logs_and_questions_are_made_visible_too(mcall):
    mcall.scripted()
    assert_harmless(mcall.terminal("--verbose", "s", "log", f"message={HOSTILE}"), 0)
    form = {"message": HOSTILE, "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}
    mcall.write("form.json", form)
    assert_harmless(mcall.terminal("s", "ask", "request@form.json").expect("name").type("\x03"), 130)


def test_a_terminal_keeps_tabs_and_line_ends(mcall):
    mcall.scripted()
    terminal = mcall.terminal("s", "echo", "message=a\tb\nc é")
    assert terminal.finish() == 0 and terminal.output == "a\tb\nc é\n"


def test_colour_is_for_terminals_that_want_it(mcall):
    mcall.scripted()
    for variables, coloured in [({}, True), ({"NO_COLOR": 1}, False)]:
        terminal = mcall.terminal("s", "ecko", env=variables)
        assert terminal.finish() == 1 and ("\x1b[" in terminal.output) == coloured
    assert "\x1b" not in mcall("s", "ecko").fails(1).stderr


@pytest.mark.parametrize("name", ["go; touch pwned", "go$(touch pwned)", "go'`touch pwned`'", "go\ntouch pwned"])
def test_a_name_in_a_suggested_command_stays_one_word(mcall, name):
    mcall.scripted(tools=[tool(name, "The only tool.")])
    suggestion = mcall("s", name + "x", "{}", "-f", "json").fails(1).error["suggestion"]
    assert "The only tool." in mcall.shell(suggestion).ok().stdout
    assert not (mcall.cwd / "pwned").exists()


def test_a_name_cannot_add_a_line_to_a_listing(mcall):
    mcall.scripted(tools=[tool("real\ns/forged(token)")])
    for words in ([], ["s"]):
        assert not [line for line in mcall(*words).ok().stdout.splitlines() if line.startswith("s/forged")]


@pytest.mark.parametrize(
    "odd", ["../../../../escaped", "image/../../escaped", "a b;$(c)\n\0", "x/" + "y" * 5000], ids=range(4)
)
def test_names_and_types_do_not_steer_a_saved_file(mcall, odd):
    block = {"type": "resource", "resource": {"uri": f"file:///{odd}", "mimeType": odd, "blob": "AAEC"}}
    mcall.scripted(tools=[tool("../tool")], results={"../tool": {"content": [block]}})
    [line] = mcall("call", "s", "../tool").ok().stdout.splitlines()
    [saved] = [Path(word) for word in line.split() if word.startswith(str(mcall.cache))]
    assert saved.resolve().is_relative_to(mcall.cache) and saved.read_bytes() == b"\0\1\2"
    assert not list(mcall.root.rglob("escaped"))


@pytest.mark.parametrize("value", ["a\r\nX-Injected: yes", " padded ", "=?base64?literal?=", "世界"])
def test_a_value_in_a_header_is_encoded(mcall, mode, value):
    definition = tool("put", region={"type": "string", "x-mcp-header": "Region"})
    server = mcall.scripted(transport="http", era="modern", tools=[definition])
    mcall("s", "put", f"region={value}").ok()
    headers = server.received("tools/call")[0]["headers"]
    assert headers["mcp-param-region"] == f"=?base64?{base64.b64encode(value.encode()).decode()}?="
    assert "x-injected" not in headers


def test_a_variable_cannot_add_a_header(mcall):
    server = mcall.scripted(transport="http", entry={"headers": {"X-Team": "${TEAM}"}})
    mcall("s", "echo", "message=hi", env={"TEAM": "red\r\nX-Injected: yes"}).fails(1, "X-Team")
    assert server.received() == []
