#!/usr/bin/env python3
"""Measures how often `mcall search` finds a relevant tool: hit@1 and hit@5 by style of query.

FOLDER holds catalog.json, an object of each server's tool definitions, and queries.jsonl, whose lines have
`query`, `style` and `relevant` (a list of SERVER/TOOL). Set MCALL_SEARCH_MODEL to measure search by meaning.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
SCRIPTED_SERVER = REPOSITORY / "tests/servers/scripted"


@dataclass
class Answer:
    query: dict
    tools: list[str]
    size: int

    def hits(self, depth: int) -> bool:
        return any(tool in self.query["relevant"] for tool in self.tools[:depth])


def serve(catalog: dict[str, list[dict]], home: Path) -> dict[str, str]:
    """Configures a server for each of the catalog's, and returns the environment that uses them."""
    entries = {}
    for number, (name, tools) in enumerate(catalog.items()):
        directory = home / f"server-{number}"
        directory.mkdir()
        (directory / "script.json").write_text(json.dumps({"transport": "stdio", "tools": tools}))
        entries[name] = {"command": sys.executable, "args": ["-S", str(SCRIPTED_SERVER), str(directory)]}
    config = home / "servers.json"
    config.write_text(json.dumps({"mcpServers": entries}))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MCP_"))}
    return inherited | {"HOME": str(home), "MCALL_CONFIG": str(config), "MCP_NO_DAEMON": "1"}


def ask(binary: Path, environment: dict[str, str], query: dict) -> Answer:
    def search(form: str) -> bytes:
        command = [binary, "search", "--format", form, "--", query["query"]]
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout

    tools = [f"{hit['server']}/{hit['name']}" for hit in json.loads(search("json"))]
    return Answer(query, tools, len(search("text")))


def report(answers: list[Answer]) -> None:
    styles = defaultdict(list)
    for answer in answers:
        styles[answer.query["style"]].append(answer)
    print(f"{'style':<16}{'queries':>8}{'hit@1':>8}{'hit@5':>8}{'empty':>7}{'median bytes':>14}")
    for style, group in [*sorted(styles.items()), ("all", answers)]:
        first, five = (statistics.mean(answer.hits(depth) for answer in group) for depth in (1, 5))
        empty = sum(not answer.tools for answer in group)
        size = statistics.median(answer.size for answer in group)
        print(f"{style:<16}{len(group):>8}{first:>8.1%}{five:>8.1%}{empty:>7}{size:>14.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--queries", type=Path, help="another file of queries over the same catalog")
    parser.add_argument("--binary", type=Path, default=os.environ.get("MCALL_BIN", REPOSITORY / "target/release/mcall"))
    parser.add_argument("--misses", action="store_true", help="also print each query that missed, with its answer")
    options = parser.parse_args()
    catalog_file, query_file = options.folder / "catalog.json", options.queries or options.folder / "queries.jsonl"
    for path in (catalog_file, query_file, options.binary):
        if not path.is_file():
            parser.error(f"{path} is missing")

    queries = [json.loads(line) for line in query_file.read_bytes().splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as home:
        environment = serve(json.loads(catalog_file.read_bytes()), Path(home))
        answers = [ask(options.binary.resolve(), environment, query) for query in queries]
    for answer in answers:
        if options.misses and not answer.hits(5):
            print(f"{answer.query['query']}: {', '.join(answer.tools) or 'nothing'}")
    report(answers)


if __name__ == "__main__":
    main()
