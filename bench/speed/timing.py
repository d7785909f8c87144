"""Times contenders in turns, so that a busy moment of the machine costs them all alike."""

import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass, field


@dataclass
class Process:
    """A whole process, from its spawn to its exit, with its output read through a pipe."""

    words: list
    env: dict
    expected: bytes = b""
    stdin: str = os.devnull
    # Untimed, after each run.
    reset: object = field(default=lambda: None)

    def __call__(self):
        reader, writer = os.pipe()
        streams = [(os.POSIX_SPAWN_OPEN, 0, self.stdin, os.O_RDONLY, 0), (os.POSIX_SPAWN_DUP2, writer, 1)]
        began = time.perf_counter()
        child = os.posix_spawn(self.words[0], self.words, self.env, file_actions=streams)
        os.close(writer)
        chunks = list(iter(lambda: os.read(reader, 1 << 16), b""))
        _, status = os.waitpid(child, 0)
        elapsed = time.perf_counter() - began
        os.close(reader)
        # A fast failure must not pass for a fast call.
        if status or self.expected not in b"".join(chunks):
            raise SystemExit(f"{self.words} gave status {status} and {b''.join(chunks)[:300]}")
        self.reset()
        return elapsed


class Pipe:
    """One request at a time to a stdio server: the least that any client could do."""

    def __init__(self, words, env, request, calls=1):
        self.server = subprocess.Popen(
            words, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.request, self.calls = request, calls
        hello = b'"params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"b","version":"1"}}'
        self.ask(b'{"jsonrpc":"2.0","id":0,"method":"initialize",%s}\n' % hello)
        os.write(self.server.stdin.fileno(), b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def ask(self, request):
        self.server.stdin.write(request)
        self.server.stdin.flush()
        while b'"result"' not in (line := self.server.stdout.readline())[:60]:
            if not line or b'"error"' in line[:60]:
                raise SystemExit(f"{self.server.args} answered {line[:300]}")

    def __call__(self):
        began = time.perf_counter()
        for _ in range(self.calls):
            self.ask(self.request)
        return time.perf_counter() - began

    def close(self):
        self.server.kill()
        self.server.communicate()


def race(title, contenders, rounds, per=1):
    """Prints and returns the median seconds of each contender that is not None. Ratios are to the first."""
    contenders = {name: run for name, run in contenders.items() if run}
    times, order, shuffle = {name: [] for name in contenders}, list(contenders), random.Random(0).shuffle
    for round_ in range(-max(1, rounds // 20), rounds):
        shuffle(order)
        for name in order:
            elapsed = contenders[name]()
            if round_ >= 0:
                times[name].append(elapsed / per)
    medians = {name: statistics.median(values) for name, values in times.items()}
    print(f"\n{title} ({rounds} rounds)")
    first = next(iter(medians.values()))
    for name, median in medians.items():
        print(f"  {name:<44} {median * 1e3:10.3f} ms {median / first:8.2f}x", flush=True)
    for run in contenders.values():
        getattr(run, "close", lambda: None)()
    return medians
