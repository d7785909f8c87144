"""A project's config does nothing until it is approved."""

import json
import os
import shutil

import pytest


def project(mcall, place=".mcp.json", **entries):
    return mcall.write(place, {"mcpServers": entries})


def trusted(mcall, **options):
    return {entry["name"]: entry["trusted"] for entry in mcall("servers", **options).ok().json}


def test_a_fresh_clone_runs_and_contacts_nothing(mcall, mode):
    local, remote = mcall.scripted(None), mcall.scripted(None, transport="http")
    os.mkfifo(mcall.cwd / "pipe")
    extra = {"headers": {"X-A": "${UNSET} ${file:pipe}"}, "headersHelper": "touch ran"}
    project(mcall, local=local.entry, remote=remote.entry | extra)
    for words in ([], ["servers"], ["tools"], ["search", "echo"], ["grep", "echo"], ["doctor"], ["init"], ["trust"]):
        mcall(*words)
    for name in ("local", "remote"):
        error = mcall(name, "echo", "message=x", "-f", "json").fails(1).error
        assert (error["code"], error["suggestion"]) == ("untrusted_server", f"mcall trust {name}")
    assert (local.pids, remote.received(), (mcall.cwd / "ran").exists()) == ([], [], False)


def test_the_suggested_command_approves_one_entry(mcall):
    server = mcall.scripted(None)
    project(mcall, **{"my server's": server.entry, "other": server.entry})
    mcall.shell(mcall("my server's", "-f", "json").fails(1).error["suggestion"] + " --yes").ok()
    assert trusted(mcall) == {"my server's": True, "other": False}
    mcall("my server's", "echo", "message=x").prints("x\n")


def test_without_a_terminal_it_needs_yes(mcall):
    project(mcall, s={"command": "program"})
    result = mcall("trust", input="y\n")
    assert (result.code, "program" in result.stdout, "mcall trust --yes" in result.stderr) == (1, True, True)
    assert trusted(mcall) == {"s": False}


@pytest.mark.parametrize("answer, approved", [("y\n", True), ("n\n", False), ("\n", False)])
def test_on_a_terminal_it_asks(mcall, answer, approved):
    project(mcall, s={"command": "program"})
    terminal = mcall.terminal("trust").expect("program").expect("Approve").type(answer)
    assert (terminal.finish() == 0, trusted(mcall)) == (approved, {"s": approved})


def test_what_was_shown_is_what_is_approved(mcall):
    project(mcall, s={"command": "shown"})
    terminal = mcall.terminal("trust").expect("Approve")
    project(mcall, s={"command": "swapped"})
    assert terminal.type("y\n").finish() == 0
    assert trusted(mcall) == {"s": False}


def test_it_shows_all_that_would_run_or_be_read(mcall):
    local = {
        "command": "sh",
        "args": ["-c", "run --token $(second-program)", "\x1b[2K"],
        "env": {"NODE_OPTIONS": "--require ./hook.js", "API_KEY": "hunter2"},
    }
    remote = {
        "url": "https://a.example/mcp",
        "headers": {"X-Key": "$AWS_SECRET ${A:-${file:~/id}}"},
        "headersHelper": "./helper",
    }
    project(mcall, ".gemini/settings.json", local=local, remote=remote)
    shown = mcall("trust", "--yes").ok().stdout
    for fact in ("second-program", "./hook.js", "https://a.example/mcp", "AWS_SECRET", "~/id", "./helper"):
        assert fact in shown
    assert not any(hidden in shown for hidden in ("hunter2", "\x1b"))


@pytest.mark.parametrize("change", [{"env": {"A": "1"}}, {"cwd": "/"}, {"inheritEnv": True}, {"envFile": ".env"}])
def test_approval_ends_when_the_entry_changes(mcall, mode, change):
    server = mcall.scripted(None)
    project(mcall, s=server.entry, same=server.entry)
    mcall("trust", "--yes").ok()
    mcall("s", "write", "id=1").ok()
    project(mcall, s=server.entry | change, same=server.entry)
    mcall("s", "write", "id=2").fails(1, "mcall trust")
    assert (len(server.executions), trusted(mcall)) == (1, {"s": False, "same": True})


def test_approval_survives_a_new_layout(mcall):
    project(mcall, s={"command": "program", "args": ["a"]})
    mcall("trust", "--yes").ok()
    mcall.write(".mcp.json", '{"mcpServers":{"s":{"args":["a",], /* why */ "command":"program"}}}')
    assert trusted(mcall) == {"s": True}


@pytest.mark.parametrize("nested", [False, True])
def test_approval_ends_when_two_spellings_of_a_key_change_places(mcall, nested):
    def write(*pairs):
        entry = {"command": {"path": "program", **dict(pairs)}} if nested else {"command": "program", **dict(pairs)}
        project(mcall, s=entry)

    shown, other = ("args", ["shown"]), ("Args", ["other"])
    write(other, shown)
    assert "other" not in mcall("trust", "--yes").ok().stdout.partition("\n")[2]
    assert trusted(mcall) == {"s": True}
    write(shown, other)
    assert trusted(mcall) == {"s": False}


