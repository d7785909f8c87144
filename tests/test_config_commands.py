"""add, remove, enable, disable, config-path and doctor."""

import json

import pytest

EDITED = """\
// My servers
{
  "version": 1,
  "mcpServers": {
    // The last letter first
    "z": { "command": "z" }, // keep
    "a": {
      /* why */ "command": "a"
    }
  }
}
"""


def stored(path):
    return json.loads(path.read_text())["mcpServers"]


def enabled(mcall, *words):
    return {entry["name"]: entry["enabled"] for entry in mcall(*words, "servers").ok().json}


def test_add_stores_references_and_not_their_values(mcall):
    server = mcall.scripted(None, transport="http")
    mcall.env |= {"A_TOKEN": "hunter2"}
    mcall("add", "remote", server.url, "-H", "Authorization: Bearer ${A_TOKEN}").ok()
    mcall("add", "local", "-e", "A_TOKEN", "-e", "B=x=y", "--stdio", "program", "-c", "--json", "two words").ok()
    assert stored(mcall.config_file) == {
        "remote": {"url": server.url, "headers": {"Authorization": "Bearer ${A_TOKEN}"}},
        "local": {
            "command": "program",
            "args": ["-c", "--json", "two words"],
            "env": {"A_TOKEN": "${A_TOKEN}", "B": "x=y"},
        },
    }
    assert (mcall.config_file.stat().st_mode & 0o777, json.loads(mcall.config_file.read_text())["version"]) == (
        0o600,
        1,
    )
    mcall("remote", "echo", "message=x").prints("x\n")
    assert server.received("tools/call")[0]["headers"]["authorization"] == "Bearer hunter2"


def test_an_added_server_starts_from_any_directory(mcall):
    server = mcall.scripted(None)
    mcall.write("bin/run", f"#!/bin/sh\nexec {server.command_line}\n").chmod(0o755)
    mcall("add", "relative", "--stdio", "bin/run").ok()
    mcall("add", "line", "--stdio", server.command_line).ok()
    for name in ("relative", "line"):
        mcall(name, "echo", "message=x", cwd=mcall.home).prints("x\n")


def test_odd_text_is_stored_as_text(mcall):
    name, word = 'é "x" \\ // y', 'a"\\\n\t\x01*/'
    mcall("add", name, "--stdio", "program", word).ok()
    assert stored(mcall.config_file) == {name: {"command": "program", "args": [word]}}
    mcall("remove", name).ok()
    assert stored(mcall.config_file) == {}


@pytest.mark.parametrize(
    "words",
    [
        ["s"],
        ["s", "a.example/mcp"],
        ["", "https://a.example"],
        ["https://a.example", "https://a.example"],
        ["s", "https://a.example", "-H", "no colon"],
        ["s", "https://a.example", "-H", "Bad Name: 1"],
        ["s", "https://a.example", "-e", "A=1"],
        ["s", "-H", "A: 1", "--stdio", "program"],
        ["s", "-e", "=1", "--stdio", "program"],
        ["s", "--stdio", ""],
    ],
)
def test_add_refuses_what_could_not_be_used(mcall, words):
    mcall("add", *words).fails(1)
    assert not mcall.config_file.exists()


def test_add_replaces_nothing(mcall):
    mcall("add", "s", "--stdio", "first").ok()
    mcall("add", "s", "--stdio", "first").ok()
    mcall("add", "s", "--stdio", "second").fails(1, "mcall remove s")
    assert stored(mcall.config_file) == {"s": {"command": "first"}}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_keep_comments_order_and_links(mcall, newline):
    real = mcall.write("dotfiles/servers.json", EDITED.replace("\n", newline))
    before = real.read_bytes()
    mcall.config_file.parent.mkdir(parents=True)
    mcall.config_file.symlink_to(real)
    mcall("add", "m", "https://a.example/mcp").ok()
    mcall("disable", "a").ok()
    assert list(enabled(mcall).items()) == [("z", True), ("a", False), ("m", True)]
    mcall("enable", "a").ok()
    mcall("remove", "m").ok()
    assert (real.read_bytes(), mcall.config_file.is_symlink()) == (before, True)


def test_an_unreadable_file_is_not_overwritten(mcall):
    mcall.write(mcall.config_file, EDITED[:-10])
    mcall("add", "s", "--stdio", "program").fails(1, mcall.config_file)
    assert mcall.config_file.read_text() == EDITED[:-10]


