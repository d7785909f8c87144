"""When a warm server is reused, when it must not be, and how long it stays."""

import json
import shutil
import time

import pytest

from support import fault, is_running, kill, tool, wait_until


def whoami(mcall, *flags, **options):
    return mcall(*flags, "call", "s", "whoami", **options).ok().json


def tool_names(mcall, *flags, **options):
    return [each["name"] for each in mcall("tools", "s", "-f", "json", *flags, **options).ok().json]


def test_a_server_keeps_its_state(mcall, era):
    server = mcall.scripted(era=era)
    for number in (1, 2, 3):
        mcall("call", "s", "count").prints(f"{number}\n")
    assert len(server.pids) == 1


def test_without_the_daemon_nothing_stays(mcall):
    mcall.scripted()
    for _ in range(2):
        mcall("call", "s", "count", env={"MCP_NO_DAEMON": 1}).prints("1\n")
        assert mcall.processes() == []


def test_one_http_session_serves_every_command(mcall):
    server = mcall.scripted(transport="http", era="legacy")
    for _ in range(3):
        mcall("s", "echo", "message=hi").prints("hi\n")
    assert len(server.received("initialize")) == 1


def test_a_changed_variable_gets_its_own_server_and_one_line_says_why(mcall):
    mcall.scripted()
    first = whoami(mcall, env={"AWS_PROFILE": "staging"})
    result = mcall("call", "s", "whoami", env={"AWS_PROFILE": "production"}).ok()
    assert result.json["env"]["AWS_PROFILE"] == "production"
    assert len(result.stderr.splitlines()) == 1 and "AWS_PROFILE" in result.stderr
    assert "AWS_PROFILE" not in whoami(mcall)["env"]
    assert whoami(mcall, env={"AWS_PROFILE": "staging"})["pid"] == first["pid"]


def test_a_changed_directory_gets_its_own_server_and_one_line_says_why(mcall):
    mcall.scripted()
    assert whoami(mcall)["cwd"] == str(mcall.cwd)
    result = mcall("call", "s", "whoami", cwd=mcall.home).ok()
    assert result.json["cwd"] == str(mcall.home)
    assert len(result.stderr.splitlines()) == 1 and "director" in result.stderr


def test_a_changed_entry_gets_its_own_server(mcall):
    for stage in ("one", "two"):
        entry = mcall.entries.get("s") or mcall.scripted().entry
        mcall.configure(s=entry | {"env": {"STAGE": stage}})
        assert whoami(mcall)["env"]["STAGE"] == stage


def test_a_changed_secret_reaches_the_server_that_names_it(mcall):
    mcall.scripted(entry={"env": {"API_TOKEN": "${MY_TOKEN}"}})
    for token in ("first-secret", "second-secret"):
        result = mcall("call", "s", "whoami", env={"MY_TOKEN": token}).ok()
        assert result.json["env"]["API_TOKEN"] == token and "-secret" not in result.stderr


def test_a_changed_header_reaches_an_http_server(mcall, era):
    server = mcall.scripted(transport="http", era=era, entry={"headers": {"X-Team": "${TEAM}"}})
    for team in ("red", "blue"):
        mcall("s", "echo", "message=hi", env={"TEAM": team}).ok()
    assert [entry["headers"]["x-team"] for entry in server.received("tools/call")] == ["red", "blue"]


def test_what_varies_between_terminals_does_not_start_another(mcall):
    mcall.scripted()
    mcall("call", "s", "count").prints("1\n")
    noise = {"_": "/usr/bin/time", "OLDPWD": "/", "SHLVL": 3, "TMUX_PANE": "%7", "UNRELATED_TOKEN": "withheld"}
    mcall("call", "s", "count", env=noise).prints("2\n")
    mcall("call", "s", "count", env={"MCALL_FORMAT": "json", "MCP_TIMEOUT": 30}).prints("3\n")


