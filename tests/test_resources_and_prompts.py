"""`read`, `prompt` and `ping`."""

import json

import pytest

from support import fault

pytestmark = pytest.mark.usefixtures("mode")


def test_read_prints_text_and_o_writes_exact_bytes(mcall, transport, era):
    mcall.scripted(transport=transport, era=era)
    mcall("read", "s", "test://text").prints("first\r\nsecond é\n")
    mcall("read", "s", "test://text", "-o", "-").prints("first\r\nsecond é")
    mcall("read", "s", "test://binary", "-o", "-").prints(bytes(range(256)))


def test_a_binary_resource_becomes_a_file(mcall):
    mcall.scripted()
    line = mcall("read", "s", "test://binary").ok().stdout
    [saved] = [path for path in mcall.cache.rglob("*") if path.is_file() and str(path) in line]
    assert saved.read_bytes() == bytes(range(256))


def test_read_takes_the_formats_of_a_call(mcall):
    mcall.scripted(resources={"test://data": {"mimeType": "application/json", "text": '{"rows": [1, 2]}'}})
    assert mcall("read", "s", "test://data", "-f", "json").ok().json == {"rows": [1, 2]}
    mcall("s", "--read", "test://data", "--jq", ".rows[1]").prints("2\n")
    assert mcall("read", "s", "test://data", "--raw").ok().json["contents"][0]["uri"] == "test://data"


def test_a_missing_resource_is_exit_2(mcall, era):
    mcall.scripted(era=era)
    mcall("read", "s", "test://absent").fails(2, "test://absent")


def test_a_prompt_gets_its_arguments_as_strings(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    assert "Review 007" in mcall("prompt", "s", "review", "code=007", "--style", "true").ok().stdout
    assert server.received("prompts/get")[0]["message"]["params"]["arguments"] == {"code": "007", "style": "true"}


def test_a_prompt_in_json(mcall):
    mcall.scripted()
    assert "Review x" in json.dumps(mcall("prompt", "s", "review", '{"code":"x"}', "-f", "json").ok().json)


@pytest.mark.parametrize(("words", "fact"), [(["reveiw", "code=x"], "review"), (["review", "style=x"], "code")])
def test_a_wrong_prompt_is_refused_before_it_is_sent(mcall, words, fact):
    server = mcall.scripted()
    mcall("prompt", "s", *words).fails(1, fact)
    assert server.received("prompts/get") == []


def test_ping_reaches_the_server_each_time(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    assert mcall("ping", "s").ok().stdout
    before = len(server.received())
    assert mcall("ping", "s", "-f", "json").ok().json
    assert len(server.received()) > before and server.executions == []


def test_ping_fails_for_a_server_that_has_gone(mcall):
    server = mcall.scripted(transport="http")
    mcall("ping", "s").ok()
    server.stop()
    mcall("ping", "s", env={"MCP_RETRY_DELAY": 1}).fails(3)


def test_ping_fails_for_a_server_that_hangs(mcall):
    mcall.scripted(era="legacy", faults=[fault("ping", "hang")])
    assert mcall("ping", "s", "--timeout", "2", env={"MCP_MAX_RETRIES": 0}).code in (3, 5)
