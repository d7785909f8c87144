"""Finds the executable that was installed with this package. One on PATH may be another version."""

import os
import sys


def find() -> str:
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    is_in_prefix = os.path.basename(packages) in ("site-packages", "dist-packages")
    # Otherwise it is an editable install, or one by `pip install --target`, which puts `bin` among the packages.
    prefix = os.path.normpath(os.path.join(packages, "../../..")) if is_in_prefix else sys.prefix
    beside = os.path.join(packages, "bin", "mcall")
    return beside if os.path.isfile(beside) else os.path.join(prefix, "bin", "mcall")
