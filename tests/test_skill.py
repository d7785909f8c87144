"""What agents are told: the skill, its packages and the block for AGENTS.md."""

import json
import re

import pytest

from support import real
from support.paths import REPOSITORY

SKILL = (REPOSITORY / "crates/mcall/SKILL.md").read_text()
GUIDE = (REPOSITORY / "docs/agents.md").read_text()


def commands(markdown):
    """The lines of shell blocks and the inline commands, in their order."""
    for block, inline in re.findall(r"```sh\n(.*?)```|`(mcall\b[^`\n]*)`", markdown, re.DOTALL):
        yield from filter(None, map(str.strip, (block or inline).splitlines()))


def manifest(path):
    return json.loads((REPOSITORY / path).read_text())


@pytest.fixture
def files(mcall):
    mcall.configure(files=real.filesystem(mcall.cwd))


def test_the_command_prints_the_skill_that_hosts_install(mcall):
    mcall("--skill").prints((REPOSITORY / "skills/mcall/SKILL.md").read_text())


def test_the_skill_is_short_and_has_the_header_that_hosts_need():
    assert len(SKILL.split()) < 600
    assert re.match(r"---\nname: mcall\ndescription: [^\n:]{1,1024}\n---\n", SKILL)


def test_every_command_of_the_skill_does_what_it_says(mcall, files):
    printed = {line: mcall.shell(line).ok().stdout for line in commands(SKILL)}

    def output(fragment):
        [text] = [text for line, text in printed.items() if fragment in line]
        return text

    assert output("search").startswith(re.search(r"a signature such as `(.*?)`", SKILL)[1])
    assert "oldText" in output("edit_file")
    assert str(mcall.cwd) in output("list_allowed_directories")
    assert json.loads(output("--dry-run")) == {"path": "copy.txt", "content": "new"}
    for fragment in ("read_multiple_files", "--jq", "--max-output"):
        assert "first line" in output(fragment)
    written = {path.name: path.read_text() for path in mcall.cwd.iterdir()}
    assert written == dict.fromkeys(["notes.txt", "copy.txt", "saved.txt"], "first line")


def test_every_command_of_the_block_for_agents_md_runs(mcall, files):
    block = re.search(r"```markdown\n(.*?)```", GUIDE, re.DOTALL)[1]
    values = {"WORDS": "new folder", "SERVER": "files", "TOOL": "create_directory", "name=value": "path=made"}
    for line in commands(block):
        assert mcall.shell(" ".join(values.get(word, word) for word in line.split())).ok().stdout
    assert (mcall.cwd / "made").is_dir()


def test_the_guide_saves_the_skill_for_other_hosts(mcall):
    mcall.shell(re.search(r"```sh\n(.*?)```", GUIDE, re.DOTALL)[1]).ok()
    assert (mcall.home / ".agents/skills/mcall/SKILL.md").read_text() == SKILL


def test_the_packages_hold_the_skill_at_the_version_of_the_command(mcall):
    [listed] = manifest(".claude-plugin/marketplace.json")["plugins"]
    plugin, package = manifest(f"{listed['source']}/.claude-plugin/plugin.json"), manifest("package.json")
    assert plugin["name"] == listed["name"]
    assert plugin["version"] == package["version"] == mcall("--version").ok().stdout.split()[-1]
    for folder in (f"{listed['source']}/skills", *package["pi"]["skills"]):
        assert (REPOSITORY / folder / "mcall/SKILL.md").read_text() == SKILL
