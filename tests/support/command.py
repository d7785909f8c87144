"""Runs the real binary in a scratch home."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from .paths import BINARY, required
from .processes import PATIENCE, is_running, processes_under, wait_until
from .scripted import Scripted
from .terminal import Terminal


@dataclass
class Result:
    words: list
    code: int
    stdout_bytes: bytes
    stderr: str

    def __repr__(self):
        streams = f"stdout: {self.stdout_bytes[:2000]}\nstderr: {self.stderr[:2000]}"
        return f"{str(self.words)[:400]} exited {self.code}\n{streams}"

    @property
    def stdout(self):
        return self.stdout_bytes.decode()

    @property
    def json(self):
        return json.loads(self.stdout_bytes)

    @property
    def events(self):
        """Standard output as NDJSON."""
        return [json.loads(line) for line in self.stdout_bytes.splitlines()]

    @property
    def error(self):
        """The object that `-f json` prints last on stderr."""
        return json.loads(self.stderr.splitlines()[-1])

    def ok(self):
        """Asserts exit 0."""
        assert self.code == 0, self
        return self

    def prints(self, stdout):
        """Asserts exit 0, exactly this on stdout, and nothing on stderr."""
        assert (self.code, self.stderr) == (0, ""), self
        assert self.stdout_bytes == (stdout.encode() if isinstance(stdout, str) else stdout), self
        return self

    def fails(self, code, *facts):
        """Asserts this exit code, nothing on stdout, and each fact on stderr."""
        assert (self.code, self.stdout_bytes) == (code, b""), self
        for fact in facts:
            assert str(fact) in self.stderr, f"stderr does not name {fact!r}: {self}"
        return self


class Background(subprocess.Popen):
    def finish(self, input=None, timeout=PATIENCE):
        stdout, stderr = self.communicate(input, timeout)
        return Result(self.args[1:], self.returncode, stdout or b"", (stderr or b"").decode())


class Mcall:
    def __init__(self):
        self.binary = required(BINARY)
        # Not pytest's own directory, whose long name would not fit a socket's path.
        self.root = Path(tempfile.mkdtemp(prefix="mcall-")).resolve()
        self.home, self.cwd, self.runtime = self.root / "home", self.root / "work", self.root / "run"
        for directory in (self.home, self.cwd, self.runtime, self.root / "tmp"):
            directory.mkdir(mode=0o700)
        self.config_file = self.home / ".config/mcall/servers.json"
        self.cache = self.home / ".cache/mcall"
        self.state = self.home / ".local/state/mcall"
        self.env = {
            "PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "XDG_CONFIG_HOME": str(self.config_file.parent.parent),
            "XDG_CACHE_HOME": str(self.cache.parent),
            "XDG_STATE_HOME": str(self.state.parent),
            "XDG_RUNTIME_DIR": str(self.runtime),
        }
        # For Popen, on every command.
        self.options = {}
        self.entries = {}
        self.cleanup = contextlib.ExitStack()

    def __call__(self, *words, input=None, timeout=PATIENCE, **options):
        """Runs to the end. Standard input is /dev/null unless `input` (text or bytes) or `stdin` is given."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.start(*words, **options).finish(input.encode() if isinstance(input, str) else input, timeout)

    def start(self, *words, env=None, cwd=None, program=None, **options):
        """Starts in the background. `env` adds variables, or with None removes them; the rest goes to Popen."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        variables = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        command = [program or self.binary, *map(str, words)]
        process = Background(
            command, env=variables, cwd=cwd or self.cwd, start_new_session=True, **streams | self.options | options
        )
        self.cleanup.callback(end, process)
        return process

    def shell(self, line, **options):
        """Runs a line of bash, with `mcall` on PATH."""
        return self("-o", "pipefail", "-c", line, program="bash", **options)

    def terminal(self, *words, env=None, paused=False, **options):
        """Starts on a pseudo-terminal."""
        env = {"TERM": "xterm-256color"} | (env or {})
        terminal = Terminal(lambda **streams: self.start(*words, env=env, **streams | options), paused)
        self.cleanup.callback(terminal.close)
        return terminal

    def write(self, path, content):
        """Writes bytes, text or (anything else) JSON, at a path that is absolute or in the working directory."""
        path = self.cwd / path
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, entries=None, **more):
        """Adds or replaces entries in the user's own config file."""
        self.entries |= (entries or {}) | more
        self.write(self.config_file, {"mcpServers": self.entries})

    def scripted(self, name="s", entry=None, **script):
        """Sets up a scripted server and configures it as `name`, with the extra keys of `entry`."""
        server = Scripted(Path(tempfile.mkdtemp(prefix="server-", dir=self.root)), **script)
        self.cleanup.callback(server.stop)
        if name is not None:
            self.configure({name: server.entry | (entry or {})})
        return server

    def daemon(self, **options):
        return self("daemon", "status", "-f", "json", **options).ok().json

    def processes(self):
        """Every live process that this test has caused."""
        return processes_under(self.root)

    def close(self):
        """Stops the daemon, and fails if any process is left."""
        try:
            self.cleanup.close()
            daemon = self.daemon().get("pid")
            self("daemon", "stop")
            with contextlib.suppress(AssertionError):
                wait_until(lambda: not self.processes() and not (daemon and is_running(daemon)), 10)
        finally:
            left = []
            for process in self.processes():
                with contextlib.suppress(psutil.Error):
                    left.append(process.cmdline())
                    process.kill()
            self.cleanup.close()
            shutil.rmtree(self.root, ignore_errors=True)
        assert not left, f"processes were left behind: {left}"
        assert not (daemon and is_running(daemon)), "the daemon was left behind"


def end(process):
    """Ends a command that the test left running: kindly first, so that it can end its own servers."""
    with process:
        if process.poll() is None:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
