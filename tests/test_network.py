"""Certificates, proxies, redirects and plain HTTP. Names that are not loopback exist only in the test's proxy."""

import base64

import pytest
import trustme

from support import fault
from support.proxy import Proxy

SECRETS = {"Authorization": "Bearer top-secret", "X-Api-Key": "top-secret"}
FAR_HOST = "mcp.test"

pytestmark = pytest.mark.usefixtures("mode")


@pytest.fixture(autouse=True)
def quick_retries(mcall):
    mcall.env["MCP_RETRY_DELAY"] = "1"


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def ca_file(mcall, authority):
    return str(mcall.write("ca.pem", authority.cert_pem.bytes()))


@pytest.fixture
def secure(mcall, authority):
    """Starts a TLS server whose certificate comes from the private authority."""

    def start(entry=None, hosts=("127.0.0.1", FAR_HOST), tls=None, **script):
        certificate = mcall.write("server.pem", authority.issue_cert(*hosts).private_key_and_cert_chain_pem.bytes())
        return mcall.scripted(transport="http", entry=entry, tls={"certificate": certificate} | (tls or {}), **script)

    return start


@pytest.fixture
def proxy():
    with Proxy() as running:
        yield running


def echo(mcall, **options):
    return mcall("s", "echo", "message=hi", **options)


def far(server):
    return server.url.replace("127.0.0.1", FAR_HOST)


def test_an_unknown_authority_is_refused(mcall, secure):
    server = secure()
    echo(mcall).fails(3, "certificate", "caFile")
    assert server.received() == []


@pytest.mark.parametrize("tls", [{}, {"only_1_3": True}], ids=["any version", "TLS 1.3"])
def test_ca_file_trusts_a_private_authority(mcall, secure, ca_file, tls):
    secure({"caFile": ca_file}, tls=tls)
    echo(mcall).prints("hi\n")


def test_ca_file_holds_for_its_entry_alone(mcall, secure, ca_file):
    mcall.configure(other=secure({"caFile": ca_file}).entry)
    echo(mcall).ok()
    mcall("other", "echo", "message=hi").fails(3)


def test_a_ca_file_may_have_a_byte_order_mark_and_crlf(mcall, secure, authority):
    pem = b"\xef\xbb\xbf" + authority.cert_pem.bytes().replace(b"\n", b"\r\n")
    secure({"caFile": str(mcall.write("ca.pem", pem))})
    echo(mcall).prints("hi\n")


def test_a_certificate_for_another_host_is_refused(mcall, secure, ca_file):
    server = secure({"caFile": ca_file}, hosts=["other.test"])
    echo(mcall).fails(3)
    assert server.received() == []


@pytest.mark.parametrize("content", [None, "not a certificate"])
def test_an_unusable_ca_file_is_named(mcall, secure, content):
    path = mcall.write("bad.pem", content) if content else mcall.cwd / "bad.pem"
    secure({"caFile": str(path)})
    echo(mcall).fails(1, path)


def test_ssl_cert_file_is_the_callers(mcall, secure, ca_file):
    secure()
    echo(mcall, env={"SSL_CERT_FILE": ca_file}).prints("hi\n")
    echo(mcall).fails(3)


@pytest.mark.parametrize("files", ["separate", "combined"])
def test_a_client_certificate(mcall, secure, authority, ca_file, files):
    server = secure({"caFile": ca_file}, tls={"client_ca": ca_file})
    echo(mcall).fails(3)
    issued = authority.issue_cert("client.test")
    parts = {"clientCert": issued.cert_chain_pems[0], "clientKey": issued.private_key_pem}
    parts = parts if files == "separate" else {"clientCert": issued.private_key_and_cert_chain_pem}
    paths = {key: str(mcall.write(f"{key}.pem", pem.bytes())) for key, pem in parts.items()}
    mcall.configure(s=server.entry | {"caFile": ca_file} | paths)
    assert echo(mcall).ok().stdout == "hi\n"


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_a_proxy_is_used(mcall, secure, ca_file, proxy, variable):
    mcall.configure(s={"url": far(secure()), "caFile": ca_file, "headers": SECRETS})
    echo(mcall, env={variable: proxy.url}).prints("hi\n")
    assert proxy.heads[0].startswith(f"CONNECT {FAR_HOST}:") and "top-secret" not in str(proxy.heads)


