"""Search by need: the ranking, the answer, policy, and the index on disk."""

import json
import shutil
import stat
import subprocess
import sys

import pytest

from support import fault, real, tool, wait_until
from support.paths import REPOSITORY


def read_only(definition):
    return definition | {"annotations": {"readOnlyHint": True}}


SERVERS = {
    "forge": [
        tool("merge_pull_request", "Merge a pull request. Fails on conflicts.", ["number"], number="integer"),
        tool("pull_changes", "Pull a branch and request its tags."),
        tool("create_issue", "Create an issue in a repository.", title="string"),
        tool("delete_issue", "Delete an issue for good."),
        read_only(tool("list_issues", "List the issues of a repository.")),
        tool("create_repository", "Create a repository."),
    ],
    "planner": [
        tool("createIssue", "Create an issue in a project."),
        tool("addWorklog", "Note time spent."),
        tool("export_old", "DEPRECATED. Export a report."),
        tool("export_new", "Export a report of everything in the project."),
    ],
    "cluster": [
        tool("scale", "Scale a Kubernetes deployment."),
        tool("lpop", "Take the first element."),
        tool("manage", "Manage a node.", action={"enum": ["cordon", "drain"]}),
        tool("tianqi", "查询城市的天气预报"),
        tool("kaigi", "会議のスケジュールを作成します"),
        tool("facture", "Créer une dépense."),
    ],
}


@pytest.fixture
def servers(mcall):
    mcall.env["MCP_NO_DAEMON"] = "1"
    return {name: mcall.scripted(name, tools=tools) for name, tools in SERVERS.items()}


def found(mcall, *words, **options):
    return [f"{hit['server']}/{hit['name']}" for hit in mcall("search", "--json", *words, **options).ok().json]


def index_files(mcall):
    return list((mcall.cache / "search").iterdir())


def test_the_tool_that_a_need_describes_comes_first(mcall, servers):
    needs = {
        "merging pull requests": "forge/merge_pull_request",
        "PR": "forge/merge_pull_request",
        "new repo": "forge/create_repository",
        "k8s": "cluster/scale",
        "get rid of a ticket": "forge/delete_issue",
        "which tickets are there": "forge/list_issues",
        "planner create issue": "planner/createIssue",
        "create an issue on Forge": "forge/create_issue",
        "kuberentes": "cluster/scale",
        "craete repostory": "forge/create_repository",
        "kuber": "cluster/scale",
        "work log": "planner/addWorklog",
        "addworklog": "planner/addWorklog",
        "forge/pull_changes": "forge/pull_changes",
        "pop": "cluster/lpop",
        "cordon": "cluster/manage",
        "export a report": "planner/export_new",
        "明天的天气": "cluster/tianqi",
        "スケジュール": "cluster/kaigi",
        "depense": "cluster/facture",
    }
    assert {need: (found(mcall, need) or [None])[0] for need in needs} == needs


def test_real_servers_are_searched_by_need(mcall, mode):
    mcall.configure(files=real.filesystem(mcall.cwd), memory=real.memory(mcall.cwd / "graph.json"))
    assert mcall("search", "rename", "a", "file").ok().stdout.startswith("files/move_file(source, destination)")
    assert found(mcall, "make a folder")[0] == "files/create_directory"
    assert found(mcall, "remove a relationship")[0] == "memory/delete_relations"
    answer = mcall("search", "read a file").ok().stdout
    assert len(answer.splitlines()) == 5
    assert len(answer) <= 1000


def test_a_result_is_the_line_that_a_listing_has(mcall, servers):
    [line] = mcall("search", "merge", "-n", "1").ok().stdout.splitlines()
    assert line.startswith("forge/merge_pull_request(number:integer)")
    assert line in mcall("forge").ok().stdout.splitlines()
    [hit] = mcall("search", "merge", "-n", "1", "--full").ok().json
    assert hit == {"server": "forge"} | SERVERS["forge"][0]


def test_when_nothing_fits_nothing_is_listed(mcall, servers):
    for need in ["bake sourdough bread", "delete the unicorn", "the", "?!", "x" * 50_000, "zq " * 20_000]:
        assert found(mcall, need) == []
    result = mcall("search", "bake", "bread").ok()
    assert result.stdout == ""
    assert "bake bread" in result.stderr


