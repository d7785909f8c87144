"""Logins from start to end, at a server and a provider that others wrote."""

import shlex
import shutil

import pytest

from servers.oauth import log_in
from support import real, wait_until
from support.paths import PYTHON_BIN, SERVERS, required


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    command = [required(PYTHON_BIN / "python"), SERVERS / "oauth_fastmcp.py"]
    listener = real.listen(command, tmp_path_factory.mktemp("oauth"), {"FASTMCP_CHECK_FOR_UPDATES": "off"})
    yield listener.url + "/mcp"
    listener.stop()


def test_login_refresh_and_logout_with_no_browser(mcall, mode, url):
    mcall.configure(s={"url": url})
    mcall("call", "s", "scopes").fails(4, "mcall auth s")
    log_in(mcall)
    for _ in range(2):
        mcall("call", "s", "expire").prints("expired\n")
        mcall("call", "s", "scopes").prints("notes\n")
    mcall("logout", "s").ok()
    mcall("call", "s", "scopes").fails(4, "mcall auth s")


def test_login_through_headless_chromium(mcall, url):
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "install chromium"
    # Its sandbox does not start as root or in a container. No name resolves, so it stays on this machine.
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={mcall.root}/profile"]
    browser = mcall.write("browser", f'#!/bin/sh\n{shlex.join([chromium, *flags])} --dump-dom "$1" > a; mv a page\n')
    browser.chmod(0o700)
    mcall.configure(s={"url": url})
    mcall("auth", "s", env={"BROWSER": browser}, timeout=120).ok()
    wait_until((mcall.cwd / "page").exists)
    assert "mcall is logged in" in (mcall.cwd / "page").read_text()
    mcall("call", "s", "scopes").prints("notes\n")
