"""The usual mistakes get the step that mends them."""

import shlex

import pytest

STEPS = {
    "s call echo message=hi": "a verb comes first: mcall call SERVER",
    "s ecko hi": "mcall info s echo",
    "s echo hi": "s/echo(message)",
    "describe s echo": "mcall info SERVER [TOOL]",
    "run s echo message=hi": "mcall call SERVER TOOL",
    "status": "mcall daemon status",
    "version": "mcall --version",
    "info write_file": "mcall grep write_file",
    "s echo message=hi --dryrun": "write --dry-run",
    """s echo --input '{"message":"hi"}'""": "write --args",
    "s echo -m hi": "mcall info s echo -h",
    "--stdio server /tmp tool a=1": "quote the whole command",
    "batch calls.ndjson": "mcall batch < calls.ndjson",
    "-c '' s": "-c is empty",
}


@pytest.mark.parametrize("line", STEPS)
def test_a_mistake_gets_its_step(mcall, line):
    server = mcall.scripted()
    mcall.write("calls.ndjson", "")
    mcall(*shlex.split(line)).fails(1, STEPS[line])
    assert server.executions == []


def test_a_bad_format_names_its_variable(mcall):
    mcall(env={"MCALL_FORMAT": "yaml"}).fails(1, "unset MCALL_FORMAT")


def test_an_overview_gives_the_cause_and_a_step_that_reads_the_same_config(mcall):
    mcall.write("c.json", {"mcpServers": {"a": {"command": "node", "args": ["missing.js"]}}})
    result = mcall("-c", "c.json")
    shown = result.stdout + result.stderr
    assert "Cannot find module" in shown and "mcall -c c.json logs a" in shown


def test_a_file_argument_may_start_at_home(mcall):
    mcall.scripted()
    mcall.write(mcall.home / "note", "hi")
    mcall("s", "echo", "message@~/note").prints("hi\n")