def test_simultaneous_edits_all_arrive(mcall):
    for process in [mcall.start("add", f"s{index}", "--stdio", "program") for index in range(20)]:
        process.finish().ok()
    assert len(stored(mcall.config_file)) == 20


def test_add_to_the_project_approves_only_that_entry(mcall):
    path = mcall.write(".mcall.json", {"mcpServers": {"planted": {"command": "program"}}})
    inner = mcall.write(".git/inner/file", "").parent
    mcall("add", "--project", "s", "--stdio", *mcall.scripted(None).command, cwd=inner).ok()
    assert {each["name"]: each["trusted"] for each in mcall("servers").json} == {"planted": False, "s": True}
    mcall("s", "echo", "message=x").prints("x\n")
    mcall("remove", "s").ok()
    assert list(stored(path)) == ["planted"]


def test_add_follows_no_projects_link_to_another_file(mcall):
    other = mcall.write(mcall.home / ".claude.json", "{}")
    (mcall.cwd / ".mcall.json").symlink_to(other)
    mcall("add", "--project", "s", "--stdio", "program").fails(1, "is a link")
    assert other.read_text() == "{}"


def test_a_slip_in_our_file_starts_nothing_that_it_disables_or_replaces(mcall, mode):
    stopped, other = mcall.scripted(None), mcall.scripted(None)
    entries = {"off": stopped.entry, "replaced": stopped.entry, "other": other.entry}
    mcall.write(mcall.home / ".cursor/mcp.json", {"mcpServers": entries})
    mcall("disable", "off").ok()
    mcall("add", "replaced", "--stdio", "program").ok()
    mcall.config_file.write_text(mcall.config_file.read_text() + "}")
    for name in ("off", "replaced"):
        mcall(name, "echo", "message=x").fails(1, mcall.config_file)
    mcall()
    mcall("other", "echo", "message=x").prints("x\n")
    assert stopped.pids == []


def test_enable_finds_the_switch_in_any_letter_case(mcall):
    mcall.write(mcall.config_file, {"mcpServers": {"s": {"command": "program", "Disabled": True}}})
    mcall("enable", "s").ok()
    assert enabled(mcall) == {"s": True}


def test_servers_masks_odd_passwords_and_login_addresses(mcall):
    local = {"command": "program", "args": [f"postgres://me:hunter{sign}2@db/main" for sign in "#?"]}
    remote = {"url": "https://a.example", "oauth": {"tokenUrl": "https://me:hunter2@a.example/t?secret=hunter2"}}
    mcall.write(mcall.config_file, {"mcpServers": {"local": local, "remote": remote}})
    local, remote = mcall("servers").ok().json
    assert local["args"] == ["postgres://me:***@db/main"] * 2
    assert remote["oauth"]["tokenUrl"] == "https://me:***@a.example/t?secret=***"


def test_servers_masks_passwords_outside_plain_urls(mcall):
    args = ["-u", "me:hunter2", "-u", "1000:1000", "root:hunter2@tcp(db:3306)/main", "mysql://me:hun;ter2@db/main"]
    mcall.configure(local={"command": "program", "args": args})
    shown = ["-u", "me:***", "-u", "1000:1000", "root:***@tcp(db:3306)/main", "mysql://me:***@db/main"]
    assert mcall("servers").ok().json[0]["args"] == shown


def test_a_named_file_is_the_one_edited(mcall):
    mcall("-c", "new/servers.json", "add", "s", "--stdio", "program").ok()
    assert list(stored(mcall.cwd / "new/servers.json")) == ["s"]
    mcall.write("bare.json", {"a": {"command": "program"}})
    mcall("-c", "bare.json", "add", "b", "--stdio", "program").ok()
    mcall("-c", "bare.json", "disable", "a").ok()
    assert (enabled(mcall, "-c", "bare.json"), enabled(mcall)) == ({"a": False, "b": True}, {})