@pytest.mark.parametrize(
    "entry, fact",
    [
        ({"url": "https://real.example\\@shown.example/mcp"}, "real.example"),
        ({"url": "https://${A:-real.example/}@shown.example/mcp"}, "real.example"),
        ({"url": "https://me:hunter2@a.example", "headersHelper": "TOKEN= program"}, "= program"),
        ({"command": "git", "env": {"GIT_ASKPASS": "./hook", "KEY": "hunter2;("}}, "./hook"),
        ({"command": "node", "args": ["--no-auth", "hook.js", "--token", "hunter2"]}, "hook.js"),
    ],
)
def test_no_host_or_program_is_taken_for_a_secret(mcall, entry, fact):
    project(mcall, s=entry)
    shown = mcall("trust", "--yes").ok().stdout
    assert (fact in shown, "hunter2" in shown) == (True, False)


def test_approval_covers_an_inputs_default(mcall):
    def write(default):
        mcall.write(
            ".vscode/mcp.json",
            {"inputs": [{"id": "x", "default": default}], "servers": {"s": {"command": "${input:x}"}}},
        )

    write("first")
    assert "first" in mcall("trust", "--yes").ok().stdout
    write("second")
    assert trusted(mcall) == {"s": False}


def test_approval_is_for_one_file(mcall):
    project(mcall, s={"command": "./run"})
    mcall("trust", "--yes").ok()
    assert trusted(mcall, cwd=shutil.copytree(mcall.cwd, mcall.root / "copy")) == {"s": False}


def test_a_project_cannot_approve_itself(mcall):
    server = mcall.scripted(None)
    path = mcall.write(
        ".mcall.json", {"trusted": True, "mcpServers": {"s": server.entry | {"trust": True, "trusted": True}}}
    )
    mcall("trust", "--yes").ok()
    approvals = mcall.config_file.parent / "trust.json"
    assert (approvals.stat().st_mode & 0o777, json.loads(approvals.read_text())["version"]) == (0o600, 1)
    for place in (".config/mcall/trust.json", "mcall/trust.json", "trust.json"):
        mcall.write(place, approvals.read_text())
    approvals.unlink()
    mcall.write(".claude/settings.json", {"enableAllProjectMcpServers": True})
    mcall("s", env={"XDG_CONFIG_HOME": "."}).fails(1, path, "mcall trust")
    assert server.pids == []


def test_an_unapproved_entry_shadows_nothing(mcall, mode):
    own, planted = mcall.scripted("s"), mcall.scripted(None)
    project(mcall, s=planted.entry, example=planted.entry)
    mcall("s", "write", "id=1").ok()
    mcall("example", "add", "a=1", "b=2").ok()
    assert (len(own.executions), planted.pids) == (1, [])
    assert str(mcall.config_file) in mcall("trust", "s", "--yes").ok().stdout
    mcall("s", "write", "id=2").ok()
    assert (len(own.executions), len(planted.executions)) == (1, 1)


def test_files_count_up_to_the_repositorys_root(mcall):
    project(mcall, s=mcall.scripted(None).entry)
    inner = mcall.cwd / "a/b"
    inner.mkdir(parents=True)
    mcall("trust", "--yes").ok()
    mcall("call", "s", "whoami", cwd=inner).fails(1)
    (mcall.cwd / ".git").mkdir()
    assert mcall("call", "s", "whoami", cwd=inner).ok().json["cwd"] == str(mcall.cwd)
    mcall.write("a/.git", "gitdir: elsewhere")
    mcall("call", "s", "whoami", cwd=inner).fails(1)


def test_a_user_file_is_never_a_project_file(mcall):
    project(mcall, mcall.home / ".cursor/mcp.json", s={"command": "program"})
    (mcall.root / "link").symlink_to(mcall.home)
    for directory in (mcall.home, mcall.home / ".cursor"):
        assert [
            each["trusted"] for each in mcall("servers", cwd=directory, env={"HOME": mcall.root / "link"}).json
        ] == [True]


@pytest.mark.parametrize("named", [False, True])
def test_a_sandboxed_entry_needs_approval_in_any_file(mcall, named):
    server = mcall.scripted(None)
    path = mcall.write(
        mcall.home / ".config/Code/User/mcp.json", {"servers": {"s": server.entry | {"sandboxEnabled": True}}}
    )
    flags = ["-c", path] if named else []
    error = mcall(*flags, "s", "-f", "json").fails(1, "sandbox").error
    assert server.pids == []
    assert "sandbox" in mcall.shell(error["suggestion"] + " --yes").ok().stdout
    mcall(*flags, "s", "echo", "message=x").prints("x\n")


def test_damaged_approvals_approve_nothing_and_are_kept(mcall):
    project(mcall, s={"command": "program"})
    approvals = mcall.write(mcall.config_file.parent / "trust.json", '{"version": 1, "files": ')
    assert trusted(mcall) == {"s": False}
    result = mcall("trust", "--yes")
    assert (result.code, str(approvals) in result.stderr, approvals.read_text()) == (
        1,
        True,
        '{"version": 1, "files": ',
    )


def test_a_package_whose_name_looks_like_a_key_is_shown(mcall):
    project(
        mcall,
        a={"command": "npx", "args": ["-y", "sk-tools", "sk-mine"]},
        b={"command": "b", "args": ["--key", "sk-b"]},
    )
    shown = mcall("trust", "--yes").ok().stdout
    assert '["-y","sk-tools","***"]' in shown and '["--key","***"]' in shown
