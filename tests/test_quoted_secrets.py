"""A secret of an entry that its server quotes does not reach the output."""

import pytest

from support import fault

SECRET = "sekrit/123456789"


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (("status", 403, {}, f'{{"error":"{SECRET} may not write"}}'), 4),
        (("status", 403, {}, '{"error":"sekrit\\/123456789 may not write"}'), 4),
        (("error", -32603, f"{SECRET} may not write", {"token": SECRET}), 2),
    ],
)
def test_in_a_refusal(mcall, mode, step, code):
    entry = {"headers": {"Authorization": f"Bearer {SECRET}"}}
    mcall.scripted(transport="http", entry=entry, faults=[fault("tools/call", step)])
    assert "sekrit" not in mcall("s", "write", "id=1").fails(code, "*** may not write").stderr


def test_in_a_url(mcall, mode):
    server = mcall.scripted(transport="http", faults=[fault("POST", ("status", 418, {}, f"Cannot POST ?key={SECRET}"))])
    mcall.configure(s={"url": server.url + "?key=${MY_KEY}"})
    assert "sekrit" not in mcall("s", env={"MY_KEY": SECRET}).fails(3, "Cannot POST").stderr


def test_on_stderr(mcall, mode):
    env = {"API_TOKEN": SECRET, "SSH_KEY": "/etc/key.pem"}
    mcall.configure(s={"command": "sh", "args": ["-xc", "false $API_TOKEN $SSH_KEY"], "env": env})
    for words in (["s"], [], ["logs", "s"]):
        result = mcall(*words)
        assert "false *** /etc/key.pem" in result.stdout + result.stderr
    assert not [path for path in mcall.cache.rglob("*") if path.is_file() and b"sekrit" in path.read_bytes()]


@pytest.mark.parametrize(
    "more",
    [
        {"args": ["--api-key", SECRET]},
        {"args": [f"--token={SECRET}"]},
        {"env": {"VALUE": "postgres://bob:sekrit123456@db/x"}},
        {"env": {"VALUE": "/sekrit+123456", "API_KEY": "/sekrit+123456"}},
        {"env": {"VALUE": 'sekrit"\\123456', "DB_PASSWORD": 'sekrit"\\123456'}},
    ],
)
def test_wherever_a_program_gets_it(mcall, more):
    script = 'printf "%s " given "$@" "$VALUE" >&2; exit 1'
    mcall.configure(s=more | {"command": "sh", "args": ["-c", script, "sh", *more.get("args", [])]})
    assert "sekrit" not in mcall("s").fails(3, "given", "***").stderr


def test_all_else_stays_as_the_server_wrote_it(mcall):
    headers = {"X-Environment": "production", "X-Api-Key": "123456789012"}
    error = ("error", -32603, "no table in production", {"account": 123456789012, "key": "123456789012"})
    mcall.scripted(transport="http", entry={"headers": headers}, faults=[fault("tools/call", error)])
    reported = mcall("s", "write", "id=1", "--json").fails(2, "no table in production").error
    assert reported["details"]["data"] == {"account": 123456789012, "key": "***"}
