"""The overview, a server's tools, `grep`, `schema`, `init` and `stats`."""

import json
import os
import subprocess

import pytest

from support import fault, real, tool

READ = tool("read_file", "Read a file. It must exist.", ["path"], path="string") | {
    "annotations": {"readOnlyHint": True}
}
WRITE = tool("writeFile", "Write a file.", ["path"], path="string", mode="integer")
BROKEN = {"command": "no-such-program-anywhere"}


@pytest.fixture
def files(mcall):
    return mcall.scripted("files", tools=[READ, WRITE], instructions="Use\nabsolute paths. " + "Really. " * 80 + "End.")


def names(result):
    return [each["name"] for each in result.ok().json]


def test_the_overview_has_a_line_per_server(mcall, files, mode):
    mcall.scripted("empty", tools=[])
    mcall.configure(off=BROKEN | {"disabled": True}, broken=BROKEN, unset={"command": "${NO_SUCH_VARIABLE}"})
    result = mcall().ok()
    lines = dict(line.split(": ", 1) for line in result.stdout.splitlines())
    assert (lines["files"], lines["empty"], lines["off"]) == ("read_file writeFile", "(no tools)", "(disabled)")
    assert "no-such-program-anywhere" in lines["broken"] and "NO_SUCH_VARIABLE" in lines["unset"]
    assert result.stderr == ""
    assert "  read_file - Read a file.\n" in mcall("-d").ok().stdout
    assert len(files.pids) == 1


def test_the_overview_in_json(mcall, files):
    mcall.configure(broken=BROKEN)
    fine, broken = mcall("-f", "json").ok().json
    assert fine == {"name": "files", "tools": ["read_file", "writeFile"]}
    assert broken["tools"] == [] and "no-such-program-anywhere" in broken["error"]["message"]


def test_an_overview_without_any_answer_fails_and_says_why(mcall):
    mcall.configure(broken=BROKEN)
    result = mcall()
    assert result.code == 3 and "no-such-program-anywhere" in result.stdout


def test_an_unapproved_project_is_named_and_not_started(mcall):
    server = mcall.scripted(None)
    mcall.write(".mcall.json", {"mcpServers": {"theirs": server.entry}})
    assert "mcall trust" in mcall().stdout
    for verb in ("tools", "resources", "prompts", "stats", "init"):
        mcall(verb).fails(1, "mcall trust")
    assert server.pids == []


def test_an_unreadable_file_is_named_and_hides_no_server(mcall, files):
    mcall.write(mcall.home / ".cursor/mcp.json", '{"mcpServers": {')
    result = mcall().ok()
    assert "read_file" in result.stdout and ".cursor/mcp.json" in result.stderr


def test_past_200_tools_the_overview_gives_counts(mcall, files):
    big = mcall.scripted("big", tools=[tool(f"tool_{number}") for number in range(198)])
    assert "tool_197" in mcall().ok().stdout
    big.set(tools=[tool(f"tool_{number}") for number in range(199)])
    overview = mcall("--refresh").ok().stdout
    assert "big: tool_0 tool_1 tool_2 … (199 tools)\n" in overview and "files: read_file writeFile\n" in overview
    assert "mcall search" in overview
    assert len(mcall("-f", "json").ok().json[1]["tools"]) == 199


def test_the_overview_of_five_real_servers_is_small_and_whole(mcall):
    subprocess.run(["git", "init", "--quiet"], cwd=mcall.cwd, env=mcall.env, check=True)
    mcall.configure(
        everything=real.everything(),
        filesystem=real.filesystem(mcall.cwd),
        memory=real.memory(mcall.cwd / "memory.json"),
        git=real.git(mcall.cwd),
        fastmcp=real.fastmcp(),
    )
    # One by one, so that a busy machine cannot make a server miss the overview's time limit.
    tools = [name for server in mcall.entries for name in names(mcall(server, "-f", "json"))]
    overview = mcall().ok()
    assert len(tools) > 45 and set(tools) <= set(overview.stdout.split())
    assert len(overview.stdout_bytes) < 1183


def test_a_server_shows_its_instructions_in_brief_and_a_line_per_tool(mcall, files, mode):
    instructions, *lines = mcall("files").ok().stdout.splitlines()
    assert instructions.startswith("Instructions: Use absolute paths.") and len(instructions) < 320
    assert lines == ["files/read_file(path) - Read a file.", "files/writeFile(path, mode?:integer) - Write a file."]
    whole = mcall("files", "-d").ok().stdout
    assert "End.\n" in whole and "files/read_file(path)\n  Read a file. It must exist.\n" in whole


def test_a_server_on_the_command_line_is_not_repeated_on_each_line(mcall):
    server = mcall.scripted(None, transport="http", tools=[READ])
    mcall(server.url).prints("read_file(path) - Read a file.\n")
    assert f"Example: mcall {server.url} read_file path=PATH\n" in mcall(server.url, "read_file").ok().stdout


def test_tools_in_json(mcall, files):
    brief = {"server": "files", "name": "read_file", "description": READ["description"]}
    assert mcall("tools", "-f", "json").ok().json[0] == brief
    assert mcall("tools", "--full").ok().json == [{"server": "files"} | each for each in (READ, WRITE)]
    assert mcall("files", "read_file", "--json").ok().json == brief | READ | {
        "example": "mcall files read_file path=PATH"
    }
    mcall("files", "--jq", ".[1].name").prints("writeFile\n")


