"""Finds the executable that was installed with this package. One on PATH may be another version."""

import os
import sys


def find() -> str:
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    if sys.platform == "win32":
        name, scripts = "mcall.exe", "Scripts"
        up = "../.." if os.path.basename(os.path.dirname(packages)).lower() == "lib" else ".."
    else:
        name, scripts, up = "mcall", "bin", "../../.."
    # `pip install --target` puts it among the packages.
    if os.path.isfile(beside := os.path.join(packages, "bin", name)):
        return beside
    is_editable = os.path.basename(packages) not in ("site-packages", "dist-packages")
    return os.path.normpath(os.path.join(sys.prefix if is_editable else os.path.join(packages, up), scripts, name))
