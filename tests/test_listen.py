"""`listen` prints a server's notifications as NDJSON."""

import json
import signal

import pytest

from support import kill, wait_until

CHANGED = "notifications/tools/list_changed"
UPDATED = "notifications/resources/updated"

pytestmark = [
    pytest.mark.usefixtures("mode"),
    pytest.mark.parametrize(
        ("transport", "era"),
        [("stdio", "legacy"), ("stdio", "modern"), ("http", "legacy"), ("http", "modern"), ("sse", "legacy")],
    ),
]


@pytest.fixture
def server(mcall, transport, era):
    mcall.env["MCP_RETRY_DELAY"] = "20"
    return mcall.scripted(transport=transport, era=era, publishes=True)


def heard(listener, server, method, **params):
    """Publishes until it is heard, since nothing tells when the listener is ready. Returns what was printed."""

    def publish_and_look():
        assert listener.poll() is None, listener.finish()
        server.publish(method, **params)
        lines = [json.loads(line) for line in listener.output.read_bytes().split(b"\n")[:-1]]
        return (
            any(method in json.dumps(line) and all(v in json.dumps(line) for v in params.values()) for line in lines)
            and lines
        )

    return wait_until(publish_and_look, 15)


def listen(mcall, *flags):
    output = mcall.cwd / "heard.ndjson"
    with output.open("wb") as file:
        listener = mcall.start("listen", "s", *flags, stdout=file)
    listener.output = output
    return listener


def test_list_changes_are_printed_once_each_until_an_interrupt(mcall, server):
    listener = listen(mcall)
    heard(listener, server, "notifications/prompts/list_changed")
    server.publish(CHANGED)
    lines = heard(listener, server, "notifications/resources/list_changed")
    assert json.dumps(lines).count(CHANGED) == 1
    listener.send_signal(signal.SIGINT)
    assert listener.finish().code in (0, 130)


def test_only_the_named_resources_are_followed(mcall, server):
    listener = listen(mcall, "--resource", "test://text", "--resource", "test://binary")
    heard(listener, server, UPDATED, uri="test://text")
    server.publish(UPDATED, uri="test://other")
    assert "test://other" not in json.dumps(heard(listener, server, UPDATED, uri="test://binary"))


def test_listening_goes_on_after_the_server_restarts(mcall, server, transport):
    listener = listen(mcall, "--resource", "test://text")
    heard(listener, server, CHANGED)
    if transport == "stdio":
        kill(server.pids[-1])
    else:
        server.stop()
        server.start()
    heard(listener, server, UPDATED, uri="test://text")
