"""Finding the provider, choosing a client, and the two steps of a login."""

import socket
import ssl
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest
import trustme

from servers.oauth import Provider, browse, log_in, parameters, protect, start
from support import wait_until

WHOAMI = ("call", "s", "whoami")


def test_a_command_that_needs_a_login_only_names_it(mcall, mode):
    server, provider = protect(mcall)
    for words in [WHOAMI, ("s",), ("ping", "s"), ("resources", "s")]:
        result = mcall("--json", *words, env={"BROWSER": f"touch {mcall.cwd}/opened"}).fails(4)
        assert (result.error["code"], result.error["suggestion"]) == ("login_required", "mcall auth s")
    assert not provider.requests and not server.received("/metadata") and not (mcall.cwd / "opened").exists()


def test_with_no_browser_the_address_is_printed_and_the_login_finished_later(mcall, mode):
    server, provider = protect(mcall)
    started = mcall("auth", "s").ok()
    assert "mcall auth s --finish" in started.stderr
    asked = parameters(started.stdout.strip())
    assert (asked["resource"], asked["scope"], asked["code_challenge_method"]) == (server.url, "read", "S256")
    assert provider.received("/register")[0].json["application_type"] == "native"
    assert mcall("auth", "s", "--finish", browse(started.stdout.strip()), "--json").ok().json["status"] == "complete"
    mcall(*WHOAMI).prints("user-1\n")


def test_a_url_on_the_command_line_logs_in_as_its_error_says(mcall, mode):
    server, _ = protect(mcall)
    mcall("call", server.url, "whoami").fails(4, f"mcall auth {server.url}")
    log_in(mcall, server.url)
    mcall("call", server.url, "whoami").prints("user-1\n")


def test_a_terminal_takes_the_pasted_address_after_a_wrong_one(mcall):
    _, provider = protect(mcall)
    terminal = mcall.terminal("auth", "s").expect("paste").expect(": ")
    [url] = [word for word in terminal.output.split() if word.startswith(provider.origin)]
    terminal.type("oops\n").expect("code=")
    assert terminal.type(f"  {browse(url).removeprefix('http://')}\n").finish() == 0
    mcall(*WHOAMI).prints("user-1\n")


@pytest.mark.parametrize(("key", "code"), [("\x03", 130), ("\x04", 0)])
def test_a_login_left_at_the_prompt_can_still_be_finished(mcall, key, code):
    _, provider = protect(mcall)
    terminal = mcall.terminal("auth", "s").expect("paste").expect(": ")
    [url] = [word for word in terminal.output.split() if word.startswith(provider.origin)]
    assert terminal.type(key).finish() == code
    mcall("auth", "s", "--finish", browse(url)).ok()


def test_the_listener_waits_through_other_requests(mcall):
    protect(mcall)
    browser = mcall.write("browser", '#!/bin/sh\nprintf %s "$1" > draft && mv draft opened\n')
    browser.chmod(0o700)
    process = mcall.start("auth", "s", env={"BROWSER": browser})
    wait_until((mcall.cwd / "opened").exists)
    redirect = browse((mcall.cwd / "opened").read_text())
    address = urlsplit(redirect)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with socket.create_connection((address.hostname, address.port)):
        for stray in ["favicon.ico", "callback?code=1&state=another"]:
            with pytest.raises(urllib.error.HTTPError, match="404"):
                opener.open(f"http://{address.netloc}/{stray}")
        assert b"logged in" in opener.open(redirect).read()
    process.finish().ok()
    mcall(*WHOAMI).prints("user-1\n")


def test_a_browser_that_does_not_start_leaves_the_login_to_finish(mcall):
    protect(mcall)
    log_in(mcall, env={"BROWSER": "/nowhere/browser", "PATH": "/nowhere"})
    mcall(*WHOAMI).prints("user-1\n")


def test_the_state_is_checked_and_a_redirect_serves_once(mcall):
    _, provider = protect(mcall)
    redirect = browse(start(mcall))
    mcall("auth", "s", "--finish", redirect.replace("state=", "state=x")).fails(4, "state")
    mcall("auth", "s", "--finish", redirect.split("&")[0]).fails(1, "--finish")
    assert not provider.received("/token")
    mcall("auth", "s", "--finish", redirect).ok()
    mcall("auth", "s", "--finish", redirect).fails(4, "state")
    mcall(*WHOAMI).prints("user-1\n")


def test_starting_again_spoils_neither_the_first_address_nor_the_stored_login(mcall):
    protect(mcall)
    log_in(mcall)
    first, _ = start(mcall), start(mcall)
    mcall(*WHOAMI).prints("user-1\n")
    mcall("auth", "s", "--finish", browse(first)).ok()
    mcall(*WHOAMI).prints("user-2\n")


def test_a_denial_is_reported_only_from_the_right_issuer(mcall):
    _, provider = protect(mcall, redirect={"code": None, "error": "access_denied", "error_description": "Not today"})
    mcall("auth", "s", "--finish", browse(start(mcall))).fails(4, "access_denied", "Not today")
    provider.redirect["iss"] = provider.issuer + "/"
    assert "Not today" not in mcall("auth", "s", "--finish", browse(start(mcall))).fails(4, provider.issuer).stderr


