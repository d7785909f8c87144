"""How files merge, how people save them, and what a fault in one costs."""

import json
import os
import time

import pytest

SECRET = "hunter2-do-not-show"
SAMPLES = {
    ".cursor/mcp.json": '// é\n{"mcpServers": {\n/* 注 */ "météo": {"command":"天気","args":["a//b","1.10",],},}}\n',
    ".codex/config.toml": '# é\n[mcp_servers."météo"]\ncommand = "天気" # 注\nargs = ["a//b", "1.10",]\n',
    ".config/goose/config.yaml": "# é\nextensions:\n  météo:\n    cmd: 天気 # 注\n    args:\n    - a//b\n    - 1.10\n",
}


def servers(**commands):
    return {"mcpServers": {name: {"command": command} for name, command in commands.items()}}


def commands(result):
    return {entry["name"]: entry.get("command") for entry in result.ok().json}


@pytest.mark.parametrize("place", SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(mcall, place, newline, encoding):
    mcall.write(mcall.home / place, SAMPLES[place].replace("\n", newline).encode(encoding))
    [entry] = mcall("servers").ok().json
    assert (entry["name"], entry["command"], entry["args"]) == ("météo", "天気", ["a//b", "1.10"])


@pytest.mark.parametrize("place", SAMPLES)
@pytest.mark.parametrize("content", ["", "\ufeff\r\n"])
def test_an_empty_file_is_no_fault(mcall, place, content):
    mcall.write(mcall.home / place, content)
    mcall("servers").prints("[]\n")


def test_keys_count_in_any_case(mcall):
    mcall.write(mcall.config_file, {"MCPServers": {"s": {"URL": "https://a.example", "readonly": True}}})
    mcall("add", "t", "--stdio", "c").ok()
    first, second = mcall("servers").ok().json
    assert (first["url"], first["readOnly"], second["name"]) == ("https://a.example", True, "t")


def test_the_first_of_a_name_wins(mcall):
    mcall.write(mcall.home / ".cursor/mcp.json", servers(a="cursor", b="cursor", c="cursor", d="cursor", e="cursor"))
    mcall.write(mcall.home / ".mcpsh/mcp_config.json", servers(a="mcpsh", b="mcpsh", c="mcpsh", d="mcpsh"))
    mcall.write(mcall.config_file, servers(a="own", b="own", c="own"))
    mcall.write(".mcall.json", servers(a="root", b="root"))
    inner = mcall.write("inner/.mcp.json", servers(a="inner")).parent
    (mcall.cwd / ".git").mkdir()
    mcall("trust", "--yes", cwd=inner).ok()
    winners = {"a": "inner", "b": "root", "c": "own", "d": "mcpsh", "e": "cursor"}
    assert commands(mcall("servers", cwd=inner)) == winners
    for name, command in winners.items():
        mcall(name, cwd=inner).fails(3, command)


@pytest.mark.parametrize("variable", ["MCALL_CONFIG", "MCPSH_CONFIG", "MCP_CONFIG_PATH", "MCP_CONFIG"])
def test_a_named_file_is_the_only_one(mcall, variable):
    mcall.configure(own={"command": "own"})
    mcall.write("flag.json", servers(flag="flag"))
    path = mcall.write(mcall.home / "variable.json", servers(variable="variable"))
    mcall.env[variable] = "~/variable.json"
    assert commands(mcall("servers")) == {"variable": "variable"}
    assert commands(mcall("servers", "-c", "flag.json")) == {"flag": "flag"}
    mcall("config-path").prints(f"{path}\n")
    mcall("own").fails(1, "own")


def test_a_named_file_must_be_readable(mcall, mode):
    mcall("-c", "missing.json", "example", "add", "a=1", "b=2").fails(1, "missing.json")
    os.mkfifo(mcall.cwd / "pipe")
    mcall("-c", "pipe", "servers").fails(1, "pipe", "regular file")


@pytest.mark.parametrize(
    "place, content, line",
    [
        (".mcpsh/mcp_config.json", f'{{"mcpServers": {{\n"a": {{"env": {{"K": "{SECRET}"', 2),
        (".mcpsh/mcp_config.json", f'{{ // a\n"mcpServers": {{\n"K": {SECRET}\n}}}}', 3),
        (".mcpsh/mcp_config.json", f'{{\n"mcpServers": "{SECRET}"}}', 2),
        (".codex/config.toml", f"[mcp_servers.a]\n\nkey = {SECRET}\n", 3),
        (".config/goose/config.yaml", f"extensions:\n  a: b\n  key: {SECRET}: x\n", 3),
    ],
)
def test_an_unreadable_file_is_named_and_hides_nothing(mcall, place, content, line):
    path = mcall.write(mcall.home / place, content)
    server = mcall.scripted(None)
    mcall.write(mcall.home / ".mcporter/mcporter.json", {"mcpServers": {"s": server.entry}})
    mcall("s", "echo", "message=x").prints("x\n")
    assert list(commands(mcall("servers"))) == ["s"]
    for words in (["servers"], ["a"], ["doctor"], []):
        result = mcall(*words)
        assert f"{path}:{line}" in result.stdout + result.stderr
        assert SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "entry, cause",
    [
        (None, "object"),
        ({}, "command"),
        ({"type": "http", "command": "c"}, "url"),
        ({"type": "pigeon", "url": "https://a.example"}, "pigeon"),
        ({"command": "c", "args": [{"key": SECRET}]}, "args"),
        ({"command": "c", "env": [SECRET]}, "env"),
        ({"command": "c", "timeout": -1}, "timeout"),
        ({"command": "c", "disabledTools": {"a": True}}, "disabledTools"),
        ({"command": "c", "disabled": "perhaps"}, "disabled"),
    ],
)
def test_a_broken_entry_is_named_and_hides_nothing(mcall, entry, cause):
    mcall.configure(broken=entry)
    mcall.scripted("s")
    broken, sound = mcall("servers").ok().json
    assert (broken["transport"], broken["enabled"], sound["transport"]) == (None, True, "stdio")
    assert cause in broken["error"]
    assert SECRET not in mcall("broken").fails(1, f"{mcall.config_file}:3", cause).stderr
    mcall("s", "echo", "message=x").prints("x\n")


