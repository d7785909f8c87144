"""Completion: from the tables and the caches, and in real shells."""

import shutil

import pytest

from support import tool

ODD = ["two words", "it's", '"quoted"', "$(touch pwned)", "`touch pwned`", "a;b&c", "*", "bang!x", "~root", "back\\"]
OWNER = {"type": "object", "properties": {"kind": {"enum": ["user", "team"]}}}
TOOLS = [
    tool(
        "merge",
        "Merge a branch.",
        method={"enum": ["squash", "rebase"]},
        labels={"type": "array", "items": {"enum": ["bug", "docs"]}},
        dry="boolean",
        owner=OWNER,
        timeout="integer",
    ),
    tool("odd", value={"enum": [f"{index}{value}" for index, value in enumerate(ODD)]}),
    tool("evil\x1b[31m\nname"),
]


@pytest.fixture
def server(mcall):
    server = mcall.scripted("github", tools=TOOLS)
    mcall("github").ok()
    return server


def complete(mcall, line):
    result = mcall("__complete", "words", *line.split(" ")).ok()
    return [row.split("\t")[0] for row in result.stdout.splitlines()]


def test_candidates_come_from_the_cache_and_start_nothing(mcall, server):
    uncached = mcall.scripted("gitlab")
    mcall.configure(gitoff=uncached.entry | {"disabled": True})
    mcall("daemon", "stop").ok()
    cases = {
        "git": ["github", "gitlab"],
        "comp": ["completions"],
        "enable gito": ["gitoff"],
        "--session list call gith": ["github"],
        "search x --server gith": ["github"],
        "github ": ["merge", "odd"],
        "github/m": ["github/merge"],
        "info github m": ["merge"],
        "batch github m": ["merge"],
        "tools github ": [],
        "gitlab ": [],
        "github merge ": ["method=", "labels=", "dry=", "owner=", "timeout="],
        "github/merge me": ["method="],
        "github merge method=": ["method=squash", "method=rebase"],
        "call github merge --method s": ["squash"],
        "github merge --method=r": ["--method=rebase"],
        "github merge --me": ["--method"],
        "github merge --dry l": ["labels="],
        "github merge dry=t": ["dry=true"],
        "github merge labels=bug labels=d": ["labels=docs"],
        "github merge owner.": ["owner.kind="],
        "github merge owner.kind=t": ["owner.kind=team"],
        "github merge --max": ["--max-output"],
        "github merge -f j": ["json"],
        "batch --fail": ["--fail-fast"],
        "daemon st": ["status", "stop"],
        "-c ": [],
    }
    assert {line: complete(mcall, line) for line in cases} == cases
    assert (len(server.pids), uncached.pids, mcall.daemon()["running"]) == (1, [], False)


def test_a_named_config_file_is_used(mcall):
    mcall.write(mcall.home / "other.json", {"mcpServers": {"elsewhere": {"command": "false"}}})
    assert complete(mcall, f"-c {mcall.home}/other.json else") == ["elsewhere"]


def test_resources_and_prompts_complete_once_they_were_listed(mcall):
    assert complete(mcall, "read example ") == []
    mcall("resources", "example", "--query", "nothing").ok()
    mcall("prompts").ok()
    assert complete(mcall, "read example ") == ["data://example/info", "data://example/"]
    assert complete(mcall, "example --read data://example/i") == ["data://example/info"]
    assert complete(mcall, "prompt example ") == ["analyze_data"]


def test_an_unknown_shell_is_refused(mcall):
    mcall("completions", "tcsh").fails(1, "bash")


SHELLS = {
    "bash": (["--norc"], 'eval "$(mcall completions bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u; eval "$(mcall completions zsh)"'),
    "fish": (["--no-config"], "mcall completions fish | source"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_in_a_real_shell(mcall, server, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    flags, setup = SHELLS[name]
    mcall.write("local-file.json", {"mcpServers": {"inner": {"command": "false"}}})
    mcall("resources", "example").ok()
    shell = mcall.terminal(*flags, program=name)
    shell.type(f"{setup}; echo re''ady\n").expect("ready")
    shell.type("mcall gith\tmer\tmet\tsq\t--dry-run\n").expect('{"method":"squash"}')
    shell.type("mcall read example data://example/i\t\n").expect("built into mcall")
    shell.type("mcall -c local-\tservers\n").expect('"inner"')
    expected = []
    for quote in ("", "'", '"'):
        for index, value in enumerate(ODD):
            shell.type(f"mcall github odd value={quote}{index}\t; echo fini''shed\n").expect("finished")
            expected.append({"value": f"{index}{value}"})
    shell.type("exit\n").finish()
    assert [execution["arguments"] for execution in server.executions] == expected
    assert not (mcall.cwd / "pwned").exists()