def test_an_answer_that_rests_on_part_of_the_need_says_so(mcall, servers):
    result = mcall("search", "trello", "issue").ok()
    assert "issue" in result.stdout and 'no tool mentions "trello"' in result.stderr
    assert mcall("search", "merge pull request with conflicts").ok().stderr == ""


def test_a_url_is_searched_without_a_config(mcall, mode):
    server = mcall.scripted(None, transport="http", tools=SERVERS["cluster"])
    assert mcall("tools", server.url, "--query", "k8s").ok().stdout.startswith("scale()")


def test_a_search_needs_words_and_a_count(mcall, servers):
    mcall("search").fails(1)
    mcall("search", " ").fails(1)
    mcall("search", "issue", "-n", "many").fails(1, "many")
    mcall("search", "issue", "--server", "froge").fails(1, "forge")


def test_the_count_and_the_server_narrow_the_answer(mcall, servers):
    assert found(mcall, "issue", "--server", "planner") == ["planner/createIssue"]
    assert [len(server.pids) for server in servers.values()] == [0, 1, 0]
    assert len(found(mcall, "issue", "-n", "2")) == 2
    assert len(found(mcall, "issue", "-n", "100")) == 4
    for spelling, words in [(["tools"], []), (["tools", "planner"], ["--server", "planner"])]:
        mcall(*spelling, "--query", "issue").prints(mcall("search", "issue", *words).stdout)


def test_policy_holds_at_once(mcall, servers):
    assert "forge/delete_issue" in found(mcall, "delete issue")
    assert found(mcall, "delete issue", "--read-only", "-n", "1") == ["forge/list_issues"]
    mcall.configure(
        forge=servers["forge"].entry | {"allowedTools": ["*issue*"], "disabledTools": ["delete_*", "list_*"]},
        planner=servers["planner"].entry | {"disabled": True},
    )
    assert found(mcall, "delete issue repository") == ["forge/create_issue"]
    assert mcall("search", "issue").ok().stderr == ""