def test_a_definition_keeps_its_numbers_and_unknown_members(mcall):
    definition = '{"name":"t","inputSchema":{"maximum":123456789012345678901234567890},"x-price":1.10,"server":"other"}'
    mcall.scripted(faults=[fault("tools/list", ("result", f'{{"tools":[{definition}]}}'))])
    mcall("schema", "s", "t").prints(definition + "\n")
    full = mcall("s", "--full").ok()
    assert '123456789012345678901234567890},"x-price":1.10' in full.stdout and full.json[0]["server"] == "s"


def test_a_tool_that_is_newer_than_the_cache_is_described(mcall, files, mode):
    mcall("files").ok()
    files.set(tools=[tool("fresh", "Just added.")])
    assert "Just added." in mcall("files", "fresh").ok().stdout


def test_the_cache_holds_the_whole_list_whatever_the_policy(mcall, files):
    assert names(mcall("--read-only", "files", "--json")) == ["read_file"]
    assert names(mcall("files", "--json")) == ["read_file", "writeFile"]
    assert len(files.received("tools/list")) == 1
    assert mcall("--read-only", "--json", "files", "writeFile").fails(1).error["code"] == "tool_not_allowed"
    assert "writeFile" not in mcall("--read-only", "files", "writeFil").fails(1).stderr


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"\xff" * len(data), lambda data: b""])
def test_a_damaged_cache_file_is_made_again(mcall, files, damage):
    listing = mcall("files").ok().stdout
    [path] = (mcall.cache / "tools").iterdir()
    before = path.stat()
    assert before.st_mode & 0o077 == 0
    path.write_bytes(damage(path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    mcall("files", env={"MCP_NO_DAEMON": 1}).prints(listing)
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize(
    ("glob", "found"),
    [("FILE", 2), ("read*", 1), ("*file", 2), ("write?ile", 1), ("file*", 0), ("files/w*", 1), ("exist", 0)],
)
def test_grep_matches_names(mcall, files, glob, found):
    result = mcall("grep", glob).ok()
    assert len(result.stdout.splitlines()) == found and ("mcall search" in result.stderr) == (found == 0)
    assert len(mcall("grep", glob, "--json").ok().json) == found


def test_a_tool_that_is_named_like_a_flag_stays_a_name(mcall):
    server = mcall.scripted(tools=[tool("--config=x", required=["a"], a="integer")])
    described = mcall.shell(mcall("--json", "s", "config=x").fails(1).error["suggestion"]).ok().stdout
    mcall.shell(described.rpartition("Example: ")[2]).ok()
    assert [each["arguments"] for each in server.executions] == [{"a": 1}]


def test_init_writes_every_tool_and_replaces_a_link(mcall, files):
    mcall.configure(broken=BROKEN)
    precious = mcall.write("precious.txt", "keep")
    (mcall.cwd / "mcp_tools.txt").symlink_to(precious)
    assert "broken" in mcall("init").ok().stderr
    manual = (mcall.cwd / "mcp_tools.txt").read_text()
    assert (
        "writeFile - Write a file.\n  path\n  mode?:integer\n  Example: mcall call files writeFile path=PATH\n"
        in manual
    )
    assert precious.read_text() == "keep"


def test_init_keeps_the_old_file_if_no_server_answers(mcall):
    mcall.configure(broken=BROKEN)
    manual = mcall.write("mcp_tools.txt", "old")
    mcall("init").fails(3)
    assert manual.read_text() == "old"


def test_stats_measure_what_is_loaded_and_what_is_listed(mcall):
    mcall.scripted(tools=[WRITE])
    native = round(len(json.dumps(WRITE, separators=(",", ":"))) / 4.5)
    listed = round(len(mcall("s").ok().stdout_bytes) / 4.5)
    figures = {"native": native, "mcall": listed}
    [server] = mcall("stats", "--full", "--json").ok().json
    assert server == {"server": "s", "tools": 1, **figures, "byTool": [{"name": "writeFile", **figures}]}
    table = mcall("stats").ok().stdout
    assert table.splitlines()[2].split() == ["total", "1", str(native), str(listed)] and "█" not in table
    terminal = mcall.terminal("stats", "--full")
    assert terminal.finish() == 0 and "█" in terminal.output and "writeFile" in terminal.output


def test_the_example_keeps_the_named_config_file(mcall):
    mcall.write("my servers.json", {"mcpServers": {"s": mcall.scripted(None).entry}})
    example = mcall("-c", "my servers.json", "s", "echo", "--json").ok().json["example"]
    assert mcall.shell(example).ok().stdout


def test_a_filter_on_a_description_says_that_nothing_ran(mcall):
    server = mcall.scripted("s")
    assert "mcall call s whoami" in mcall("s", "whoami", "--jq", ".env").ok().stderr
    mcall("info", "s", "whoami", "--jq", ".name").prints("whoami\n")
    assert server.executions == []


def test_an_empty_list_names_the_policy_that_emptied_it(mcall):
    mcall.scripted("s", {"allowedTools": ["nothing"]})
    assert "allowedTools" in mcall("s").ok().stderr


def test_the_overview_gives_the_last_words_of_a_server_that_did_not_start(mcall):
    mcall.scripted("s")
    mcall.configure(broken={"command": "sh", "args": ["-c", "echo no database >&2; exit 1"]})
    assert "it said: no database" in mcall().ok().stdout
