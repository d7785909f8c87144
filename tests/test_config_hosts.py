"""Every host's file, in its real place and its own dialect."""

import json
import shutil

import pytest

from support import fault, tool
from support.paths import REPOSITORY

STORAGE = "Code/User/globalStorage"
CLINE = f"{STORAGE}/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
CASES = REPOSITORY.parent / "shared/configs"


def usual(root="mcpServers", **more):
    def sample(command):
        servers = {"s": {"command": command[0], "args": command[1:], **more}}
        for key in reversed(root.split(".")):
            servers = {key: servers}
        return servers

    return sample


def codex(command):
    return f"model = \"m\"\n[mcp_servers.s]\ncommand = '{command[0]}'\nargs = {json.dumps(command[1:])}\n"


def goose(command):
    arguments = "".join(f"    - {word}\n" for word in command[1:])
    return (
        f"extensions:\n  own:\n    type: builtin\n  s:\n    type: stdio\n    cmd: {command[0]}\n    args:\n{arguments}"
    )


def opencode(command):
    return {"mcp": {"s": {"type": "local", "command": command}}}


def old_zed(command):
    entry = {"command": {"path": command[0], "args": command[1:], "env": None}}
    return {"context_servers": {"s": entry, "extension": {"settings": {}}}}


PLACES = {
    "~/.config/mcall/servers.json": usual(),
    "~/.mcpsh/mcp_config.json": usual(),
    "~/.mcp_servers.json": usual(),
    "~/.config/mcp/mcp_servers.json": usual(),
    "~/.config/mcp/servers.json": lambda command: [{"name": "s", "command": command[0], "args": command[1:]}],
    "~/.claude.json": usual(type="stdio"),
    "~/.config/Claude/claude_desktop_config.json": usual(),
    "~/Library/Application Support/Claude/claude_desktop_config.json": usual(),
    "%APPDATA%/Claude/claude_desktop_config.json": usual(),
    "%LOCALAPPDATA%/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json": usual(),
    "~/.cursor/mcp.json": usual(),
    "~/.config/Code/User/mcp.json": usual("servers"),
    "~/Library/Application Support/Code - Insiders/User/mcp.json": usual("servers"),
    "%APPDATA%/Code/User/settings.json": usual("mcp.servers"),
    "~/.codex/config.toml": codex,
    "%CODEX_HOME%/config.toml": codex,
    "~/.gemini/settings.json": usual(),
    "~/.codeium/windsurf/mcp_config.json": usual(),
    "~/.config/zed/settings.json": old_zed,
    "%APPDATA%/Zed/settings.json": usual("context_servers"),
    "~/.config/opencode/opencode.json": opencode,
    "~/.config/opencode/opencode.jsonc": lambda command: {"mcp": {"servers": opencode(command)["mcp"]}},
    "%OPENCODE_CONFIG%": opencode,
    f"~/.config/{CLINE}": usual(transportType="stdio"),
    "~/.cline/data/settings/cline_mcp_settings.json": usual(),
    f"~/.config/{STORAGE}/rooveterinaryinc.roo-cline/settings/mcp_settings.json": usual(),
    "~/.kiro/settings/mcp.json": usual(),
    "~/.aws/amazonq/mcp.json": usual(),
    "~/.copilot/mcp-config.json": usual(type="local", tools=["*"]),
    "%COPILOT_HOME%/mcp-config.json": usual(),
    "~/.config/goose/config.yaml": goose,
    "%APPDATA%/Block/goose/config/config.yaml": goose,
    "~/.mcporter/mcporter.jsonc": lambda command: {"mcpServers": {"s": {"command": command}}},
    "%MCPORTER_CONFIG%": usual(),
    ".mcall.json": usual(),
    ".mcp.json": usual(),
    "mcp.json": usual(),
    "mcp_servers.json": usual(),
    ".cursor/mcp.json": usual(),
    ".vscode/mcp.json": usual("servers"),
    ".vscode/settings.json": lambda command: {"mcp.servers": usual()(command)["mcpServers"]},
    ".codex/config.toml": codex,
    ".gemini/settings.json": usual(),
    ".zed/settings.json": old_zed,
    "opencode.json": opencode,
    ".opencode/opencode.jsonc": opencode,
    ".roo/mcp.json": usual(),
    ".kiro/settings/mcp.json": usual(),
    ".amazonq/mcp.json": usual(),
    ".github/mcp.json": lambda command: usual()(command)["mcpServers"],
    "config/mcporter.json": usual(),
}