@pytest.mark.parametrize(
    ("issuer_path", "metadata_path"),
    [
        ("", "/.well-known/openid-configuration"),
        ("/tenant", "/.well-known/oauth-authorization-server/tenant"),
        ("/tenant", "/.well-known/openid-configuration/tenant"),
        ("/tenant", "/tenant/.well-known/openid-configuration"),
    ],
)
def test_a_provider_elsewhere_is_found(mcall, issuer_path, metadata_path):
    protect(mcall, issuer_path=issuer_path, metadata_path=metadata_path)
    log_in(mcall)
    mcall(*WHOAMI).prints("user-1\n")


def test_a_login_page_on_another_origin_need_not_name_the_issuer(mcall):
    _, provider = protect(mcall, redirect={"iss": None})
    page = provider.origin.replace("127.0.0.1", "localhost") + "/authorize"
    provider.metadata = {"authorization_endpoint": page, "authorization_response_iss_parameter_supported": None}
    mcall("auth", "s", "--finish", browse(start(mcall).replace("localhost", "127.0.0.1"))).ok()


@pytest.mark.parametrize("ending", ["", "/"])
def test_the_resource_is_sent_as_advertised(mcall, ending):
    server, provider = protect(mcall, resource={"path": ""})
    server.metadata = {"resource": server.origin + ending}
    assert log_in(mcall)["resource"] == provider.grants("authorization_code")[0]["resource"] == server.origin + ending


@pytest.mark.parametrize(("resource", "sent"), [("api://notes", "api://notes"), (False, None)])
def test_the_entry_overrides_scopes_and_resource(mcall, resource, sent):
    protect(mcall, oauth={"scopes": ["write", "admin"], "resource": resource})
    asked = log_in(mcall)
    assert (asked["scope"], asked.get("resource")) == ("write admin", sent)


@pytest.mark.parametrize("by", ["metadata", "endpoints"])
def test_the_entry_names_a_provider_that_cannot_be_found(mcall, by):
    server, provider = protect(mcall, metadata_path="/hidden")
    mcall("auth", "s").fails(4, "authServerMetadataUrl")
    provider.add_client("mine")
    endpoints = {"authorizationUrl": f"{provider.origin}/authorize", "tokenUrl": f"{provider.origin}/token"}
    oauth = {"authServerMetadataUrl": f"{provider.origin}/hidden"} if by == "metadata" else endpoints
    mcall.configure(s={"url": server.url, "oauth": oauth | {"clientId": "mine"}})
    log_in(mcall)
    mcall(*WHOAMI).prints("user-1\n")


def test_every_request_names_mcall_and_the_entrys_headers_stay_with_the_server(mcall):
    server, provider = protect(mcall, entry={"headers": {"X-Gateway": "pass"}})
    log_in(mcall)
    provider.access.clear()
    mcall(*WHOAMI).ok()
    theirs = [each for each in provider.requests if each.path != "/authorize"]
    assert all(each.headers["User-Agent"].startswith("mcall/") for each in server.requests + theirs)
    assert {each.headers["X-Gateway"] for each in server.requests} == {"pass"}
    assert {each.headers["X-Gateway"] for each in theirs} == {None}


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
@pytest.mark.parametrize("source", ["entry", "variables"])
def test_a_given_client_is_not_registered(mcall, source, method):
    secret = "s3 cr:t+/é"
    _, provider = protect(mcall, oauth={"clientId": "mine", "clientSecret": secret} if source == "entry" else None)
    provider.add_client("mine", secret, method)
    url = start(mcall, env={"MCP_CLIENT_ID": "mine", "MCP_CLIENT_SECRET": secret} if source == "variables" else {})
    mcall("auth", "s", "--finish", browse(url)).ok()
    provider.access.clear()
    mcall(*WHOAMI).prints("user-1\n")
    assert log_in(mcall)["client_id"] == "mine"
    assert not provider.received("/register")


@pytest.mark.parametrize("supported", [True, False])
def test_a_client_metadata_url_is_used_where_the_provider_takes_it(mcall, supported):
    document = "https://127.0.0.1:1/client.json"
    _, provider = protect(mcall, metadata={"client_id_metadata_document_supported": supported})
    provider.add_client(document)
    assert (log_in(mcall, env={"MCP_CLIENT_METADATA_URL": document})["client_id"] == document) == supported


def test_a_provider_without_registration_asks_for_a_client(mcall):
    protect(mcall, metadata={"registration_endpoint": None})
    mcall("auth", "s").fails(4, "MCP_CLIENT_ID")


def test_a_respelled_loopback_redirect_is_followed(mcall):
    protect(mcall, respell=lambda uri: uri.replace("127.0.0.1", "localhost"))
    assert log_in(mcall)["redirect_uri"].startswith("http://localhost:")
    mcall(*WHOAMI).prints("user-1\n")