def test_a_second_search_starts_no_server_and_keeps_the_index(mcall, servers):
    first = found(mcall, "issue")
    [index] = index_files(mcall)
    before = index.stat()
    assert found(mcall, "issue") == first
    assert [len(server.pids) for server in servers.values()] == [1, 1, 1]
    assert (index.stat().st_ino, index.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert stat.S_IMODE(before.st_mode) == 0o600


def test_the_index_follows_tool_lists_and_names(mcall, servers):
    assert found(mcall, "invoice") == []
    servers["planner"].set(tools=[tool("send_invoice")])
    mcall("--refresh").ok()
    assert found(mcall, "invoice") == ["planner/send_invoice"]
    mcall.configure(billing=mcall.entries.pop("planner"))
    assert found(mcall, "invoice") == ["billing/send_invoice"]


def take_shortcut(mcall, **options):
    """Searches until the way to the index is kept, and then once along it."""
    shortcuts = mcall.cache / "shortcuts"
    shutil.rmtree(shortcuts, ignore_errors=True)
    wait_until(lambda: mcall("search", "invoice", **options).ok() and shortcuts.exists())
    [shortcut] = shortcuts.iterdir()
    before = shortcut.stat().st_ino
    result = mcall("search", "invoice", "--json", **options).ok()
    assert shortcut.stat().st_ino == before
    return result


def test_a_shortcut_to_the_index_ends_with_anything_that_it_rests_on(mcall):
    mcall.env["MCP_NO_DAEMON"] = "1"
    one, two = (mcall.scripted(None, tools=[tool(f"{verb}_invoice")]) for verb in ("send", "void"))
    mcall.write(mcall.home / "which.env", f"WHICH={one.directory}")
    entry = {"command": one.command[0], "args": [*one.command[1:-1], "${WHICH}"], "envFile": "~/which.env"}
    mcall.configure(s=entry, broken={"command": "${UNSET}"})

    def changes(change, expected, **options):
        assert "UNSET" in take_shortcut(mcall).stderr
        change()
        assert found(mcall, "invoice", **options) == expected

    changes(lambda: None, ["s/void_invoice"], env={"WHICH": two.directory})
    changes(lambda: mcall.write(mcall.home / "which.env", f"WHICH={two.directory}"), ["s/void_invoice"])
    changes(lambda: (two.set(tools=[tool("pay_invoice")]), mcall("s", "--refresh")), ["s/pay_invoice"])
    changes(
        lambda: mcall.write(mcall.home / ".cursor/mcp.json", {"mcpServers": {"t": one.entry}}),
        ["s/pay_invoice", "t/send_invoice"],
    )
    changes(lambda: mcall("disable", "t"), ["s/pay_invoice"])
    changes(lambda: mcall("add", "--project", "p", "--stdio", *one.command), ["p/send_invoice", "s/pay_invoice"])
    changes(lambda: None, ["s/pay_invoice"], cwd=mcall.home)


def test_a_shortcut_holds_no_secret_and_sees_a_file_that_an_argument_comes_to_name(mcall):
    mcall.env |= {"MCP_NO_DAEMON": "1", "GIVEN": "hunter2"}
    server = mcall.scripted(None, tools=[tool("send_invoice")])
    mcall.configure(s={"command": server.command_line + " --key ${GIVEN} --url=db://me:${GIVEN}@host"})
    take_shortcut(mcall)
    assert not [path for path in mcall.cache.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    server.set(tools=[tool("void_invoice")])
    assert found(mcall, "invoice") == ["s/send_invoice"]
    mcall.write("hunter2", "")
    assert found(mcall, "invoice") == ["s/void_invoice"]


def test_a_shortcut_ends_when_a_list_expires(mcall):
    mcall.env["MCP_NO_DAEMON"] = "1"
    server = mcall.scripted("s", tools=[tool("send_invoice")], era="modern")
    take_shortcut(mcall)
    server.set(ttl_ms=1000)
    mcall("s", "--refresh").ok()
    mcall("search", "invoice").ok()
    server.set(tools=[tool("void_invoice")])
    wait_until(lambda: found(mcall, "invoice") == ["s/void_invoice"])


def test_a_list_that_expires_at_once_is_still_searched(mcall, mode):
    server = mcall.scripted("s", tools=[tool("send_invoice")], era="modern", ttl_ms=1)
    assert found(mcall, "invoice") == ["s/send_invoice"]
    server.set(tools=[tool("void_invoice")])
    assert found(mcall, "invoice") == ["s/void_invoice"]


def test_damaged_files_are_made_again(mcall, servers):
    expected = found(mcall, "issue")
    [index] = index_files(mcall)
    for damaged in (b"", b"\xff" * 100, index.read_bytes()[:-1]):
        index.write_bytes(damaged)
        assert found(mcall, "issue") == expected


def test_a_cache_that_cannot_be_written_costs_only_time(mcall, servers):
    unusable = {"XDG_CACHE_HOME": mcall.write("a-file", "")}
    assert found(mcall, "k8s", env=unusable) == ["cluster/scale"]


def test_a_failed_server_is_named_and_searched_once_it_works(mcall, servers):
    late = mcall.scripted("late", tools=[tool("scale_image")], faults=[fault("start", "exit")])
    result = mcall("search", "scale").ok()
    assert result.stdout.startswith("cluster/scale(")
    assert "late" in result.stderr
    mcall("search", "scale", "--server", "late").fails(3, "late")
    late.set(faults=[])
    assert found(mcall, "scale") == ["cluster/scale", "late/scale_image"]


def test_a_search_fails_when_every_server_does(mcall, mode):
    mcall.configure(one={"command": "no-such-program"}, two={"command": "nor-this-one"})
    mcall("search", "scale").fails(3, "no-such-program", "nor-this-one")


def test_the_evaluation_counts_hits_by_style(mcall):
    queries = [("a", "k8s", "cluster/scale"), ("a", "create issue", "forge/list_issues"), ("b", "bread", "forge/x")]
    lines = [json.dumps({"style": style, "query": query, "relevant": [name]}) for style, query, name in queries]
    mcall.write("queries.jsonl", "\n".join(lines))
    mcall.write("catalog.json", SERVERS)
    command = [sys.executable, REPOSITORY / "bench/search_quality.py", mcall.cwd, "--binary", mcall.binary]
    table = subprocess.run(command, env=mcall.env, capture_output=True, text=True, check=True).stdout
    assert [line.split()[:5] for line in table.splitlines()[1:]] == [
        ["a", "2", "50.0%", "100.0%", "0"],
        ["b", "1", "0.0%", "0.0%", "1"],
        ["all", "3", "33.3%", "66.7%", "1"],
    ]
