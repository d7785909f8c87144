#!/usr/bin/env python3
"""Writes reference.md and the man page from the command's own help: scripts/write_reference.py MCALL [DIRECTORY]"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTICE = "Written by scripts/write_reference.py from `mcall help all`."


class Section(NamedTuple):
    title: str
    lines: list[str]
    usage: str = ""


def sections(paragraphs: list[str]) -> list[Section]:
    found = [Section("Steps", "\n\n".join(paragraphs[:2]).replace("\n  ", "\n").strip().splitlines())]
    for paragraph in paragraphs[2:]:
        first, *lines = paragraph.splitlines()
        if first.startswith("Exit: "):
            found.append(Section("Exit status", paragraph.removeprefix("Exit: ").splitlines()))
        elif first.startswith("mcall "):
            found.append(Section(first.split()[1], [line.removeprefix("  ") for line in lines], first))
        else:
            found.append(Section(first, [line.removeprefix("  ") for line in lines]))
    return found


def markdown(all_sections: list[Section]) -> str:
    parts = ["# Command reference", NOTICE]
    for title, lines, usage in all_sections:
        body = [usage, "", *lines] if usage else lines
        parts += [f"## {title}", "\n".join(["```text", *body, "```"])]
    return "\n\n".join(parts) + "\n"


def roff(text: str) -> str:
    """Text that stays text, with the ASCII quotes and dashes that a shell needs."""
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq"}
    return r"\&" + text.translate(str.maketrans(escapes))


def entries(lines: list[str]) -> list[str]:
    """A line of two columns becomes a tagged paragraph, so that it fits any width."""
    output = []
    for line in filter(None, lines):
        # The columns are padded to a width that the longest terms fill.
        width = 31 if line.startswith("mcall ") else 27
        has_columns = line.startswith(("-", "mcall ", "name=", "name:", "'")) and line[width - 1 : width] == " "
        term, meaning = line[:width].strip(), line[width:].strip()
        output += [".TP", rf"\fB{roff(term)}\fR", roff(meaning)] if has_columns else [".PP", roff(line)]
    return output


def manual(summary: str, all_sections: list[Section]) -> str:
    output = [f'.\\" {NOTICE}', ".TH MCALL 1", ".nh", ".ad l", ".SH NAME", rf"mcall \- {roff(summary)}"]
    for title, lines, usage in all_sections:
        if usage and ".SH VERBS" not in output:
            output.append(".SH VERBS")
        heading = f'.SS "{roff(usage)}"' if usage else f".SH {'SYNOPSIS' if title == 'Steps' else title.upper()}"
        output += [heading, *entries([" ".join(lines)] if title == "Exit status" else lines)]
    return "\n".join(output) + "\n"


def main(executable: str, directory: Path = DOCS) -> None:
    name, *paragraphs = subprocess.check_output([executable, "help", "all"], text=True).strip().split("\n\n")
    all_sections = sections(paragraphs)
    (directory / "reference.md").write_text(markdown(all_sections))
    (directory / "mcall.1").write_text(manual(name.removeprefix("mcall: "), all_sections))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], *map(Path, sys.argv[2:]))
