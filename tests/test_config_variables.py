"""What a server is given: variables, env files, inputs, secrets and tool filters."""

import pytest

from support import tool, wait_until


def whoami(mcall, *words, **options):
    return mcall(*words, "call", "s", "whoami", **options).ok().json


def in_file(mcall, place, root="mcpServers", top=None, **keys):
    """Sets up a scripted server `s` in a file under the home directory."""
    server = mcall.scripted(None)
    mcall.write(mcall.home / place, {root: {"s": server.entry | keys}} | (top or {}))
    return server


@pytest.mark.parametrize(
    "place, written, expected",
    [
        (".claude.json", "${A}|${env:A}|${EMPTY}|${EMPTY:-d}|${UNSET:-x://y}|${UNSET:-${A}}", "a|a||d|x://y|a"),
        (".claude.json", "$A $5 ^end$ ${1} ${A%x} {env:A} ${", "$A $5 ^end$ ${1} ${A%x} {env:A} ${"),
        (".claude.json", "${NESTED}", "${A}"),
        (".cursor/mcp.json", "${workspaceFolderBasename}${/}${userHome}", "work/HOME"),
        (".cursor/mcp.json", "for file in *; do echo ${file}", "for file in *; do echo ${file}"),
        (".gemini/settings.json", "$A/${A}/pa$word", "a/a/pa$word"),
        (".mcporter/mcporter.json", "$env:A/$A", "a/$A"),
        (".codeium/windsurf/mcp_config.json", "${file:~/key}", "from file"),
        (".config/opencode/opencode.json", "{env:A}/{file:../../key}", "a/from file"),
    ],
)
def test_each_hosts_references(mcall, place, written, expected):
    in_file(mcall, place, "mcp" if "opencode" in place else "mcpServers", env={"OUT": written})
    mcall.write(mcall.home / "key", "from file\r\n")
    mcall.env |= {"A": "a", "EMPTY": "", "NESTED": "${A}"}
    assert whoami(mcall)["env"]["OUT"] == expected.replace("HOME", str(mcall.home))


def test_an_unset_variable_fails_its_entry_alone(mcall, mode):
    needy = mcall.scripted("s", {"env": {"OUT": "<${UNSET}>"}})
    mcall.scripted("other")
    mcall("call", "s", "whoami").fails(1, "UNSET", mcall.config_file)
    mcall("other", "echo", "message=x").prints("x\n")
    assert needy.pids == []
    lenient = mcall("call", "s", "whoami", env={"MCP_STRICT_ENV": "false"}).ok()
    assert (lenient.json["env"]["OUT"], "UNSET" in lenient.stderr) == ("<>", True)


def test_a_value_in_a_command_line_stays_one_word(mcall):
    server = mcall.scripted(None)
    mcall.configure(s={"command": f"env OUT=${{A}} {server.command_line}"})
    assert whoami(mcall, env={"A": "two 'words"})["env"]["OUT"] == "two 'words"


def test_a_bridge_expands_the_entrys_own_variable(mcall):
    server = mcall.scripted(None)
    entry = {"command": "env", "args": ["OUT=${AUTH}", *server.command], "env": {"AUTH": "own"}}
    mcall.write(mcall.home / ".config/Claude/claude_desktop_config.json", {"mcpServers": {"s": entry}})
    environment = whoami(mcall, env={"AUTH": "caller's"})["env"]
    assert (environment["OUT"], environment["AUTH"]) == ("${AUTH}", "own")


def test_a_url_on_the_command_line_takes_headers_from_variables(mcall, mode):
    server = mcall.scripted("s", transport="http")
    mcall.env |= {"MCP_AUTH_TOKEN": "token", "MCP_HEADERS": "X-A: ${A}\r\n\r\nX-B: variable", "A": "a:1"}
    mcall(server.url, "echo", "message=x", "-H", "x-b: flag").ok()
    mcall("s", "echo", "message=x").ok()
    sent = [
        [call["headers"].get(name) for name in ("authorization", "x-a", "x-b")]
        for call in server.received("tools/call")
    ]
    assert sent == [["Bearer token", "a:1", "flag"], [None, None, None]]


