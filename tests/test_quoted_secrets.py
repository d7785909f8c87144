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
    env = {"API_TOKEN": SECRET, "KEY_FILE": "/etc/no-such-key"}
    mcall.configure(s={"command": "sh", "args": ["-xc", "false $API_TOKEN $KEY_FILE"], "env": env})
    for words in (["s"], [], ["logs", "s"]):
        result = mcall(*words)
        assert "false *** /etc/no-such-key" in result.stdout + result.stderr
    assert not [path for path in mcall.cache.rglob("*") if path.is_file() and b"sekrit" in path.read_bytes()]
