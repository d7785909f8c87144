"""Holds mcall under load and kills, and checks that large results cost linear time and bounded memory.

    target/test-env/python/bin/python bench/soak.py

It needs Linux and what `scripts/test` installs and builds; MCALL_BIN names another binary. It prints a line per
check, and exits 1 if any failed.
"""

import argparse
import contextlib
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import Mcall, Result, fault, wait_until

MEGABYTE = 1_000_000
PIECE = 100_000
# A call that takes this long has hung.
HANG_SECONDS = 120
SERVER_KINDS = [("stdio", "modern"), ("stdio", "legacy"), ("http", "modern"), ("http", "legacy"), ("sse", "legacy")]
# Exit codes, each with the numbers of executions that it may stand for.
TRUTHFUL = {0: {1}, 3: {0}, 5: {0, 1}}
failures = []


def check(holds, claim):
    print(f"{'ok  ' if holds else 'FAIL'} {claim}", flush=True)
    if not holds:
        failures.append(claim)


def check_none(offenders, claim):
    check(not offenders, claim + (f": {len(offenders)} did, such as {offenders[0]}" if offenders else ""))


@contextlib.contextmanager
def scratch_home():
    mcall = Mcall()
    try:
        yield mcall
    finally:
        left = []
        try:
            mcall.close()
        except AssertionError as error:
            left.append(error)
        check_none(left, "no process stayed")


