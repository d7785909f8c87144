"""The four steps against servers that others wrote."""

import json
import subprocess
from pathlib import Path

import pytest

from support import real

LARGE = 123456789012345678901234567890


@pytest.fixture(params=["stdio", "http", "sse"])
def everything(request, mcall):
    if request.param == "stdio":
        mcall.configure(everything=real.everything())
    else:
        mcall.configure(everything={"url": request.getfixturevalue(f"everything_{request.param}")})


@pytest.fixture(params=["stdio", "http"])
def demo(request, mcall):
    mcall.configure(
        demo=real.fastmcp() if request.param == "stdio" else {"url": request.getfixturevalue("fastmcp_http")}
    )


def test_four_steps_on_server_everything(mcall, mode, everything):
    assert "get-sum" in mcall().ok().stdout
    assert "get-sum(a:number, b:number)" in mcall("everything").ok().stdout
    assert "First number" in mcall("everything", "get-sum").ok().stdout
    mcall("everything", "get-sum", "a=5", "b=3").prints("The sum of 5 and 3 is 8.\n")


def test_each_kind_of_result_from_server_everything(mcall, everything):
    image = mcall("call", "everything", "get-tiny-image").ok().stdout
    [saved] = [word for word in image.split() if word.startswith(str(mcall.cache))]
    assert Path(saved).read_bytes().startswith(b"\x89PNG")

    weather = mcall("everything", "get-structured-content", "location=Chicago", "-f", "json").ok().json
    assert set(weather) == {"temperature", "conditions", "humidity"}

    events = mcall("everything", "trigger-long-running-operation", "duration=0.2", "steps=2", "--stream").ok().events
    assert [event["type"] for event in events if event["type"] != "log"] == ["progress", "progress", "result"]

    assert "demo://resource/dynamic/" in mcall("everything", "get-resource-links", "count=2").ok().stdout
    assert "plaintext resource" in mcall("read", "everything", "demo://resource/dynamic/text/1").ok().stdout
    assert "Paris" in mcall("prompt", "everything", "args-prompt", "city=Paris").ok().stdout
    mcall("ping", "everything").ok()


def test_a_megabyte_read_through_server_filesystem_equals_the_file(mcall, mode):
    content = ("é à ü 日本 😀\r\nline\rmore\n" * 32000 + "no final newline").encode()
    assert len(content) > 1_000_000
    path = mcall.write("large.txt", content)
    mcall.configure(files=real.filesystem(mcall.cwd))
    mcall("files", "read_text_file", f"path={path}", "-o", "-").prints(content)


def test_a_file_written_through_server_filesystem_equals_its_source(mcall):
    source = mcall.write("source.txt", "first\r\n\tsecond é\n\n")
    mcall.configure(files=real.filesystem(mcall.cwd))
    mcall("files", "write_file", f"path={mcall.cwd}/copy.txt", "content@source.txt").ok()
    assert (mcall.cwd / "copy.txt").read_bytes() == source.read_bytes()
    mcall("files", "read_text_file", f"path={mcall.cwd}/absent.txt").fails(2, "ENOENT")


def test_server_memory_keeps_what_a_misspelt_tool_would_have_deleted(mcall):
    mcall.configure(memory=real.memory(mcall.cwd / "graph.jsonl"))
    entity = {"name": "Ann", "entityType": "person", "observations": ["likes tea"]}
    mcall("memory", "create_entities", json.dumps({"entities": [entity]})).ok()
    mcall("memory", "select_entities", '{"entityNames":["Ann"]}').fails(1, "select_entities", "delete_entities")
    assert mcall("call", "memory", "read_graph", "-f", "json").ok().json["entities"] == [entity]


def test_mcp_server_git(mcall, mode):
    subprocess.run(["git", "init", "--quiet"], cwd=mcall.cwd, env=mcall.env, check=True)
    mcall.write("untracked.txt", "new")
    mcall.configure(git=real.git(mcall.cwd))
    assert "git_status(repo_path)" in mcall("git").ok().stdout
    assert "untracked.txt" in mcall("git", "git_status", "--repo-path", mcall.cwd).ok().stdout


def test_each_kind_of_result_from_fastmcp(mcall, demo):
    assert "Tools that show each kind of result." in mcall("demo").ok().stdout
    mcall("demo", "add", f"a={LARGE}", "b=1").prints(f"{LARGE + 1}\n")
    mcall("demo", "add", f"a={LARGE}", "b=1", "-f", "json").prints(f"{LARGE + 1}\n")
    assert mcall("demo", "echo", "message=1.10", "-f", "json").ok().json == "1.10"
    assert mcall("demo", "forecast", "city=Oslo", "-f", "json").ok().json == {"city": "Oslo", "degrees": 21.5}
    mcall("call", "demo", "picture", "-o", "-").prints(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    mcall("demo", "fail", "message=no such row").fails(2, "no such row")
    events = mcall("demo", "work", "steps=2", "--stream").ok().events
    assert [event["type"] for event in events] == ["progress", "progress", "result"]
    mcall("read", "demo", "demo://notes/tea").prints("A note on tea\n")
    assert "Review x = 1" in mcall("prompt", "demo", "review", "code=x = 1").ok().stdout

    question = mcall("call", "demo", "greet", "-f", "json").fails(6, "Who are you?").error
    mcall("answer", question["details"]["id"], "name=Ann", "-f", "text").prints("Hello, Ann\n")


def test_a_url_needs_no_config(mcall, mode, everything_http, everything_sse):
    for url in (everything_http, everything_sse):
        mcall(url, "echo", "message=hi").prints("Echo: hi\n")


def test_the_example_server_needs_nothing(mcall, mode):
    assert "multiply" in mcall().ok().stdout
    assert mcall("example", "add", "a=5", "b=3", "-f", "json").ok().json == 8
    assert "World" in mcall("example/greet", "name=World").ok().stdout
    assert "apple" in mcall("read", "example", "data://example/apple").ok().stdout


def test_the_example_server_yields_to_configured_ones(mcall):
    mcall.scripted("s")
    assert "multiply" not in mcall().ok().stdout
    assert mcall("example", "multiply", "a=5", "b=3", "-f", "json").ok().json == 15
    mcall.scripted("example")
    assert mcall("example", "echo", "message=mine").ok().stdout == "mine\n"
