"""`python -m mcall` is the `mcall` command."""

import os
import sys

from ._executable import find

os.execv(find(), ["mcall", *sys.argv[1:]])
