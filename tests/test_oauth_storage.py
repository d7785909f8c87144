"""Where logins are kept, whose they are, and that nothing shows them."""

import json
import shutil
import stat

import pytest

from servers.oauth import browse, log_in, log_in_expired, protect, refusal, start
from support import wait_until

WHOAMI = ("call", "s", "whoami")


def login_file(mcall):
    [path] = (mcall.state / "logins").glob("*.json")
    return path


def test_a_long_token_is_stored_whole_and_privately(mcall, mode):
    _, provider = protect(mcall, token_length=5000)
    mcall.shell(f"umask 0; mcall auth s --finish '{browse(start(mcall))}'").ok()
    mcall(*WHOAMI).prints("user-1\n")
    path = login_file(mcall)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert json.loads(path.read_text())["version"] == 1
    assert not provider.grants("refresh_token")


def test_a_login_of_the_first_format_stays_readable(mcall):
    server, provider = protect(mcall)
    log_in(mcall)
    [(refresh_token, grant)] = provider.refresh.items()
    terms = {"issuer": provider.issuer, "token_url": f"{provider.origin}/token", "resource": server.url, "scopes": []}
    terms |= {"client_id": grant["client_id"], "preregistered": False, "secret_methods": ["basic"]}
    session = {"id": "1", "terms": terms, "granted_scopes": [], "issued_at": 1, "expires_at": 2, "renewable": True}
    session |= {"ended": False, "secrets": {"plain": {"access_token": "old", "refresh_token": refresh_token}}}
    mcall.write(login_file(mcall), "\ufeff" + json.dumps({"version": 1, "session": session}) + "\r\n")
    shutil.rmtree(mcall.cache, ignore_errors=True)
    mcall(*WHOAMI).prints("user-1\n")


def test_the_name_of_a_login_file_never_changes(mcall):
    mcall.configure(s={"url": "http://127.0.0.1:1/mcp"})
    mcall("logout", "s").ok()
    assert [path.stem for path in (mcall.state / "logins").iterdir()] == ["1d86b8efa30874d0a5d45a4722a41b32"]


def test_a_newer_format_is_left_alone(mcall):
    protect(mcall)
    log_in(mcall)
    path = mcall.write(login_file(mcall), '{"version": 2}')
    for words in [WHOAMI, ("auth", "s")]:
        mcall(*words).fails(1, path)
    assert path.read_text() == '{"version": 2}'


def test_a_new_login_mends_a_damaged_file(mcall, mode):
    protect(mcall)
    log_in(mcall)
    path = mcall.write(login_file(mcall), login_file(mcall).read_text()[:-20])
    mcall(*WHOAMI).fails(4, path, "mcall auth s")
    log_in(mcall)
    mcall(*WHOAMI).prints("user-2\n")


def test_two_entries_for_one_url_are_two_accounts(mcall, mode):
    server, _ = protect(mcall)
    mcall.configure(other={"url": server.url})
    log_in(mcall)
    mcall(*WHOAMI).prints("user-1\n")
    mcall("call", "other", "whoami").fails(4, "mcall auth other")
    log_in(mcall, "other")
    for name, user in [("other", "user-2"), ("s", "user-1")]:
        mcall("call", name, "whoami").prints(f"{user}\n")
        assert user in mcall(name).ok().stdout


def test_an_entry_whose_url_changed_does_not_get_the_token(mcall, mode):
    protect(mcall)
    log_in(mcall)
    mcall(*WHOAMI).ok()
    moved, _ = protect(mcall)
    mcall(*WHOAMI).fails(4, "mcall auth s")
    assert moved.requests and not any("Authorization" in each.headers for each in moved.requests)


def test_a_new_login_replaces_the_account_and_its_tool_list(mcall, mode):
    protect(mcall)
    for user in ["user-1", "user-2"]:
        log_in(mcall)
        assert user in mcall("s").ok().stdout
        mcall(*WHOAMI).prints(f"{user}\n")


def test_logout_forgets_and_revokes(mcall, mode):
    _, provider = protect(mcall)
    log_in(mcall)
    mcall(*WHOAMI).ok()
    assert mcall("logout", "s", "--json").ok().json["status"] == "logged_out"
    assert not provider.refresh and not list((mcall.state / "logins").glob("*.json"))
    mcall(*WHOAMI).fails(4, "mcall auth s")
    mcall("s").fails(4, "mcall auth s")
    assert mcall("logout", "s", "--json").ok().json["status"] == "not_logged_in"


def test_logout_needs_no_provider(mcall):
    _, provider = protect(mcall)
    log_in(mcall)
    provider.stop()
    mcall("logout", "s").ok()
    mcall(*WHOAMI).fails(4, "mcall auth s")


def test_logout_hands_the_token_to_no_other_origin(mcall):
    server, provider = protect(mcall)
    provider.metadata = {"revocation_endpoint": f"{server.origin}/revoke"}
    log_in(mcall)
    mcall("logout", "s").ok()
    assert not server.received("/revoke")


def test_a_store_that_cannot_be_written_spends_no_token_and_hides_no_login(mcall):
    _, provider = protect(mcall)
    mcall.env["MCP_NO_DAEMON"] = "1"
    mcall(*WHOAMI, env={"XDG_STATE_HOME": mcall.write("a-file", "")}).fails(4, "mcall auth s")
    log_in_expired(mcall, provider)
    mcall.shell("trap '' XFSZ; ulimit -f 0; mcall call s whoami").fails(1, login_file(mcall))
    mcall(*WHOAMI).prints("user-1\n")


