"""Listings of resources, their templates, and prompts."""

import pytest

from support import fault, real

pytestmark = pytest.mark.usefixtures("mode")

NOTES = {"uri": "file:///notes.md", "name": "Diary", "mimeType": "text/markdown", "description": "My days. All."}
ROWS = {"uriTemplate": "db://{table}", "name": "table"}
ARGUMENTS = [{"name": "style"}, {"name": "code", "required": True, "description": "What to read"}]
REVIEW = {"name": "review", "description": "Review code.", "arguments": ARGUMENTS}
FAULTS = [
    fault("resources/list", ("result", {"resources": [NOTES, 7, {"name": "no address"}]})),
    fault("resources/templates/list", ("result", {"resourceTemplates": [ROWS]})),
    fault("prompts/list", ("result", {"prompts": [REVIEW, None]})),
]


def test_resources_come_with_their_templates(mcall):
    mcall.scripted(faults=FAULTS)
    mcall("resources", "s").prints("file:///notes.md (Diary, text/markdown) - My days.\ndb://{table}\n")
    assert mcall("s", "--resources", "--json").ok().json == [
        {"server": "s"} | NOTES,
        {"server": "s", "description": ""} | ROWS,
    ]


def test_a_query_needs_every_word(mcall):
    mcall.scripted(faults=FAULTS)
    assert [each["uri"] for each in mcall("resources", "--query", "DAYS notes", "--json").ok().json] == [NOTES["uri"]]
    assert mcall("resources", "--query", "days table").ok().stdout == ""


def test_refused_templates_hide_no_resource(mcall):
    mcall.scripted(faults=[FAULTS[0], fault("resources/templates/list", ("error", -32603, "not today"))])
    result = mcall("resources", "s").ok()
    assert NOTES["uri"] in result.stdout and "not today" in result.stderr


def test_prompts_are_signatures(mcall):
    mcall.scripted(faults=FAULTS)
    mcall("prompts", "s").prints("review(code, style?) - Review code.\n")
    assert "code - What to read\n" in mcall("prompts", "s", "-d").ok().stdout
    assert mcall("prompts", "--json").ok().json == [{"server": "s"} | REVIEW]


def test_over_all_servers_each_line_names_its_own(mcall):
    mcall.configure(everything=real.everything(), memory=real.memory(mcall.cwd / "m"), broken={"command": "no-such"})
    resources, prompts = mcall("resources").ok(), mcall("prompts").ok()
    assert "everything demo://resource/dynamic/text/{resourceId}" in resources.stdout
    assert "everything args-prompt(city, state?)" in prompts.stdout
    assert "broken" in resources.stderr and "memory" not in prompts.stderr