def test_a_callback_url_elsewhere_is_finished_by_hand(mcall):
    protect(mcall)
    relay = "https://127.0.0.1:1/relay"
    assert log_in(mcall, "s", "--callback-url", relay)["redirect_uri"] == relay
    assert log_in(mcall, env={"MCP_CALLBACK_URL": relay, "BROWSER": "true"})["redirect_uri"] == relay
    mcall("auth", "s", "--callback-url", "relay").fails(1, "HTTPS")


@pytest.mark.parametrize("methods", [None, ["plain"]])
def test_a_provider_without_pkce_is_refused(mcall, methods):
    _, provider = protect(mcall, metadata={"code_challenge_methods_supported": methods})
    mcall("auth", "s").fails(4, "PKCE")
    assert not provider.received("/register")


def test_a_login_page_that_is_no_web_page_is_not_opened(mcall):
    protect(mcall, metadata={"authorization_endpoint": (mcall.cwd / "page").as_uri()})
    mcall("auth", "s").fails(4, "HTTP URL")


def test_a_provider_that_is_down_is_no_refusal(mcall):
    _, provider = protect(mcall)
    provider.answer = lambda _: (503, "")
    mcall("auth", "s").fails(3, provider.origin, 503)


def test_a_server_without_oauth_says_so(mcall):
    mcall.scripted("local")
    mcall.scripted("open", transport="http")
    for name in ["local", "open"]:
        assert mcall("auth", name, "--json").fails(1).error["code"] == "no_login"


def test_step_up_keeps_the_old_scopes_and_runs_the_call_once(mcall, mode):
    server, _ = protect(mcall)
    log_in(mcall)
    mcall("call", "s", "erase").fails(4, "write", "mcall auth s")
    mcall(*WHOAMI).prints("user-1\n")
    assert sorted(log_in(mcall)["scope"].split()) == ["read", "write"]
    mcall("call", "s", "erase").prints("user-2\n")
    assert server.executions.count("erase") == 1
    assert sorted(log_in(mcall)["scope"].split()) == ["read", "write"]


def test_a_scope_that_a_login_cannot_get_ends_the_step_ups(mcall):
    protect(mcall, oauth={"scopes": ["write"]}, resource={"grants_write": False})
    log_in(mcall)
    assert mcall("--json", "call", "s", "erase").fails(4).error["code"] == "scope_refused"


def test_a_given_client_is_not_shown_to_a_new_provider(mcall):
    server, provider = protect(mcall, oauth={"clientId": "mine", "clientSecret": "secret"})
    provider.add_client("mine", "secret", "client_secret_basic")
    log_in(mcall)
    server.provider = new = Provider()
    mcall.cleanup.callback(new.stop)
    mcall("auth", "s").fails(4, provider.issuer, new.issuer, "mcall logout s")
    mcall("logout", "s").ok()
    assert start(mcall).startswith(new.origin)


def test_a_static_authorization_header_means_no_oauth(mcall, mode):
    server, provider = protect(mcall)
    static = {"url": server.url, "headers": {"authorization": "Bearer stale-key"}}
    log_in(mcall)
    asked = len(provider.requests)
    mcall.configure(s=static)
    assert "stale-key" not in mcall(*WHOAMI).fails(4, "Authorization header", "stored login").stderr
    mcall("auth", "s").fails(1, "Authorization header")
    assert len(provider.requests) == asked


def test_an_entry_can_turn_oauth_off(mcall):
    _, provider = protect(mcall, oauth=False)
    mcall(*WHOAMI).fails(4, "oauth")
    mcall("auth", "s").fails(1, "oauth")
    assert not provider.requests


def test_a_header_helper_runs_again_when_its_token_expires(mcall):
    server, provider = protect(mcall, entry={"headersHelper": f"cat {mcall.cwd}/headers.json"})
    for token in ["first", "second"]:
        mcall.write("headers.json", {"Authorization": token})
        server.accepts = lambda request, token=token: request.headers["Authorization"] == token and token
        mcall(*WHOAMI).prints(f"{token}\n")
    assert not provider.requests


def test_a_provider_with_a_private_authority_and_only_tls_1_3(mcall, mode):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.minimum_version = ssl.TLSVersion.TLSv1_3
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server, provider = protect(mcall, tls=tls)
    mcall("auth", "s").fails(3, "certificate")
    mcall.configure(s={"url": server.url, "caFile": str(mcall.write("ca.pem", authority.cert_pem.bytes()))})
    log_in(mcall)
    provider.access.clear()
    mcall(*WHOAMI).prints("user-1\n")


def test_the_provider_is_reached_through_the_callers_proxy(mcall):
    proxy = Provider()
    mcall.cleanup.callback(proxy.stop)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    protect(mcall, tls=tls, entry={"caFile": str(mcall.write("ca.pem", authority.cert_pem.bytes()))})
    mcall("auth", "s", env={"HTTPS_PROXY": proxy.origin}).fails(3)
    assert [each.verb for each in proxy.requests] == ["CONNECT"]
    log_in(mcall, env={"HTTPS_PROXY": proxy.origin, "no_proxy": "127.0.0.1"})