@pytest.mark.parametrize(
    "place, content",
    [
        (".codex/config.toml", '[mcp_servers.ab]\ncommand = "b"\n[mcp_servers.b]\nargs = []\n'),
        (".config/goose/config.yaml", "extensions:\n  ab: {cmd: b}\n  b:\n    type: stdio\n"),
    ],
)
def test_a_broken_entrys_line_in_toml_and_yaml(mcall, place, content):
    mcall("b").fails(1)
    path = mcall.write(mcall.home / place, content)
    mcall("b").fails(1, f"{path}:3")


@pytest.mark.parametrize("content", [{"servers": {"s": {"command": "c"}}}, {"s": {"url": "u"}}, [{"command": "c"}]])
def test_another_layout_in_our_file_is_named(mcall, content):
    mcall.write(mcall.config_file, content)
    mcall("s").fails(1, mcall.config_file, "mcpServers")


def test_limits(mcall):
    with open(mcall.write("large.json", ""), "wb") as file:
        file.truncate((64 << 20) + 1)
    mcall("-c", "large.json", "servers").fails(1, "64 MiB")
    mcall.write("deep.json", '{"mcpServers": {"s": {"command": "c", "x": ' + "[" * 100_000 + "]" * 100_000 + "}}}")
    mcall("-c", "deep.json", "s").fails(1, "128")
    mcall.write("deep.yaml", "a: " + "[" * 100_000)
    mcall("-c", "deep.yaml", "s").fails(1, "deep.yaml")


def test_a_later_format_is_refused_and_left_alone(mcall):
    before = mcall.write(mcall.config_file, {"version": 2} | servers(s="c")).read_bytes()
    mcall("s").fails(1, "version 2")
    mcall("add", "t", "--stdio", "c").fails(1, "version 2")
    assert mcall.config_file.read_bytes() == before


@pytest.mark.parametrize("padding", [0, 100_000])
def test_a_change_that_keeps_size_and_time_counts_at_once(mcall, mode, padding):
    server = mcall.scripted(None)
    path = mcall.home / ".claude.json"
    for turn in range(4):
        entry = server.entry | {"env": {"TURN": str(turn)}}
        os.utime(mcall.write(path, {"history": "x" * padding, "mcpServers": {"s": entry}}), (1, 1))
        # Every other turn, the file is old enough for what was parsed to be kept.
        time.sleep(0.05 * (turn % 2))
        assert mcall("call", "s", "whoami").ok().json["env"]["TURN"] == str(turn)
    path.unlink()
    mcall("call", "s", "whoami").fails(1)


def test_the_parsed_copy_is_private_small_and_disposable(mcall):
    projects = {f"/projects/{index}": {"history": ["x" * 1000], "mcpServers": {}} for index in range(2000)}
    mcall.write(mcall.home / ".claude.json", servers(s="c") | {"projects": projects})
    time.sleep(0.05)
    assert commands(mcall("servers")) == {"s": "c"}
    [copy] = (mcall.cache / "config").iterdir()
    assert (copy.stat().st_mode & 0o777, copy.stat().st_size < 1000) == (0o600, True)
    copy.write_bytes(copy.read_bytes()[:-20])
    assert commands(mcall("servers")) == {"s": "c"}


def test_an_unknown_name_gets_near_ones(mcall):
    mcall.configure(github={"command": "c"})
    error = mcall("githbu", "-f", "json").fails(1).error
    assert (error["code"], error["details"]["near"], error["suggestion"]) == (
        "unknown_server",
        ["github"],
        "mcall github",
    )


def test_the_example_yields_to_an_entry(mcall):
    mcall.scripted("example")
    mcall("example", "echo", "message=mine").prints("mine\n")


def test_listings_mask_secrets(mcall):
    token = "ghp_" + "a1" * 18
    local = {
        "command": f"run --password {SECRET}",
        "args": ["--api-key", SECRET, f"--token={SECRET}", f"postgres://me:{SECRET}@db/x", token, "--port", "80"],
        "env": {"ANY": SECRET, "DEFAULTED": f"${{A:-{SECRET}}}", "REFERENCE": "${B}"},
    }
    remote = {
        "url": f"https://me:{SECRET}@a.example/{token}/mcp?api_key={SECRET}&tools=all",
        "headers": {"Authorization": f"Bearer {SECRET}", "X-Any": SECRET},
        "oauth": {"clientSecret": SECRET},
    }
    mcall.configure(local=local, remote=remote)
    for result in (mcall("servers"), mcall("doctor")):
        assert SECRET not in result.stdout + result.stderr and token not in result.stdout + result.stderr
    local, remote = json.loads(mcall("servers").stdout)
    assert (local["args"][-2:], local["env"]["REFERENCE"]) == (["--port", "80"], "${B}")
    assert remote["url"] == "https://me:***@a.example/***/mcp?api_key=***&tools=all"
