"""The official conformance suite, with tests/conformance/driver as its client."""

import json
import os
import shlex
import subprocess

import pytest
import yaml

from support.paths import BINARY, NODE_MODULES, REPOSITORY, required

SUITE = NODE_MODULES / "@modelcontextprotocol/conformance"
DRIVER = REPOSITORY / "tests/conformance/driver"
OPTIONAL = [
    ("2026-07-28", "json-schema-2020-12-preservation"),
    ("2026-07-28", "auth/client-credentials-basic"),
    ("2026-07-28", "auth/client-credentials-jwt"),
    ("2025-11-25", "auth/client-credentials-basic"),
    ("2025-11-25", "auth/client-credentials-jwt"),
    ("2025-03-26", "auth/2025-03-26-oauth-metadata-backcompat"),
    ("2025-03-26", "auth/2025-03-26-oauth-endpoint-fallback"),
]


def required_by(revision, count):
    with open(required(SUITE / f"requirements/{revision}.yaml")) as file:
        scenarios = yaml.safe_load(file)["client"]
    assert len(scenarios) == count
    return [(revision, scenario) for scenario in scenarios]


@pytest.mark.parametrize(
    ("revision", "scenario"), required_by("2026-07-28", 32) + required_by("2025-11-25", 18) + OPTIONAL
)
def test_scenario(revision, scenario, tmp_path):
    command = ["node", "-r", DRIVER.with_name("loopback.cjs"), "--import", DRIVER.with_name("node20.mjs")]
    command += [SUITE / "dist/index.js", "client", "--output-dir", tmp_path]
    command += ["--command", shlex.quote(str(DRIVER)), "--scenario", scenario, "--spec-version", revision, "--force"]
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "MCALL_BIN": required(BINARY)}
    run = subprocess.run(command, env=env, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    results = next(tmp_path.rglob("checks.json"), None)
    assert results, run.stderr
    checks = json.loads(results.read_text())
    faults = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
    assert (run.returncode, faults) == (0, []), (results.parent / "stderr.txt").read_text() + run.stderr[-1500:]
    assert any(check["status"] == "SUCCESS" for check in checks)
