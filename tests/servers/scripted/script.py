"""The test's orders, and the journals in which the server reports back."""

import fcntl
import json
import os
import time


class Script:
    def __init__(self, directory):
        self.directory = directory
        self.loaded = (None, {})

    def get(self, key, default=None):
        """A setting as it is now: a test may replace the script while the server runs."""
        path = self.directory / "script.json"
        status = path.stat()
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
        if stamp != self.loaded[0]:
            self.loaded = (stamp, json.loads(path.read_bytes()))
        return self.loaded[1].get(key, default)

    def record(self, journal, **entry):
        if journal in self.get("unrecorded", []):
            return
        with open(self.directory / f"{journal}.jsonl", "ab", buffering=0) as file:
            file.write(json.dumps({"pid": os.getpid(), "time": time.time(), **entry}).encode() + b"\n")

    def fault(self, occasion):
        """The steps of the first fault that is due on this occasion, or None."""
        for fault in self.get("faults", []):
            if fault["on"] == occasion and self._is_due(fault):
                return [[step] if isinstance(step, str) else step for step in fault["steps"]]
        return None

    def _is_due(self, fault):
        if fault["times"] is None:
            return True
        # The count is a file's length, so that it outlives a server that the fault kills.
        with open(self.directory / f"fault-{fault['id']}", "ab", buffering=0) as tally:
            fcntl.flock(tally, fcntl.LOCK_EX)
            tally.write(b".")
            return tally.tell() <= fault["times"]