def locate(mcall, place):
    """The path of a place. `%NAME%` sets that variable."""
    start, _, rest = place.replace("\\", "/").partition("/")
    if start.startswith("%"):
        mcall.env[start.strip("%")] = str(mcall.root / start.strip("%"))
        return mcall.root / start.strip("%") / rest
    return mcall.home / rest if start == "~" else mcall.cwd / place


def listed(mcall, *words, **options):
    return {entry["name"]: entry for entry in mcall(*words, "servers", **options).ok().json}


@pytest.mark.parametrize("place", PLACES)
def test_a_hosts_server_is_found_and_called(mcall, place):
    server = mcall.scripted(None)
    path = mcall.write(locate(mcall, place), PLACES[place](server.command))
    [entry] = mcall("servers").ok().json
    is_project = place[0] not in "~%"
    assert (entry["name"], entry["transport"], entry["source"]) == ("s", "stdio", str(path))
    assert (entry["enabled"], entry["trusted"]) == (True, not is_project)
    if is_project:
        mcall("trust", "--yes").ok()
    mcall("s", "echo", "message=found").prints("found\n")


@pytest.mark.parametrize("place", PLACES)
def test_a_named_file_is_read_by_its_root_key(mcall, place):
    suffix = {codex: "toml", goose: "yml"}.get(PLACES[place], "json")
    mcall.write(f"other.{suffix}", PLACES[place](["program", "argument"]))
    [entry] = mcall("-c", f"other.{suffix}", "servers").ok().json
    assert (entry["name"], entry["command"], entry["args"], entry["trusted"]) == ("s", "program", ["argument"], True)


@pytest.mark.skipif(not CASES.is_dir(), reason="no folder of further cases lies beside the checkout")
@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/expected.json")))
def test_a_further_case(mcall, case):
    expected = json.loads((CASES / case / "expected.json").read_text())
    content = (CASES / case / expected["file"]).read_bytes()
    mcall.write(locate(mcall, expected["place"]), content.replace(b'"/home/user/project', f'"{mcall.cwd}'.encode()))
    found = {name: {key: entry[key] for key in ("transport", "enabled")} for name, entry in listed(mcall).items()}
    assert found == expected["servers"]


@pytest.mark.parametrize(
    "place, entry, shown",
    [
        ("~/.config/mcall/servers.json", {"timeout": 90}, {"timeout": "1m 30s"}),
        (
            "~/.config/mcall/servers.json",
            {"timeout": "2m", "startupTimeout": 5},
            {"timeout": "2m", "startupTimeout": "5s"},
        ),
        ("~/.claude.json", {"timeout": 90}, {"timeout": "90ms"}),
        ("~/.gemini/settings.json", {"timeout": 2000}, {"timeout": "2s"}),
        ("~/.aws/amazonq/mcp.json", {"timeout": 2000}, {"timeout": "2s"}),
        (f"~/.config/{CLINE}", {"timeout": 2, "autoApprove": ["a"]}, {"timeout": "2s", "allowedTools": None}),
        ("~/.copilot/mcp-config.json", {"tools": []}, {"allowedTools": []}),
        ("~/.cursor/mcp.json", {"tools": ["a"]}, {"allowedTools": None}),
        ("~/.mcp_servers.json", {"allowedTools": []}, {"allowedTools": None}),
        ("~/.gemini/settings.json", {"url": "https://a.example/sse"}, {"transport": "sse"}),
        ("~/.gemini/settings.json", {"httpUrl": "https://a.example/sse"}, {"transport": "http"}),
        ("~/.cursor/mcp.json", {"url": "https://a.example/sse"}, {"transport": "http"}),
        ("~/.cursor/mcp.json", {"url": "https://a.example", "auth": {"CLIENT_ID": "i"}}, {"oauth": {"clientId": "i"}}),
    ],
)
def test_a_key_means_what_its_host_means(mcall, place, entry, shown):
    path = mcall.write(locate(mcall, place), usual(**entry)(["program"]))
    for found in (listed(mcall), listed(mcall, "-c", path)):
        assert {key: found["s"].get(key) for key in shown} == shown