def test_a_variable_cannot_add_a_header(mcall):
    server = mcall.scripted("s", {"headers": {"X-A": "${A}"}}, transport="http")
    assert "smuggled" not in mcall("s", env={"A": "1\r\nX-B: smuggled"}).fails(1, "X-A").stderr
    assert server.received() == []


@pytest.mark.parametrize("placeholder", ["your-api-key-here", "<YOUR_TOKEN>", "YOUR_API_KEY"])
def test_a_placeholder_yields_or_is_named(mcall, placeholder):
    mcall.scripted("s", {"env": {"API_KEY": placeholder, "PLAIN": "your-project", "REAL": "changeme"}})
    mcall("call", "s", "whoami").fails(1, "API_KEY", "placeholder")
    environment = whoami(mcall, env={"API_KEY": "real", "PLAIN": "no", "REAL": "no"})["env"]
    assert [environment[name] for name in ("API_KEY", "PLAIN", "REAL")] == ["real", "your-project", "changeme"]


def test_numbers_and_null_in_env(mcall):
    server = mcall.scripted("s", {"env": {"PORT": 5432, "RATE": "NUMBER", "ON": True, "GONE": None}})
    mcall.write(mcall.config_file, mcall.config_file.read_text().replace('"NUMBER"', "1.10"))
    environment = whoami(mcall, env={"GONE": "here"})["env"]
    assert [environment.get(name) for name in ("PORT", "RATE", "ON", "GONE")] == ["5432", "1.10", "true", None]
    assert len(server.pids) == 1


def test_an_env_file(mcall):
    mcall.scripted("s", {"envFile": "secrets.env", "env": {"BOTH": "entry"}})
    path = mcall.config_file.parent / "secrets.env"
    mcall("call", "s", "whoami").fails(1, path)
    lines = ["\ufeffexport A_TOKEN=pa$word#1 # note", "", "# note", 'B = "two\\nlines é"', "C='a\\n", "b'", "BOTH=file"]
    mcall.write(path, "\r\n".join(lines))
    environment = whoami(mcall)["env"]
    values = [environment[name] for name in ("A_TOKEN", "B", "C", "BOTH")]
    assert values == ["pa$word#1", "two\nlines é", "a\\n\nb", "entry"]
    mcall.write(path, 'A=1\nB="hunter2\n')
    assert "hunter2" not in mcall("call", "s", "whoami").fails(1, f"{path}:2").stderr


@pytest.fixture
def inputs(mcall):
    declared = [{"id": "api-key", "description": "The key", "password": True}, {"id": "region", "default": "north"}]
    return in_file(
        mcall,
        ".config/Code/User/mcp.json",
        "servers",
        {"inputs": declared},
        env={"OUT": "${input:api-key}/${input:region}"},
    )


def test_an_input_comes_from_a_variable_or_its_default(mcall, inputs):
    error = mcall("call", "s", "whoami", "-f", "json").fails(1).error
    assert error["code"] == "input_needed"
    assert (
        error["details"].items()
        >= {"variable": "MCALL_INPUT_API_KEY", "description": "The key", "password": True}.items()
    )
    environment = whoami(mcall, env={"MCALL_INPUT_API_KEY": "k"})["env"]
    assert (environment["OUT"], "MCALL_INPUT_API_KEY" in environment) == ("k/north", False)


def test_a_password_is_asked_for_only_once_it_is_hidden(mcall, inputs):
    terminal = mcall.terminal("call", "s", "whoami", paused=True)
    wait_until(lambda: not terminal.echoes)
    assert terminal.type("\x11").expect("The key").type("typed\n").finish() == 0
    assert "The key: \n" in terminal.output and "typed/north" in terminal.output
    assert terminal.echoes


def test_a_password_stays_hidden_after_ctrl_z(mcall, inputs):
    shell = mcall.terminal("--norc", "--noediting", program="bash").type("mcall call s whoami >out\n")
    shell.expect("The key").type("\x1a").expect("Stopped")
    wait_until(lambda: shell.echoes)
    shell.type("fg; exit\n")
    wait_until(lambda: not shell.echoes)
    assert shell.type("sesame\n").finish() == 0
    assert "sesame" not in shell.output and "sesame/north" in (mcall.cwd / "out").read_text()


def test_a_password_that_was_typed_ahead_is_not_lost(mcall, inputs):
    terminal = mcall.terminal("call", "s", "whoami").type("typed\n")
    assert terminal.finish() == 0
    assert "typed/north" in terminal.output


