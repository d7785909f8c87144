"""Times mcall beside its peers and the floor: python3 bench/speed [CASE...]

It needs Linux and what `scripts/test` installs and builds. Peers are taken from PATH, and left out if missing.
"""

import os
import sys
import tempfile
from pathlib import Path

from command_cases import cold, config, http, parallel, search, warm
from size_cases import large, many
from stream_cases import batch, python, serve

CASES = {
    case.__name__: case for case in [warm, http, cold, config, parallel, search, batch, serve, python, large, many]
}

if not set(sys.argv[1:]) <= set(CASES):
    sys.exit(f"{__doc__}\nCases: {' '.join(CASES)}")
with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
    # Two levels into a repository, so that looking for project files costs what it does in real use.
    directory = Path(scratch, "project/src/module")
    directory.mkdir(parents=True)
    Path(scratch, "project/.git").mkdir()
    os.chdir(directory)
    for name in sys.argv[1:] or CASES:
        CASES[name](Path(scratch))