def test_a_file_of_no_hosts_name_counts_seconds(mcall):
    mcall.write("other.json", {"mcp": {"s": {"command": ["program"], "timeout": 3}}})
    assert listed(mcall, "-c", "other.json")["s"]["timeout"] == "3s"


def test_a_hosts_timeout_limits_the_call(mcall):
    server = mcall.scripted(None, faults=[fault("tools/call", "hang")])
    mcall.write(mcall.home / ".claude.json", usual(timeout=300)(server.command))
    mcall("s", "echo", "message=x").fails(5)


def test_codex_names_variables(mcall):
    remote, local = mcall.scripted(None, transport="http"), mcall.scripted(None)
    text = f"""{codex(local.command)}env_vars = ["A_TOKEN", {{ name = "B_TOKEN" }}]
        [mcp_servers.remote]
        url = "{remote.url}"
        bearer_token_env_var = "A_TOKEN"
        http_headers = {{ X-Fixed = "1" }}
        env_http_headers = {{ X-B = "B_TOKEN", X-Unset = "UNSET" }}"""
    mcall.write(mcall.home / ".codex/config.toml", text)
    mcall.env |= {"A_TOKEN": "a", "B_TOKEN": "b", "C_TOKEN": "c"}
    environment = mcall("call", "s", "whoami").ok().json["env"]
    assert {name for name in environment if name.endswith("_TOKEN")} == {"A_TOKEN", "B_TOKEN"}
    mcall("remote", "echo", "message=x").ok()
    headers = remote.received("tools/call")[0]["headers"]
    assert [headers.get(name) for name in ("authorization", "x-fixed", "x-b", "x-unset")] == [
        "Bearer a",
        "1",
        "b",
        None,
    ]


def test_opencodes_tools_map_hides_tools(mcall):
    server = mcall.scripted(None, tools=[tool("read"), tool("write_one")])
    mcall.write(
        locate(mcall, "~/.config/opencode/opencode.json"), opencode(server.command) | {"tools": {"s_write*": False}}
    )
    assert [each["name"] for each in mcall("tools", "s", "--json").ok().json] == ["read"]


LAYERS = {
    "OpenCode": ("~/.config/opencode/opencode.json", opencode, "opencode.json"),
    "Codex": ("~/.codex/config.toml", codex, ".codex/config.toml"),
}


@pytest.mark.parametrize(
    "host, text",
    [
        ("OpenCode", {"mcp": {"s": {"enabled": False}}}),
        ("OpenCode", {"mcp": {"servers": {"s": {"type": "local", "disabled": True}}}}),
        ("OpenCode", {"mcp": {"s": {"enabled": "nope"}}}),
        ("Codex", "[mcp_servers.s]\nenabled = false\ntool_timeout_sec = 5"),
        ("Codex", "[mcp_servers.s]\nread_only = 'maybe'"),
    ],
)
def test_a_project_switches_off_a_server_of_the_users(mcall, mode, host, text):
    place, sample, project_file = LAYERS[host]
    server = mcall.scripted(None)
    mcall.write(locate(mcall, place), sample(server.command))
    (mcall.cwd / ".git/inner").mkdir(parents=True)
    mcall("s", "write", "id=before").ok()
    path = mcall.write(project_file, text)
    mcall("enable", "s").fails(1, path)
    for directory in (mcall.cwd, mcall.cwd / ".git/inner"):
        mcall("s", "write", "id=off", cwd=directory).fails(1, path)
    assert [(entry["name"], entry["enabled"]) for entry in mcall("servers", "--json").ok().json] == [("s", False)]
    mcall("s", "write", "id=elsewhere", cwd=mcall.root).ok()
    assert [execution["arguments"]["id"] for execution in server.executions] == ["before", "elsewhere"]


