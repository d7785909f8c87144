"""Tokens are renewed once, and never lost."""

import threading
import time

import pytest

from servers.oauth import log_in, log_in_expired, protect, refusal
from support import wait_until

WHOAMI = ("call", "s", "whoami")
DIRECT = {"MCP_NO_DAEMON": "1"}


def test_twenty_processes_share_one_refresh(mcall, mode):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.intercept = lambda _: time.sleep(1)
    for process in [mcall.start(*WHOAMI) for _ in range(20)]:
        process.finish().prints("user-1\n")
    assert len(provider.grants("refresh_token")) == 1


def test_twenty_processes_share_one_refresh_of_a_withdrawn_token(mcall, mode):
    server, provider = protect(mcall)
    log_in(mcall)
    provider.access.clear()
    provider.intercept = lambda _: time.sleep(1)
    for process in [mcall.start(*WHOAMI) for _ in range(20)]:
        process.finish().prints("user-1\n")
    assert (len(provider.grants("refresh_token")), len(server.executions)) == (1, 20)


def test_an_expired_token_is_never_sent(mcall, mode):
    server, provider = protect(mcall)
    log_in_expired(mcall, provider)
    [expired] = provider.access
    mcall(*WHOAMI).prints("user-1\n")
    assert not any(expired in each.headers.get("Authorization", "") for each in server.requests)


def test_the_daemon_takes_a_token_that_another_process_rotated(mcall):
    _, provider = protect(mcall)
    log_in(mcall)
    mcall(*WHOAMI).ok()
    provider.access.clear()
    mcall(*WHOAMI, env=DIRECT).ok()
    mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.grants("refresh_token")) == 1


@pytest.mark.parametrize("ending", ["timeout", "interrupt"])
def test_a_caller_that_leaves_mid_refresh_loses_no_token(mcall, mode, ending):
    _, provider = protect(mcall, entry={"startupTimeout": 1} if ending == "timeout" else {})
    log_in_expired(mcall, provider)
    release = threading.Event()
    provider.intercept = lambda _: release.wait(20) and None
    process = mcall.start(*["--timeout", "1"] * (ending == "timeout"), *WHOAMI)
    wait_until(lambda: provider.grants("refresh_token"))
    if ending == "interrupt":
        process.send_signal(2)
    time.sleep(2)
    release.set()
    assert process.finish().code in ((3, 5) if ending == "timeout" else (130,))
    mcall.configure(s={"url": mcall.entries["s"]["url"]})
    mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.grants("refresh_token")) == 1


def test_stopping_the_daemon_mid_refresh_loses_no_token(mcall):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.intercept = lambda _: time.sleep(2)
    process = mcall.start(*WHOAMI)
    wait_until(lambda: provider.grants("refresh_token"))
    mcall("daemon", "stop").ok()
    process.finish()
    mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.grants("refresh_token")) == 1


def test_a_reply_without_a_refresh_token_keeps_the_old_one(mcall, mode):
    _, provider = protect(mcall, rotates=False)
    log_in(mcall)
    for _ in range(2):
        provider.access.clear()
        mcall(*WHOAMI).prints("user-1\n")
    assert [grant["refresh_token"] for grant in provider.grants("refresh_token")] == [*provider.refresh] * 2


@pytest.mark.parametrize(
    "quirk", [{"expires_in": "3600"}, {"expires_in": 0}, {"token_type": None}, {"scope": ["read"]}]
)
def test_an_irregular_reply_is_not_thrown_away(mcall, quirk):
    _, provider = protect(mcall, token_reply=quirk)
    log_in(mcall)
    provider.access.clear()
    for _ in range(2):
        mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.grants("refresh_token")) == 1


@pytest.mark.parametrize(
    "outage", [(503, "<html>"), refusal("temporarily_unavailable"), (429, ""), (200, "<html>Hotel Wi-Fi")], ids=str
)
def test_an_outage_keeps_the_login_and_opens_no_browser(mcall, mode, outage):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.intercept = lambda _: outage
    mcall(*WHOAMI, env={"BROWSER": f"touch {mcall.cwd}/opened", "MCP_RETRY_DELAY": 1}).fails(3, provider.origin)
    provider.intercept = None
    mcall(*WHOAMI).prints("user-1\n")
    assert not (mcall.cwd / "opened").exists()


def test_a_refresh_names_the_resource_and_the_scope(mcall):
    server, provider = protect(mcall)
    server.metadata = {"resource": server.origin}
    log_in_expired(mcall, provider)
    mcall(*WHOAMI).ok()
    [grant] = provider.grants("refresh_token")
    assert (grant["resource"], grant["scope"]) == (server.origin, "read")


def test_a_provider_that_refuses_a_scope_on_refresh_gets_none(mcall):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.intercept = lambda request: "scope" in request.form and refusal("invalid_request")
    mcall(*WHOAMI).prints("user-1\n")


def test_the_resource_can_be_left_out_with_no_new_login(mcall):
    server, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.intercept = lambda request: "resource" in request.form and refusal("invalid_target")
    mcall(*WHOAMI).fails(4, "invalid_target", "oauth.resource")
    mcall.configure(s={"url": server.url, "oauth": {"resource": False}})
    mcall(*WHOAMI).prints("user-1\n")


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_a_registered_secret_serves_later_processes(mcall, method):
    _, provider = protect(mcall, secret_method=method)
    log_in_expired(mcall, provider)
    mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.received("/token")) == 2


def test_a_refresh_needs_neither_the_callback_port_nor_a_registration(mcall):
    server, provider = protect(mcall, oauth={"callbackPort": 50111})
    log_in_expired(mcall, provider)
    mcall.configure(s={"url": server.url, "oauth": {"callbackPort": 50112}})
    mcall(*WHOAMI).prints("user-1\n")
    assert len(provider.received("/register")) == 1
    assert log_in(mcall)["redirect_uri"] == "http://localhost:50112/callback"
    assert len(provider.received("/register")) == 2


def test_a_withdrawn_refresh_token_is_tried_once(mcall, mode):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.refresh.clear()
    for _ in range(2):
        mcall(*WHOAMI).fails(4, "mcall auth s")
    assert len(provider.grants("refresh_token")) == 1
    log_in(mcall)
    mcall(*WHOAMI).prints("user-2\n")


def test_a_server_that_refuses_every_token_ends_the_renewals(mcall, mode):
    server, provider = protect(mcall)
    log_in(mcall)
    server.accepts = lambda _: None
    mcall(*WHOAMI).fails(4, "mcall auth s")
    assert 1 <= len(provider.grants("refresh_token")) <= 3


def test_a_forgotten_client_is_registered_again_once(mcall, mode):
    _, provider = protect(mcall)
    log_in_expired(mcall, provider)
    provider.clients.clear()
    mcall(*WHOAMI).fails(4, "mcall auth s")
    log_in(mcall)
    mcall(*WHOAMI).prints("user-2\n")
    assert len(provider.received("/register")) == 2
