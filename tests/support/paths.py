"""Where the binary and the installed servers are."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
SERVERS = REPOSITORY / "tests/servers"
BINARY = Path(os.environ.get("MCALL_BIN", REPOSITORY / "target/release/mcall")).absolute()
TEST_ENV = Path(os.environ.get("MCALL_TEST_ENV", REPOSITORY / "target/test-env")).absolute()
NODE_MODULES = TEST_ENV / "node/node_modules"
PYTHON_BIN = TEST_ENV / "python/bin"


def required(path):
    assert path.exists(), f"{path} is missing: run scripts/test"
    return str(path)