@pytest.mark.parametrize(
    "host, users, text, left",
    [
        ("OpenCode", None, {"tools": {"s_write*": False, "other_*": False}}, ["read"]),
        ("OpenCode", None, {"tools": {"s_*": False, "s_read": True}}, ["read"]),
        ("OpenCode", None, {"tools": {"s_read": True, "*": False}}, []),
        ("Codex", "", "disabled_tools = ['write_one']\ntool_timeout_sec = 5", ["read"]),
        ("Codex", "", "enabled_tools = ['read']", ["read"]),
        ("Codex", "", "read_only = true", []),
        ("Codex", "enabled_tools = ['*']", "enabled_tools = ['re*']", ["read"]),
        ("Codex", "enabled_tools = ['read']", "enabled_tools = ['*']", ["read"]),
        ("Codex", "disabled_tools = ['write_one']", "disabled_tools = ['other']", ["read"]),
    ],
)
def test_a_project_takes_tools_away_and_gives_none(mcall, host, users, text, left):
    place, sample, project_file = LAYERS[host]
    server = mcall.scripted(None, tools=[tool("read"), tool("write_one")])
    mcall.write(locate(mcall, place), sample(server.command) + users if users else sample(server.command))
    mcall("search", "write").ok()
    path = mcall.write(project_file, f"[mcp_servers.s]\n{text}" if host == "Codex" else text)
    assert [each["name"] for each in mcall("tools", "s", "--json").ok().json] == left
    assert "write_one" not in mcall("search", "write").stdout
    mcall("call", "s", "write_one").fails(1, "not allowed" if users else path)
    assert (listed(mcall)["s"]["limitedBy"], server.executions) == ([str(path)], [])
    mcall("doctor").ok()


def test_a_refusal_names_the_line_of_its_own_switch(mcall):
    mcall.write(mcall.home / ".codex/config.toml", codex(["program"]))
    path = mcall.write(".codex/config.toml", "[mcp_servers.s]\nenabled = false\n[mcp_servers.t]\nenabled = false")
    mcall("s").fails(1, f"{path}:1")


def test_a_project_switches_no_server_on(mcall):
    mcall.write(mcall.home / ".codex/config.toml", codex(["program"]) + "enabled = false")
    mcall.write(".codex/config.toml", "[mcp_servers.s]\nenabled = true")
    mcall("s").fails(1, "mcall enable s")


def test_a_project_limits_its_own_servers(mcall):
    (mcall.cwd / ".git").mkdir()
    mcall.write(".codex/config.toml", codex(["program"]) + "enabled = false")
    mcall.write("on/.codex/config.toml", codex(mcall.scripted(None).command))
    path = mcall.write("on/off/.codex/config.toml", "[mcp_servers.s]\nenabled = false")
    mcall("trust", "--yes", cwd=mcall.cwd / "on").ok()
    mcall("s", "echo", "message=hi", cwd=mcall.cwd / "on").prints("hi\n")
    mcall("s", "echo", "message=hi", cwd=mcall.cwd / "on/off").fails(1, path)


