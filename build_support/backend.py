"""maturin's build backend, which also puts the `mcall` executable in the wheel.

maturin builds a module or an executable, never both. Its `--profile` and `--target` apply to both here:

    pip wheel . -C maturin.build-args="--profile dev"
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, Any] | None

SCRIPTS = Path("wheel-data/scripts")
# Every hook fails without it, and git cannot hold it empty.
SCRIPTS.mkdir(parents=True, exist_ok=True)
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    add_executable(config_settings)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    add_executable(config_settings)
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def add_executable(settings: Settings) -> None:
    if shutil.which("cargo") is None:
        raise SystemExit("building mcall from source needs Rust, but cargo is not on PATH: see https://rustup.rs")
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    command = ["cargo", "build", "--locked", "--package", "mcall", "--profile", chosen.profile]
    command += ["--target", chosen.target] if chosen.target else []
    report = subprocess.run([*command, "--message-format=json-render-diagnostics"], check=True, stdout=subprocess.PIPE)
    messages = map(json.loads, report.stdout.splitlines())
    executable = next(message["executable"] for message in messages if message.get("executable"))
    shutil.rmtree(SCRIPTS)
    SCRIPTS.mkdir()
    shutil.copy(executable, SCRIPTS)