def memory(pid, field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


class Soak:
    def __init__(self, mcall, options):
        self.mcall, self.options = mcall, options
        self.servers = {}
        for number in range(options.servers):
            transport, era = SERVER_KINDS[number % len(SERVER_KINDS)]
            name = f"server{number}"
            self.servers[name] = mcall.scripted(name, transport=transport, era=era, unrecorded=["received"])
        self.chance = random.Random(options.seed)
        self.plan = self.chance.choices(list(self.servers), k=options.calls)
        self.kills = Counter()
        self.samples = []

    def call(self, number):
        """The result, or None for a call that hung."""
        words = [self.plan[number], "write", f"id={number}"]
        try:
            done = subprocess.run(
                [self.mcall.binary, *words],
                env=self.mcall.env,
                cwd=self.mcall.cwd,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=HANG_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return None
        return Result(words, done.returncode, done.stdout, done.stderr.decode())

    def kill_one(self, spare_daemon):
        if not spare_daemon and self.kills.total() % 3 == 0:
            kind, pids = "daemon", [self.mcall.daemon().get("pid")]
        else:
            name = self.chance.choice(list(self.servers))
            if self.servers[name].listener:
                self.servers[name].stop()
                self.servers[name].start()
                self.kills["server"] += 1
                return
            kind, pids = "server", [each["pid"] for each in self.mcall.daemon()["servers"] if each["name"] == name]
        for pid in filter(None, pids):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                self.kills[kind] += 1

    def keep_killing(self, spare_daemon, over):
        while not over.wait(self.options.kill_every):
            self.kill_one(spare_daemon)

    def keep_sampling(self, over):
        daemon = psutil.Process(wait_until(lambda: self.mcall.daemon().get("pid")))
        while not over.wait(0.1):
            self.samples.append((daemon.memory_info().rss, daemon.num_fds()))

    def run_phase(self, numbers, spare_daemon):
        over = threading.Event()
        with ThreadPoolExecutor(2) as watchers, ThreadPoolExecutor(self.options.parallel) as callers:
            watches = [watchers.submit(self.keep_killing, spare_daemon, over)]
            if spare_daemon:
                watches.append(watchers.submit(self.keep_sampling, over))
            try:
                results = list(callers.map(self.call, numbers))
            finally:
                over.set()
        for watch in watches:
            watch.result()
        return results

    def run(self):
        # A daemon that keeps being killed has no time to leak, so the second half kills only servers.
        half, started = self.options.calls // 2, time.monotonic()
        results = self.run_phase(range(half), spare_daemon=False)
        results += self.run_phase(range(half, self.options.calls), spare_daemon=True)
        codes = Counter(result.code for result in results if result)
        seconds = time.monotonic() - started
        print(f"{len(results)} calls in {seconds:.0f} s; exit codes {dict(codes)}; killed {dict(self.kills)}")
        check(self.kills["daemon"] and self.kills["server"], "both the daemon and servers were killed")
        check(codes[0] >= 0.8 * len(results), f"most calls succeeded: {codes[0] / len(results):.1%}")
        self.judge_calls(results)
        self.judge_daemon()

    def judge_calls(self, results):
        ran_on = defaultdict(list)
        for name, server in self.servers.items():
            for execution in server.executions:
                ran_on[int(execution["arguments"]["id"])].append(name)
        ended = {number: result for number, result in enumerate(results) if result}
        check_none([number for number, result in enumerate(results) if not result], "no call hung")
        check_none([number for number, names in ran_on.items() if len(names) > 1], "no call ran twice")
        check_none(
            [number for number, names in ran_on.items() if names[0] != self.plan[number]],
            "no call ran on the wrong server",
        )
        check_none(
            [
                result
                for number, result in ended.items()
                if result.stdout != ("" if result.code else f"wrote {number}\n")
            ],
            "no caller got a wrong answer",
        )
        check_none(
            [result for number, result in ended.items() if len(ran_on[number]) not in TRUTHFUL.get(result.code, ())],
            "no exit code lied",
        )

    def judge_daemon(self):
        # The first quarter is warm-up. The slack is for what parallel calls hold at any moment.
        quarter = len(self.samples) // 4
        check(quarter > 0, f"the daemon was sampled {len(self.samples)} times")
        if not quarter:
            return
        (early_memory, early_descriptors), (late_memory, late_descriptors) = (
            map(statistics.median, zip(*part, strict=True))
            for part in (self.samples[quarter : 2 * quarter], self.samples[-quarter:])
        )
        check(
            late_memory <= early_memory * 1.1 + MEGABYTE,
            f"the daemon's memory is flat: {early_memory / MEGABYTE:.1f} MB, then {late_memory / MEGABYTE:.1f} MB",
        )
        check(
            late_descriptors <= early_descriptors + self.options.parallel,
            f"the daemon's descriptors are flat: {early_descriptors:.0f}, then {late_descriptors:.0f}",
        )


def fetch(mcall, size):
    """Returns the seconds and the peak memory of one command. The output is not kept: a child's peak includes ours."""
    started = time.monotonic()
    process = mcall.start(f"s{size}", "big", f"size={size}")
    received = sum(map(len, iter(lambda: process.stdout.read1(1 << 20), b"")))
    _, status, usage = os.wait4(process.pid, 0)
    assert (status, received) == (0, size + 1), process.stderr.read()
    return time.monotonic() - started, usage.ru_maxrss * 1024


def large_result(size, framing):
    """Written piece by piece: a server that builds it whole takes most of the time, and more than ten times as much."""
    opening = {"stdio": [], "HTTP": [("stream", "application/json")], "event stream": [("write", "data: ")]}[framing]
    head, tail = '{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"', '"}]}}\n\n'
    return fault("tools/call", *opening, ("write", head), ("write", "x" * PIECE, size // PIECE), ("write", tail))


def check_large_results(framing, size, uses_daemon=True):
    label, transport = (
        framing + ("" if uses_daemon else " without the daemon"),
        "stdio" if framing == "stdio" else "http",
    )
    with scratch_home() as mcall:
        mcall.env |= {} if uses_daemon else {"MCP_NO_DAEMON": "1"}
        for each in (size // 10, size):
            mcall.scripted(f"s{each}", transport=transport, faults=[large_result(each, framing)])
            mcall("ping", f"s{each}").ok()
        daemon = mcall.daemon().get("pid")
        resting = daemon and memory(daemon, "VmRSS")
        small, large = zip(*[(fetch(mcall, size // 10), fetch(mcall, size)) for _ in range(9)], strict=True)
        small_time, large_time = (statistics.median(seconds for seconds, _ in runs) for runs in (small, large))
        ratio = large_time / small_time
        check(ratio <= 12, f"{label}: {size / MEGABYTE:g} MB takes {large_time:.3f} s, {ratio:.1f} times a tenth of it")
        peaks = {"command": max(peak for _, peak in large)} | ({"daemon": memory(daemon, "VmHWM")} if daemon else {})
        for name, peak in peaks.items():
            check(peak <= 3 * size, f"{label}: the {name} peaks at {peak / MEGABYTE:.0f} MB")
        if daemon:
            time.sleep(2)
            kept = memory(daemon, "VmRSS") - resting
            check(kept <= 5 * MEGABYTE, f"{label}: the daemon keeps {kept / MEGABYTE:.1f} MB more than before")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=50_000, help="0 leaves out the soak")
    parser.add_argument("--parallel", type=int, default=64)
    parser.add_argument("--servers", type=int, default=10)
    parser.add_argument("--kill-every", type=float, default=3, metavar="SECONDS")
    parser.add_argument("--megabytes", type=int, default=100, help="the large result; 0 leaves it out")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if size := options.megabytes * MEGABYTE:
        for framing in ("stdio", "HTTP", "event stream"):
            check_large_results(framing, size)
        check_large_results("HTTP", size, uses_daemon=False)
    if options.calls:
        with scratch_home() as mcall:
            Soak(mcall, options).run()
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