def test_a_proxy_gets_its_password_and_no_error_shows_it(mcall, secure, ca_file, proxy):
    server = secure({"caFile": ca_file})
    mcall.env["HTTPS_PROXY"] = proxy.url.replace("//", "//ann:hunter2@")
    echo(mcall).prints("hi\n")
    assert base64.b64encode(b"ann:hunter2").decode() in proxy.heads[0]
    server.stop()
    assert "hunter2" not in echo(mcall).fails(3).stderr


def test_the_proxy_is_the_callers_and_not_the_daemons(mcall, secure, ca_file, proxy):
    secure({"caFile": ca_file})
    mcall("example", "add", "a=1", "b=2", env={"HTTPS_PROXY": proxy.url}).ok()
    echo(mcall).ok()
    assert proxy.heads == []
    echo(mcall, env={"HTTPS_PROXY": proxy.url}).ok()
    assert proxy.heads


@pytest.mark.parametrize("variable", ["NO_PROXY", "no_proxy"])
def test_no_proxy_is_honoured(mcall, secure, ca_file, proxy, variable):
    secure({"caFile": ca_file})
    echo(mcall, env={"HTTPS_PROXY": proxy.url, variable: "other.test, 127.0.0.1"}).prints("hi\n")
    assert proxy.heads == []


def test_proxy_and_ca_variables_reach_a_child(mcall, proxy, ca_file):
    mcall.scripted()
    variables = {
        "HTTPS_PROXY": proxy.url,
        "no_proxy": "a.test",
        "SSL_CERT_FILE": ca_file,
        "NODE_EXTRA_CA_CERTS": ca_file,
    }
    assert variables.items() <= mcall("call", "s", "whoami", env=variables).ok().json["env"].items()


def test_secrets_go_over_plain_http_only_where_the_entry_allows_it(mcall, proxy):
    server = mcall.scripted(None, transport="http")
    mcall.env["HTTP_PROXY"] = proxy.url
    mcall.configure(s={"url": far(server), "headers": SECRETS})
    echo(mcall).fails(1, "allowInsecureHttp")
    mcall(far(server), "echo", "message=hi", "--bearer", "top-secret").fails(1)
    assert proxy.heads == []
    mcall.configure(s={"url": far(server), "headers": SECRETS, "allowInsecureHttp": True})
    echo(mcall).prints("hi\n")
    assert server.received("tools/call")[0]["headers"]["x-api-key"] == "top-secret"


def test_plain_http_without_secrets_needs_no_permission(mcall, proxy):
    server = mcall.scripted(None, transport="http")
    mcall(far(server), "echo", "message=hi", env={"http_proxy": proxy.url}).prints("hi\n")


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_within_the_origin_keeps_the_headers(mcall, status):
    moved = fault("tools/call", ("status", status, {"Location": "/mcp?moved"}), times=1)
    server = mcall.scripted(transport="http", entry={"headers": SECRETS}, faults=[moved])
    echo(mcall).prints("hi\n")
    last = server.received("tools/call")[-1]
    assert (last["path"], last["headers"]["x-api-key"], len(server.executions)) == ("/mcp?moved", "top-secret", 1)


@pytest.mark.parametrize("occasion", ["POST", "tools/call"])
@pytest.mark.parametrize("status", [302, 307])
def test_no_secret_follows_a_redirect_to_another_origin(mcall, era, occasion, status):
    other = mcall.scripted(None, transport="http", era=era)
    moved = fault(occasion, ("status", status, {"Location": other.url}))
    origin = mcall.scripted(transport="http", era=era, entry={"headers": SECRETS}, faults=[moved])
    echo(mcall)
    assert "top-secret" in str(origin.received()) and "top-secret" not in str(other.received())
    sessions = {entry["headers"].get("mcp-session-id") for entry in origin.received("tools/list")} - {None}
    assert not [session for session in sessions if session in str(other.received())]


def test_a_redirect_loop_ends(mcall):
    mcall.scripted(transport="http", faults=[fault("POST", ("status", 307, {"Location": "/mcp"}))])
    echo(mcall).fails(3, "redirect")


def test_an_sse_endpoint_on_another_origin_gets_no_secret(mcall):
    other = mcall.scripted(None, transport="http")
    mcall.scripted(transport="sse", endpoint=other.url, entry={"headers": SECRETS, "startupTimeout": 3})
    echo(mcall).fails(3)
    assert "top-secret" not in str(other.received())


def test_a_secret_in_the_url_stays_out_of_errors(mcall):
    server = mcall.scripted(None, transport="http")
    server.stop()
    mcall.configure(s={"url": server.url + "?api_key=top-secret"})
    assert "top-secret" not in mcall("--verbose", "s", "echo", "message=hi").fails(3).stderr