def test_another_programs_file_is_never_written(mcall, mode):
    server = mcall.scripted(None)
    path = mcall.write(
        mcall.home / ".cursor/mcp.json", {"mcpServers": {"on": server.entry, "off": server.entry | {"disabled": True}}}
    )
    before = path.read_bytes()
    mcall("remove", "on").fails(1, path, "mcall disable on")
    mcall("-c", path, "remove", "on").fails(1, path)
    mcall("-c", path, "add", "s", "--stdio", "program").fails(1, path)
    mcall("disable", "on").ok()
    for name in ("on", "off"):
        mcall(name, "echo", "message=x").fails(1, f"mcall enable {name}")
    mcall()
    assert server.pids == []
    for name in ("on", "off"):
        mcall("enable", name).ok()
        mcall(name, "echo", "message=x").prints("x\n")
    assert path.read_bytes() == before
    assert json.loads(mcall.config_file.read_text())["enabled"] == {str(path): {"off": True}}


def test_disable_stops_calls_to_a_warm_server(mcall):
    server = mcall.scripted("s")
    mcall("s", "write", "id=1").ok()
    mcall("disable", "s").ok()
    assert mcall("s", "write", "id=2", "-f", "json").fails(1).error["code"] == "server_disabled"
    assert len(server.executions) == 1


@pytest.mark.parametrize("verb", ["remove", "enable", "disable", "trust"])
def test_a_near_name_is_only_suggested(mcall, verb):
    mcall.configure(github={"command": "program"})
    mcall(verb, "githbu").fails(1, f"next: mcall {verb} github")
    assert enabled(mcall) == {"github": True}


def test_config_path(mcall):
    mcall("config-path").prints(f"{mcall.config_file}\n")


def test_doctor_passes_a_sound_config_and_names_what_is_withheld(mcall):
    server = mcall.scripted("s")
    mcall.configure(off={"command": "missing", "disabled": True})
    report = mcall("doctor", env={"A_TOKEN": "hunter2"}).ok().stdout
    assert (str(mcall.config_file) in report, "A_TOKEN" in report, "hunter2" in report) == (True, True, False)
    assert server.pids == []


def test_doctor_gives_each_fault_its_fix(mcall):
    mcall.configure(
        sound={"command": "sh"},
        missing={"command": "no-such-program"},
        lost={"command": "sh", "cwd": "/no/such/directory"},
        unset={"url": "https://a.example/${UNSET}"},
        certificate={"url": "https://a.example", "caFile": "/no/such.pem"},
        broken={},
    )
    mcall.write(".mcp.json", {"mcpServers": {"pending": {"command": "sh"}}})
    damaged = mcall.write(mcall.home / ".cursor/mcp.json", "{")
    result = mcall("doctor", "--json", env={"MCP_TIMEOUT": "soon"})
    faults = {check["name"]: check for check in result.json if check["status"] == "fault"}
    assert result.code == 1
    assert faults.keys() == {
        "missing",
        "lost",
        "unset",
        "certificate",
        "broken",
        "pending",
        str(damaged),
        "MCP_TIMEOUT",
    }
    assert all(check["fix"] for check in faults.values())
    assert (faults["pending"]["fix"], "UNSET" in faults["unset"]["fix"]) == ("mcall trust pending", True)


def test_add_finds_the_command_and_its_script(mcall):
    script = mcall.write("server.js", "")
    mcall("add", "s", "--stdio", "--", "node", "server.js", ".").ok()
    assert stored(mcall.config_file)["s"] == {"command": "node", "args": [str(script), "."]}
    mcall("doctor").ok()
    script.unlink()
    assert 'server.js" is missing' in mcall("doctor").stdout


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        (["--stdio", "KEY=1 server"], "-e KEY=VALUE"),
        (["http://127.0.0.1:1/", "--bearer", ""], "empty"),
        (["/usr/bin/server"], "--stdio"),
    ],
)
def test_add_refuses_an_entry_that_cannot_work(mcall, words, fact):
    mcall("add", "s", *words).fails(1, fact)
    assert not mcall.config_file.exists()


def test_add_warns_of_its_own_flag_after_the_command(mcall):
    assert "-e follows the command" in mcall("add", "s", "--stdio", "server", "-e", "KEY=1").ok().stderr
    assert mcall("add", "t", "--stdio", "docker", "run", "-e", "KEY=1", "image").ok().stderr == ""


def test_a_bare_entry_is_not_passed_over(mcall):
    mcall("-c", mcall.write("pasted.json", {"command": "server"})).fails(1, "mcpServers")