def test_a_limit_for_no_server_is_a_broken_entry(mcall):
    mcall.write(mcall.home / ".codex/config.toml", codex(mcall.scripted(None).command))
    path = mcall.write(".codex/config.toml", "[mcp_servers.ss]\ndisabled_tools = ['write']")
    result = mcall("doctor")
    assert result.code == 1 and f"{path}:1" in result.stdout


@pytest.mark.parametrize(
    "place, users, project_file, text",
    [
        (".codex/config.toml", codex(["program"]), ".codex/config.toml", "[mcp_servers.s]\nenabled = false"),
        (".gemini/settings.json", usual()(["program"]), ".gemini/settings.json", {"mcp": {"excluded": ["s"]}}),
    ],
    ids=["Codex", "Gemini CLI"],
)
def test_disabling_a_server_that_is_off_here_counts_everywhere(mcall, place, users, project_file, text):
    mcall.write(mcall.home / place, users)
    mcall.write(project_file, text)
    mcall("disable", "s").ok()
    mcall("s", cwd=mcall.root).fails(1, "mcall enable s")


def test_claude_code_reads_only_this_projects_section(mcall):
    def servers(origin, *names):
        return {"mcpServers": {name: {"command": origin} for name in names}}

    here = servers("section", "a") | {"disabledMcpServers": ["c"], "disabledMcpjsonServers": ["d"]}
    projects = {str(mcall.cwd): here, f"{mcall.cwd}-two": servers("other", "z"), str(mcall.root): servers("above", "y")}
    mcall.write(mcall.home / ".claude.json", servers("top", "a", "b", "c") | {"projects": projects})
    mcall.write(".mcp.json", servers("project", "a", "b", "d", "e"))
    mcall.write(".claude/settings.local.json", {"disabledMcpjsonServers": ["e"]})
    (mcall.cwd / ".git/inner").mkdir(parents=True)
    mcall("trust", "--yes").ok()
    for directory in (mcall.cwd, mcall.cwd / ".git/inner"):
        found = {name: (entry["command"], entry["enabled"]) for name, entry in listed(mcall, cwd=directory).items()}
        assert found == {
            "a": ("section", True),
            "b": ("project", True),
            "c": ("top", False),
            "d": ("project", False),
            "e": ("project", False),
        }


def test_geminis_lists_switch_servers_off(mcall):
    servers = {name: {"command": "program"} for name in ("on", "excluded", "unlisted", "Paused")}
    policy = {"allowed": ["on", "excluded", "Paused"], "excluded": ["excluded"]}
    mcall.write(mcall.home / ".gemini/settings.json", {"mcpServers": servers, "mcp": policy})
    mcall.write(mcall.home / ".gemini/mcp-server-enablement.json", {"paused": {"enabled": False}})
    assert {name for name, entry in listed(mcall).items() if entry["enabled"]} == {"on"}
    mcall("Paused").fails(1, "mcall enable Paused")


@pytest.mark.parametrize(
    "place", [".vscode/settings.json", ".zed/settings.json", ".gemini/settings.json", "opencode.json"]
)
def test_a_settings_file_is_no_bare_map(mcall, place):
    mcall.write(place, {"formatter": {"command": "format"}})
    assert listed(mcall) == {}


@pytest.mark.parametrize("style", ["quoted line", "path with a space"])
def test_a_command_without_args(mcall, style):
    server = mcall.scripted(None)
    program = mcall.write("My Tools/run", f"#!/bin/sh\nexec {server.command_line}\n")
    program.chmod(0o755)
    mcall.configure(s={"command": f"sh '{program}'" if style == "quoted line" else str(program)})
    mcall("s", "echo", "message=x").prints("x\n")


def test_the_example_file_needs_no_mcall_on_the_path(mcall):
    path = str(shutil.which("sh")).removesuffix("/sh")
    words = ("-c", REPOSITORY / "examples/servers.json", "example", "add", "a=1", "b=2", "-f", "json")
    assert mcall(*words, env={"PATH": path}).ok().json == 3