@pytest.mark.parametrize(
    "keys, code, said",
    [("half\x03", 130, "before anything was sent"), ("\x04", 1, "INPUT_API_KEY"), ("\n", 1, "INPUT_API_KEY")],
    ids=["Ctrl-C", "Ctrl-D", "empty"],
)
def test_no_password_starts_nothing_and_leaves_the_terminal_as_it_was(mcall, inputs, keys, code, said):
    terminal = mcall.terminal("call", "s", "whoami").expect("The key").type(keys)
    assert (terminal.finish(), terminal.echoes, inputs.pids) == (code, True, [])
    assert said in terminal.output


SECRETS = {"A_TOKEN", "B_SECRET", "C_KEY", "D_PASSWORD", "E_PAT", "lower_token"}


@pytest.mark.parametrize(
    "keys, given",
    [
        ({}, set()),
        ({"env": {"A_TOKEN": "${A_TOKEN}"}}, {"A_TOKEN"}),
        ({"inheritEnv": ["B_*", "C_KEY"]}, {"B_SECRET", "C_KEY"}),
        ({"inheritEnv": True}, SECRETS),
    ],
)
def test_a_server_gets_only_the_secrets_that_it_names(mcall, mode, keys, given):
    mcall.scripted("s", keys)
    others = {"AWS_PROFILE", "COMPAT"}
    variables = dict.fromkeys(SECRETS | others | {"MCP_HEADERS", "MCP_AUTH_TOKEN", "MCP_CLIENT_SECRET"}, "A: 1")
    assert whoami(mcall, env=variables)["env"].keys() & variables.keys() == given | others


def test_entries_that_cannot_name_secrets_get_all(mcall):
    mcall.write(mcall.home / ".config/mcp/servers.json", [{"name": "s"} | mcall.scripted(None).entry])
    assert whoami(mcall, env={"A_TOKEN": "a"})["env"]["A_TOKEN"] == "a"


@pytest.mark.parametrize(
    "cwd, expected", [(None, "work"), ("~", "home"), (".", "home/.config/mcall"), ("${TMPDIR}", "tmp")]
)
def test_where_a_server_starts(mcall, cwd, expected):
    mcall.scripted("s", {"cwd": cwd})
    assert whoami(mcall)["cwd"] == str(mcall.root / expected)


def test_tool_filters_hold_for_listing_and_calling(mcall, mode):
    tools = [tool(name) for name in ("read_file", "read_secret", "list_dir", "write", "odd[")]
    server = mcall.scripted(
        "s", {"allowedTools": ["read_**", "LIST_?IR", "odd["], "disabledTools": "*secret*"}, tools=tools
    )
    assert {each["name"] for each in mcall("tools", "s", "--json").ok().json} == {"read_file", "list_dir", "odd["}
    for name in ("read_secret", "write"):
        mcall("call", "s", name, "{}").fails(1)
    assert server.executions == []


@pytest.mark.parametrize("words", [[], ["s"], ["s", "echo"], ["search", "echo"], ["search", "echo", "--server", "s"]])
def test_a_warning_is_given_once_whether_or_not_the_list_is_cached(mcall, words):
    mcall.scripted("s", {"env": {"OUT": "${UNSET}"}})
    cold, cached = (mcall(*words, env={"MCP_STRICT_ENV": "false"}).ok().stderr for _ in range(2))
    assert cold == cached
    assert cold.count('server "s": the variable UNSET') == 1


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("disabledTool", "disabledTools"),
        ("allowTools", "allowedTools"),
        ("read-only", "readOnly"),
        ("disable", "disabled"),
    ],
)
def test_a_slip_in_a_limit_does_not_lift_it(mcall, key, meant):
    server = mcall.scripted("s", {key: True})
    mcall("s", "write", "id=1").fails(1, f'"{key}"', f'"{meant}"')
    assert server.pids == []


@pytest.mark.parametrize("limit", [{"read_only": True}, {"allowed_tools": ["echo"]}])
def test_a_limit_holds_in_snake_case(mcall, limit):
    mcall.scripted("s", limit | {"description": "an unknown key"})
    mcall("s", "write", "id=1").fails(1, "tool_not_allowed")
