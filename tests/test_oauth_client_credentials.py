"""Logins with no user."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from servers.oauth import Provider, protect

WHOAMI = ("call", "s", "whoami")
ROBOT = {"grantType": "client_credentials", "clientId": "robot"}


def with_secret(mcall, **settings):
    server, provider = protect(mcall, oauth=ROBOT | {"clientSecret": "${ROBOT_SECRET}"}, **settings)
    provider.add_client("robot", "right-secret", "client_secret_post")
    mcall.env["ROBOT_SECRET"] = "right-secret"
    provider.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]} | (provider.metadata or {})
    return server, provider


def test_the_first_commands_log_in_by_themselves_once(mcall, mode):
    server, provider = with_secret(mcall)
    for process in [mcall.start(*WHOAMI) for _ in range(5)]:
        process.finish().prints("robot\n")
    [grant] = provider.grants("client_credentials")
    assert (grant["resource"], grant["scope"]) == (server.url, "read")


def test_a_withdrawn_token_is_replaced_and_scopes_are_stepped_up(mcall, mode):
    _, provider = with_secret(mcall)
    mcall("auth", "s").ok()
    provider.access.clear()
    mcall("call", "s", "erase").prints("robot\n")
    assert [grant["scope"] for grant in provider.grants("client_credentials")] == ["read", "read", "write read"]


def test_auth_takes_the_credentials_from_variables_and_other_commands_do_not(mcall, mode):
    _, provider = protect(mcall, oauth={"grantType": "client_credentials"})
    provider.add_client("robot", "right-secret", "client_secret_basic")
    variables = {"MCP_CLIENT_ID": "robot", "MCP_CLIENT_SECRET": "right-secret"}
    mcall(*WHOAMI, env=variables).fails(1, "clientId")
    mcall("auth", "s", env=variables).ok()
    provider.access.clear()
    mcall(*WHOAMI).prints("robot\n")


def test_a_provider_with_no_login_page_is_found(mcall):
    with_secret(mcall, metadata={"authorization_endpoint": None, "code_challenge_methods_supported": None})
    mcall(*WHOAMI).prints("robot\n")


def test_a_wrong_secret_does_not_get_the_stored_token(mcall, mode):
    with_secret(mcall)
    mcall(*WHOAMI).ok()
    assert "wrong-secret" not in mcall(*WHOAMI, env={"ROBOT_SECRET": "wrong-secret"}).fails(4, "invalid_client").stderr


def test_the_secret_is_not_sent_to_a_new_provider(mcall, mode):
    server, _ = with_secret(mcall)
    mcall(*WHOAMI).ok()
    server.provider = new = Provider()
    mcall.cleanup.callback(new.stop)
    mcall(*WHOAMI).fails(4, new.issuer, "mcall logout s")
    assert not new.received("/token")


KEYS = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "PS384": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "ES384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


@pytest.mark.parametrize(
    ("algorithm", "form"),
    [(name, "PKCS8") for name in KEYS] + [("RS256", "TraditionalOpenSSL"), ("ES256", "TraditionalOpenSSL")],
)
def test_a_signed_assertion_stands_for_the_secret(mcall, algorithm, form):
    key = KEYS[algorithm]()
    pem = key.private_bytes(Encoding.PEM, getattr(PrivateFormat, form), NoEncryption()).decode()
    oauth = ROBOT | {"privateKeyFile": str(mcall.write("key.pem", "\ufeff" + pem.replace("\n", "\r\n")))}
    _, provider = protect(mcall, oauth=oauth | ({"signingAlgorithm": "PS384"} if algorithm == "PS384" else {}))
    provider.add_client("robot", key=(key.public_key(), algorithm))
    mcall(*WHOAMI).prints("robot\n")


def test_a_key_that_cannot_sign_is_named(mcall):
    path = mcall.write("key.pem", "not a key")
    protect(mcall, oauth=ROBOT | {"privateKeyFile": str(path), "signingAlgorithm": "RS256"})
    mcall(*WHOAMI).fails(1, path)
    mcall.write(path, KEYS["ES256"]().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    mcall(*WHOAMI).fails(1, path, "RS256")
