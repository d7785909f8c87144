"""These tests import the installed package as `api`; the `mcall` fixture is still the command and its scratch home."""

import os
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def scratch_home(mcall, monkeypatch):
    """Moves this process into the scratch home."""
    mcall.env |= {name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ}
    for name in list(os.environ):
        if name != "PYTEST_CURRENT_TEST":
            monkeypatch.delenv(name)
    for name, value in mcall.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(mcall.cwd)


@pytest.fixture
def mode(mode, mcall, monkeypatch):
    if mode == "direct":
        monkeypatch.setenv("MCP_NO_DAEMON", "1")
    return mode


@pytest.fixture
def script(mcall):
    """Starts Python source in an interpreter of its own."""
    return lambda source, **options: mcall.start("-c", textwrap.dedent(source), program=sys.executable, **options)