def test_a_server_gets_the_callers_environment_and_never_the_daemons(mcall):
    mcall.scripted("other")
    mcall("other", "echo", "message=hi", env={"OF_THE_STARTER": 1}).ok()
    mcall.scripted()
    variables = whoami(mcall, env={"KUBECONFIG": "/k", "GITHUB_TOKEN": "t", "MCP_HEADERS": "A: b"})["env"]
    assert variables["KUBECONFIG"] == "/k"
    assert not {"OF_THE_STARTER", "GITHUB_TOKEN", "MCP_HEADERS"} & set(variables)


def test_a_session_is_private_and_ignores_the_directory(mcall):
    mcall.scripted()
    mcall("--session", "ann", "call", "s", "count").prints("1\n")
    mcall("--session", "bob", "call", "s", "count").prints("1\n")
    mcall("call", "s", "count").prints("1\n")
    mcall("call", "s", "count", env={"MCALL_SESSION": "ann"}, cwd=mcall.home).prints("2\n")


def test_lost_state_is_said_in_one_line_and_json_still_parses(mcall):
    server = mcall.scripted()
    mcall("call", "s", "count").prints("1\n")
    kill(server.pids[0])
    result = mcall("call", "s", "count", "-f", "json").ok()
    assert result.json == 1 and len(result.stderr.splitlines()) == 1
    mcall("call", "s", "count").prints("2\n")


def test_calls_work_after_the_launch_directory_is_deleted(mcall):
    mcall.scripted()
    launch = mcall.write("launch/file", "").parent
    whoami(mcall, cwd=launch)
    shutil.rmtree(launch)
    assert whoami(mcall)["cwd"] == str(mcall.cwd)


def test_a_directory_that_was_made_anew_gets_a_server_inside_it(mcall):
    mcall.scripted()
    build = mcall.write("build/file", "").parent
    whoami(mcall, cwd=build)
    shutil.rmtree(build)
    build.mkdir()
    assert whoami(mcall, cwd=build)["cwd"] == str(build)


def test_a_slow_call_blocks_no_other(mcall, transport):
    server = mcall.scripted(transport=transport)
    slow = mcall.start("s", "sleep", "seconds=1000")
    wait_until(lambda: server.executions)
    mcall("s", "echo", "message=hi").prints("hi\n")
    assert slow.poll() is None


def test_a_slow_start_blocks_no_other_server(mcall):
    stuck = mcall.scripted("stuck", faults=[fault("start", "hang")])
    mcall.scripted()
    waiting = mcall.start("stuck", "echo", "message=hi")
    wait_until(lambda: stuck.pids)
    mcall("s", "echo", "message=hi").prints("hi\n")
    assert waiting.poll() is None


def test_a_caller_that_stops_reading_stalls_no_other(mcall):
    chatter = json.dumps(
        {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "x" * 999}}
    )
    faults = [fault("tools/call", "run", ("write", chatter + "\n", 5000), "reply", times=1)]
    server = mcall.scripted(era="legacy", faults=faults)
    stalled = mcall.start("s", "big", "size=5000000", "--stream")
    wait_until(lambda: server.executions)
    for _ in range(3):
        mcall("s", "echo", "message=hi").prints("hi\n")
    assert stalled.finish().ok().events[-1]["type"] == "result"


def test_parallel_callers_each_get_their_own_answer(mcall, transport, era):
    mcall.scripted(transport=transport, era=era)
    calls = [mcall.start("s", "write", f"id={number}", f"seconds={(12 - number) / 50}") for number in range(12)]
    for number, call in enumerate(calls):
        call.finish().prints(f"wrote {number}\n")


def test_an_idle_server_leaves_and_the_daemon_with_it(mcall):
    mcall.scripted()
    mcall("s", "echo", "message=hi", env={"MCP_DAEMON_TIMEOUT": 1}).prints("hi\n")
    wait_until(lambda: not mcall.processes())
    assert mcall.daemon()["running"] is False


