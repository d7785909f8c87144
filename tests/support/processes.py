"""Waiting for things, and finding processes."""

import contextlib
import os
import re
import signal
import subprocess
import time

import psutil

# Generous, since it only bounds a test that fails.
PATIENCE = 30


def wait_until(condition, seconds=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        if is_running(pid):
            os.kill(pid, signal.SIGCONT)


def processes_under(root):
    """The live processes whose environment or command line names this scratch directory."""
    found = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if any(str(root) in word for word in [process.environ().get("HOME", ""), *process.cmdline()]):
                found.append(process)
    return found


class Listener:
    """A server that a test starts itself, and that prints `listening on URL`."""

    def __init__(self, command, log, env=None):
        with open(log, "w") as output:
            self.process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )

        def announcement():
            assert self.process.poll() is None, f"{command} exited: {log.read_text()}"
            return re.search(r"listening on (http\S+)\n", log.read_text())

        try:
            self.url = wait_until(announcement, 60)[1]
        except AssertionError:
            self.stop()
            raise

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