def test_no_secret_shows_anywhere(mcall, mode):
    _, provider = protect(mcall, secret_method="client_secret_post")
    mcall.env["MCP_VERBOSE"] = "1"
    results = [mcall("auth", "s", "--finish", browse(start(mcall))).ok()]
    provider.access.clear()
    results += [mcall(*WHOAMI).ok(), mcall("call", "s", "erase")]
    results += [mcall(*words) for words in [(), ("servers",), ("doctor",), ("daemon", "status"), ("logs", "s")]]
    shown = [str(process.cmdline()) for process in mcall.processes()]
    provider.access.clear()
    provider.intercept = lambda request: refusal("invalid_grant", error_description=f"bad: {request.form}")
    results += [mcall(*WHOAMI).fails(4, "invalid_grant"), mcall("logout", "s").ok()]
    shown += [result.stdout + result.stderr for result in results]
    shown += [path.read_text(errors="replace") for path in mcall.root.rglob("*") if path.is_file()]
    assert len(set(provider.secrets)) == 5
    assert not [text for text in shown if any(secret in text for secret in provider.secrets)]


def test_secrets_in_the_url_stay_out_of_a_failed_discovery(mcall):
    server, _ = protect(mcall, resource={"metadata": {"resource": "http://127.0.0.1:1/another"}})
    mcall.configure(s={"url": server.url.replace("//", "//ann:hidden@") + "?key=hidden"})
    assert "hidden" not in mcall("auth", "s").fails(4, "another").stderr


def test_doctor_names_the_command_for_a_login_that_has_ended(mcall):
    _, provider = protect(mcall, token_reply={"refresh_token": None})
    log_in_expired(mcall, provider)
    assert "mcall auth s" in mcall("doctor").stdout


@pytest.fixture
def keyring(mcall, tmp_path):
    """A GNOME keyring of the test's own, on a bus of its own. Gives a count of mcall's keys in it."""
    if not all(map(shutil.which, ["dbus-daemon", "gnome-keyring-daemon", "secret-tool"])):
        pytest.skip("needs dbus, gnome-keyring and libsecret-tools")
    address = f"unix:path={mcall.runtime}/bus"
    allowed = '<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>'
    config = f'<busconfig><listen>{address}</listen><policy context="default">{allowed}</policy></busconfig>'
    mcall.env["DBUS_SESSION_BUS_ADDRESS"] = address
    bus = mcall.start(
        f"--config-file={mcall.write(tmp_path / 'bus.xml', config)}", "--print-address", program="dbus-daemon"
    )
    assert bus.stdout.readline()
    with open(mcall.write(tmp_path / "password", "password")) as password:
        mcall.start("--foreground", "--unlock", "--components=secrets", program="gnome-keyring-daemon", stdin=password)
    wait_until(lambda: mcall("store", "--label=probe", "service", "probe", program="secret-tool", input="x").code == 0)
    return lambda: mcall("search", "--all", "service", "mcall", program="secret-tool").stdout.count("secret = ")


def test_with_a_keyring_the_file_holds_no_secret(mcall, mode, keyring):
    _, provider = protect(mcall, secret_method="client_secret_basic")
    log_in(mcall)
    log_in_expired(mcall, provider)
    mcall(*WHOAMI).prints("user-2\n")
    assert not any(secret in login_file(mcall).read_text() for secret in provider.secrets)
    assert keyring() == 1
    mcall("logout", "s").ok()
    assert keyring() == 0


def test_a_keyring_out_of_reach_is_explained_and_loses_nothing(mcall, mode, keyring):
    protect(mcall)
    log_in(mcall)
    away = {"DBUS_SESSION_BUS_ADDRESS": None}
    mcall(*WHOAMI, env=away).fails(4, "MCALL_KEYRING=0 mcall auth s")
    mcall(*WHOAMI).prints("user-1\n")
    log_in(mcall, env={"MCALL_KEYRING": "0"})
    mcall(*WHOAMI, env=away).prints("user-2\n")
    assert keyring() == 0


def test_a_keyring_that_hangs_gives_way_to_the_file(mcall):
    protect(mcall)
    tool = mcall.write("bin/secret-tool", "#!/bin/sh\necho asked > asked\nexec sleep 600\n")
    tool.chmod(0o700)
    log_in(mcall, env={"PATH": f"{tool.parent}:{mcall.env['PATH']}", "DBUS_SESSION_BUS_ADDRESS": "unused"})
    assert (mcall.cwd / "asked").exists()
    mcall(*WHOAMI).prints("user-1\n")


def test_removing_an_entry_ends_its_login(mcall):
    _, provider = protect(mcall)
    log_in(mcall)
    mcall("disable", "s").ok()
    assert "logged out" in mcall("remove", "s").ok().stderr
    assert not provider.refresh and not list((mcall.state / "logins").glob("*.json"))


def test_removing_a_projects_entry_keeps_the_login_that_others_share(mcall):
    protect(mcall)
    url = mcall.entries["s"]["url"]
    log_in(mcall)
    mcall.config_file.unlink()
    for words in (["add", "--project", "s", url], ["remove", "s"], ["add", "--project", "s", url]):
        mcall(*words).ok()
    mcall(*WHOAMI).prints("user-1\n")
