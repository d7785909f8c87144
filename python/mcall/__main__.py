"""`python -m mcall` is the `mcall` command."""

import os
import subprocess
import sys

from ._executable import find

if sys.platform == "win32":
    # There, `execv` returns to the shell without waiting.
    sys.exit(subprocess.call([find(), *sys.argv[1:]]))
os.execv(find(), ["mcall", *sys.argv[1:]])
