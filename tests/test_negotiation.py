"""Finding a server's era and transport, and remembering them."""

import pytest

from support import fault

VERSION = "io.modelcontextprotocol/protocolVersion"

pytestmark = pytest.mark.usefixtures("mode")


def echo(mcall, **options):
    mcall("s", "echo", "message=hi", **options).prints("hi\n")


@pytest.mark.parametrize("era", ["modern", "dual"])
def test_the_new_era_is_preferred(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    echo(mcall)
    assert server.methods[0] == "server/discover"
    meta = server.received("tools/call")[0]["message"]["params"]["_meta"]
    assert meta[VERSION] == "2026-07-28" and meta["io.modelcontextprotocol/clientInfo"]["name"] == "mcall"


@pytest.mark.parametrize("version", ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"])
def test_each_older_revision(mcall, transport, version):
    server = mcall.scripted(transport=transport, era="legacy", version=version)
    echo(mcall)
    assert server.methods[:3] == ["server/discover", "initialize", "notifications/initialized"]
    [call] = server.received("tools/call")
    assert VERSION not in call["raw"]
    assert transport == "stdio" or call["headers"]["mcp-protocol-version"] == version


@pytest.mark.parametrize(
    "step",
    [
        ("error", -32602, "Invalid request parameters"),
        ("error", 7, "what?"),
        ("result", {}),
        ("result", "null"),
        ("sleep", 0),
    ],
    ids=["invalid params", "private code", "empty result", "null result", "silence"],
)
def test_an_odd_answer_to_the_probe_means_the_old_era(mcall, step):
    server = mcall.scripted(era="legacy", faults=[fault("server/discover", step)])
    echo(mcall)
    assert len(server.pids) == 1


@pytest.mark.parametrize("status", [200, 400, 404, 405, 422, 500])
def test_an_old_error_at_any_status_means_the_old_era(mcall, status):
    refusal = '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}'
    mcall.scripted(transport="http", era="legacy", faults=[fault("POST", ("status", status, {}, refusal), times=1)])
    echo(mcall)


def test_a_server_that_the_probe_kills_is_started_again_with_initialize(mcall):
    server = mcall.scripted(era="legacy", faults=[fault("server/discover", "exit")])
    echo(mcall)
    assert len(server.pids) == 2 and server.methods[:2] == ["server/discover", "initialize"]


@pytest.mark.parametrize("era", ["dual", "legacy"])
def test_a_start_slower_than_the_probe(mcall, era):
    server = mcall.scripted(era=era, faults=[fault("start", ("sleep", 4))])
    echo(mcall)
    assert len(server.pids) == 1


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_probe_is_no_reason_to_downgrade(mcall, status):
    server = mcall.scripted(transport="http", faults=[fault("POST", ("status", status))])
    mcall("s", "echo", "message=hi").fails(4)
    assert set(server.methods) == {"server/discover"}


def test_a_server_with_no_version_in_common_is_exit_3(mcall, transport):
    refusal = ("error", -32022, "Unsupported", {"supported": ["2099-01-01"], "requested": "2026-07-28"})
    server = mcall.scripted(
        transport=transport, faults=[fault("server/discover", refusal), fault("initialize", refusal)]
    )
    mcall("s", "echo", "message=hi").fails(3, "2099-01-01")
    assert server.executions == []


def test_the_era_is_remembered(mcall, transport):
    server = mcall.scripted(transport=transport, era="legacy")
    echo(mcall)
    mcall("daemon", "stop").ok()
    echo(mcall)
    assert (len(server.received("server/discover")), len(server.received("initialize"))) == (1, 2)


def test_a_remembered_era_that_has_changed_is_found_again(mcall, transport, era):
    server = mcall.scripted(transport=transport, era=era)
    echo(mcall)
    mcall("daemon", "stop").ok()
    server.set(era="modern" if era == "legacy" else "legacy")
    echo(mcall)
    assert len(server.executions) == 2


@pytest.mark.parametrize("refusal", [400, 404, 405])
def test_a_server_that_refuses_posts_is_reached_by_sse(mcall, refusal):
    mcall.scripted(transport="sse", refusal=refusal)
    echo(mcall)


def test_the_old_rest_convention_is_tried_last(mcall):
    server = mcall.scripted(transport="rest")
    assert "echo(message)" in mcall("s").ok().stdout
    assert mcall("s", "echo", "message=hi", "-f", "json").ok().json == {"received": {"message": "hi"}}
    assert server.received()[0]["verb"] == "POST" and len(server.executions) == 1


def test_an_address_that_serves_no_mcp_is_exit_3(mcall):
    server = mcall.scripted(None, transport="http")
    mcall("tools", server.url + "/wrong").fails(3, "404")


def test_an_entry_with_both_tries_the_url_and_then_the_command(mcall):
    local = mcall.scripted(None)
    remote = mcall.scripted(transport="http", entry=local.entry)
    echo(mcall)
    assert (len(remote.executions), local.pids) == (1, [])
    mcall("daemon", "stop").ok()
    remote.stop()
    assert mcall("s", "echo", "message=hi", env={"MCP_RETRY_DELAY": 1}).ok().stdout == "hi\n"
    assert len(local.executions) == 1


def test_a_command_that_prints_a_loopback_url_is_used_through_it(mcall):
    server = mcall.scripted(None, transport="http")
    server.stop()
    mcall.configure(s={"command": server.command[0], "args": server.command[1:]})
    echo(mcall)


def test_stdio_on_the_command_line_needs_no_config(mcall):
    server = mcall.scripted(None)
    mcall("--stdio", server.command_line, "echo", "message=hi").prints("hi\n")
    assert "echo(message)" in mcall("--stdio", server.command_line).ok().stdout
