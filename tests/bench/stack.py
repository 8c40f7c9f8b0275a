#!/usr/bin/env python3
"""Times the first `py-stack all --json` after attaching, and its peers. Fails on a missed goal."""

import json
import os
import statistics
import subprocess
import sys
import time

from common import attached, install_peers, matrix, parse_options, started, usage

PEERS = {"austin": ["--where"], "py-spy": ["dump", "--pid"], "pystack": ["remote"]}
COMPARED, TENFOLD, DEEP, WIDE = (100, 200), (100, 2000), (1, 100_000), (2000, 10)
TASKS = 10_000


OUTPUT = bytearray(b" " * (64 << 20))  # touched now, so that its page faults are not timed


def drain(session, command):
    """Runs a command and returns the size of its output, which it leaves in OUTPUT."""
    session.send(command)
    size, end = 0, b"\0done 1\0"
    while not OUTPUT.endswith(end, 0, size):
        count = os.readv(session.process.stdout.fileno(), [memoryview(OUTPUT)[size:]])
        size += count
        assert count and not OUTPUT.endswith(b"\0done 0\0", 0, size), OUTPUT[:size][-1000:]
    return size - len(end)


def time_command(debugger, threads, depth):
    """Seconds until the last byte has left the debugger, and how far its peak memory rose."""
    with attached(debugger, "sizes.py", "threads", threads, depth) as (session, _):
        pid = session.process.pid
        usage.reset_peak(pid)
        before, start = usage.megabytes(pid), time.perf_counter()
        size = drain(session, "py-stack all --json")
        seconds, growth = time.perf_counter() - start, usage.megabytes(pid) - before
    shown = [t for t in json.loads(OUTPUT[:size])["threads"] if t["name"] != "MainThread"]
    assert [(t["verdict"], len(t["frames"])) for t in shown] == [("complete", depth)] * threads
    return seconds, growth


def time_tasks(debugger):
    with attached(debugger, "tasks.py", TASKS) as (session, _):
        start = time.perf_counter()
        output = session.run("py-stack all --tasks --json")
        seconds = time.perf_counter() - start
    workers = [t for t in json.loads(output)["tasks"] if t["name"].startswith("worker-")]
    assert [(len(t["frames"]), len(t["awaited_by"])) for t in workers] == [(2, 1)] * TASKS
    return seconds


def time_peer(name, pid):
    command = [matrix.ENVIRONMENTS / "peers/bin" / name, *PEERS[name], str(pid)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, timeout=60, check=False)
    seconds = time.perf_counter() - start
    frames = (result.stdout + result.stderr).count(b"descend")
    assert frames >= COMPARED[0] * (COMPARED[1] - 4), f"{name} showed {frames}: {result.stderr}"
    return seconds


def report(name, shape, runs, more=""):
    median = statistics.median(runs)
    spread = f"({min(runs):.3f} to {max(runs):.3f})"
    print(f"{name:8} {shape[0]:4} x {shape[1]:<6} {median:6.3f} s {spread} {more}", flush=True)
    return median


def measure(debugger, shape, runs):
    times, memory = zip(*(time_command(debugger, *shape) for _ in range(runs)))
    return report(debugger, shape, times, f"+{max(memory):.0f} MB"), max(memory)


def main():
    options = parse_options(__doc__, python="3.13")  # the newest that all the peers read
    if not install_peers():
        return "The peers could not be installed."
    with started("sizes.py", "threads", *COMPARED) as target:
        times = {n: [time_peer(n, target.pid) for _ in range(options.runs)] for n in PEERS}
    peers = {name: report(name, COMPARED, runs) for name, runs in times.items()}
    missed = []
    for debugger in options.debuggers:
        compared, _ = measure(debugger, COMPARED, options.runs)
        tenfold, _ = measure(debugger, TENFOLD, min(options.runs, 3))
        deep, deep_megabytes = measure(debugger, DEEP, min(options.runs, 3))
        measure(debugger, WIDE, 1)
        times_of_tasks = [time_tasks(debugger) for _ in range(min(options.runs, 3))]
        tasks = report(debugger, (TASKS, 2), times_of_tasks, "tasks")
        goals = {
            "10,000 tasks in 1 s": tasks < 1,
            "no slower than Austin": compared <= peers["austin"],
            "ten times the frames in about ten times the time": tenfold <= 12 * compared,
            "100,000 frames in 1 s and 100 MB": deep < 1 and deep_megabytes < 100,
        }
        missed += [f"{debugger} missed: {goal}" for goal, met in goals.items() if not met]
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
