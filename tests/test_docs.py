"""The `console` blocks of the README and the manual print what they show.

A block runs in an empty home, so with the example server alone. One that mentions `files` gets the filesystem server
under that name, in its working directory. `…` stands for any text, and a line of it for any lines.
"""

import re

import pytest

from support import real
from support.paths import REPOSITORY


def transcripts():
    for page in sorted([*REPOSITORY.glob("README.md"), *REPOSITORY.glob("docs/*.md")]):
        text = page.read_text()
        for block in re.finditer(r"^```console\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            line = text.count("\n", 0, block.start()) + 1
            yield pytest.param(block[1], id=f"{page.name}:{line}")


def pattern(shown):
    parts = re.split(r"(^…\n|…)", shown, flags=re.MULTILINE)
    return "".join({"…\n": r"(?:.*\n)*", "…": ".*"}.get(part, re.escape(part)) for part in parts)


@pytest.mark.parametrize("transcript", list(transcripts()))
def test_a_transcript_is_what_its_commands_print(mcall, transcript):
    if re.search(r"\bmcall files\b|^files[/:]", transcript, re.MULTILINE) and "mcall add files" not in transcript:
        mcall.configure(files=real.filesystem(mcall.cwd))
    before, *steps = re.split(r"^\$ ", transcript, flags=re.MULTILINE)
    assert steps and not before, "a console block starts with a command"
    for step in steps:
        command, shown = step.split("\n", 1)
        result = mcall.shell(f"exec 2>&1; {command}")
        assert re.fullmatch(pattern(shown), result.stdout), f"$ {command}\n{result.stdout}"
        assert (result.code != 0) == ("error[" in shown), result