def test_a_running_call_is_not_idle(mcall):
    mcall.scripted()
    mcall("s", "sleep", "seconds=2.5", env={"MCP_DAEMON_TIMEOUT": 1}).prints("awake\n")


def test_a_server_started_for_an_overview_is_closed(mcall):
    server = mcall.scripted()
    assert "whoami" in mcall().ok().stdout
    wait_until(lambda: not is_running(server.pids[0]))


def test_an_overview_does_not_close_a_server_in_use(mcall):
    mcall.scripted()
    mcall("call", "s", "count").prints("1\n")
    mcall("--refresh").ok()
    mcall("call", "s", "count").prints("2\n")


@pytest.mark.slow
def test_a_slow_server_is_named_in_the_overview_and_finishes_in_the_background(mcall):
    mcall.scripted("quick")
    slow = mcall.scripted("tardy", tools=[tool("late_tool")], faults=[fault("start", ("sleep", 14))])
    first = mcall().ok()
    assert "whoami" in first.stdout and "tardy" in first.stdout and "late_tool" not in first.stdout
    wait_until(lambda: not is_running(slow.pids[0]))
    assert "late_tool" in mcall().ok().stdout
    assert len(slow.pids) == 1


def test_listings_come_from_the_cache_until_a_refresh(mcall, mode):
    server = mcall.scripted(tools=[tool("old")])
    assert tool_names(mcall) == ["old"]
    mcall("daemon", "stop").ok()
    server.set(tools=[tool("new")])
    assert tool_names(mcall) == ["old"]
    for words in ([], ["s", "old"], ["search", "old"]):
        mcall(*words).ok()
    assert len(server.pids) == 1
    assert tool_names(mcall, "--refresh") == ["new"]


def test_a_positive_ttl_shortens_the_cache(mcall, mode):
    server = mcall.scripted(era="modern", tools=[tool("old")], ttl_ms=200)
    assert tool_names(mcall) == ["old"]
    server.set(tools=[tool("new")])
    time.sleep(1.2)
    assert tool_names(mcall) == ["new"]


def test_the_cache_is_per_resolved_entry(mcall, mode):
    server = mcall.scripted(tools=[tool("old")], entry={"env": {"STAGE": "${STAGE}"}})
    assert tool_names(mcall, env={"STAGE": "one"}) == ["old"]
    server.set(tools=[tool("new")])
    assert tool_names(mcall, env={"STAGE": "two"}) == ["new"]


def test_a_tool_or_parameter_newer_than_the_cache_can_be_called(mcall, mode):
    server = mcall.scripted(tools=[tool("old", a="string")])
    mcall("s", "old", "a=1").ok()
    server.set(tools=[tool("old", a="string", b="integer")])
    assert mcall("s", "old", "b=1").ok().json == {"b": 1}
    server.set(tools=[tool("new", c="integer")])
    assert mcall("s", "new", "c=1").ok().json == {"c": 1}
    assert tool_names(mcall) == ["new"]


def test_a_call_is_checked_against_the_instance_that_runs_it(mcall, mode):
    server = mcall.scripted(tools=[tool("put", id="integer")])
    mcall("s").ok()
    mcall("daemon", "stop").ok()
    server.set(tools=[tool("put", id="string")])
    assert mcall("s", "put", "id=12").ok().json == {"id": "12"}


def test_a_change_notice_renews_the_list(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era, tools=[tool("old")], publishes=True)
    mcall("call", "s", "old").ok()
    wait_until(lambda: server.journal("listeners"))
    server.set(tools=[tool("new")])
    server.publish("notifications/tools/list_changed")
    wait_until(lambda: tool_names(mcall) == ["new"], 10)


