"""A scriptable MCP server: `python scripted DIRECTORY`. tests/README.md describes DIRECTORY/script.json."""

import sys
from pathlib import Path

from script import Script

script = Script(Path(sys.argv[1]))
script.record("starts")
if script.get("transport", "stdio") == "stdio":
    from over_stdio import serve
else:
    from web import serve
serve(script)