def test_a_damaged_cache_is_rebuilt(mcall, mode):
    mcall.scripted(tools=[tool("only")])
    assert tool_names(mcall) == ["only"]
    mcall("daemon", "stop").ok()
    files = [path for path in mcall.cache.rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert tool_names(mcall) == ["only"]


def test_a_cache_that_cannot_be_written_stops_no_call(mcall, mode):
    mcall.scripted()
    mcall.env["XDG_CACHE_HOME"] = str(mcall.write("a-file", ""))
    assert mcall("s", "echo", "message=hi").ok().stdout == "hi\n"
    assert "whoami" in mcall("s").ok().stdout


def test_no_secret_is_stored_or_shown_in_a_command_line(mcall):
    secret = "s3cr3t-value-0123456789"
    mcall.scripted("local", entry={"env": {"API_TOKEN": "${MY_TOKEN}"}})
    mcall.scripted("remote", transport="http", entry={"headers": {"Authorization": "Bearer ${MY_TOKEN}"}})
    mcall.env["MY_TOKEN"] = secret
    for name in ("local", "remote"):
        assert secret not in mcall("--verbose", name, "echo", "message=hi").ok().stderr
    assert secret not in json.dumps(mcall.daemon()) + str([process.cmdline() for process in mcall.processes()])
    for path in [*mcall.home.rglob("*"), *mcall.runtime.rglob("*")]:
        assert secret not in str(path) and not (path.is_file() and secret.encode() in path.read_bytes())


def test_a_command_is_found_by_the_callers_path_and_directory(mcall, mode):
    server = mcall.scripted(None)
    mcall.configure(s={"command": "launch"}, relative={"command": "./launch"})
    for place in ("one", "two"):
        launcher = mcall.write(f"{place}/launch", f"#!/bin/sh\nPLACE={place} exec {server.command_line}\n")
        launcher.chmod(0o700)
        assert whoami(mcall, env={"PATH": launcher.parent})["env"]["PLACE"] == place
        assert mcall("call", "relative", "whoami", cwd=launcher.parent).ok().json["env"]["PLACE"] == place


def test_a_server_makes_files_with_the_callers_umask(mcall, mode):
    mcall.scripted("first")
    mcall("first", "echo", "message=hi", umask=0o002).ok()
    mcall.scripted()
    assert whoami(mcall, umask=0o077)["umask"] == 0o077


def test_a_directory_and_a_variable_that_are_not_utf8_reach_the_server(mcall, mode):
    mcall.scripted()
    directory = mcall.write("caf\udce9/file", "").parent
    reported = mcall("call", "s", "whoami", cwd=directory, env={"DRINK": "caf\udce9"}).ok().json
    assert (reported["cwd"], reported["env"]["DRINK"]) == (str(directory), "caf\udce9")


def test_a_remote_server_can_be_called_from_a_deleted_directory(mcall, mode):
    mcall.scripted(transport="http")
    mcall.shell("mkdir gone && cd gone && rmdir ../gone && mcall s echo message=hi").prints("hi\n")


def test_a_failed_start_is_not_remembered(mcall):
    server = mcall.scripted(faults=[fault("start", "exit")])
    mcall("s", "echo", "message=hi").fails(3)
    server.set(faults=[])
    mcall("s", "echo", "message=hi").prints("hi\n")


def test_a_caller_that_gives_up_on_a_start_does_not_end_it_for_another(mcall):
    server = mcall.scripted(faults=[fault("start", ("sleep", 2))])
    impatient = mcall.start("s", "write", "id=impatient")
    wait_until(lambda: server.pids)
    patient = mcall.start("s", "write", "id=patient")
    impatient.kill()
    patient.finish().prints("wrote patient\n")
    assert [execution["arguments"]["id"] for execution in server.executions] == ["patient"]


def test_a_stricter_policy_holds_for_a_server_that_is_warm(mcall):
    server = mcall.scripted()
    mcall("s", "write", "id=1").ok()
    mcall("--read-only", "s", "write", "id=2").fails(1)
    mcall.configure(s=server.entry | {"disabledTools": ["write"]})
    mcall("s", "write", "id=3").fails(1)
    mcall.configure(s=server.entry | {"disabled": True})
    mcall("s", "echo", "message=hi").fails(1)
    assert len(server.executions) == 1
