"""Runs Tachyon, py-spy and Austin on a process, as fast as each can go or at 1 kHz."""

import contextlib
import math
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from common import matrix

from harness.process import spawn

TACHYON_PYTHON = "3.15"  # Tachyon reads only its own version
OLDER_PYTHON = "3.13"  # the newest that py-spy and Austin read
PROGRAMS = matrix.ENVIRONMENTS / "peers/bin"
_CAPTURED = r"Captured (\d+) samples? in ([\d.]+)"
_COLON_FRAME = r".*:(.+):(-?\d+)"
_BRACKET_FRAME = r"(.+) \(.*?(?::(\d+))?\)"


def _start(*command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return spawn(
        command, environment={"LC_ALL": "C", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}, **pipes
    )


def _finish(process, seconds):
    return process.communicate(timeout=60 + 2 * seconds)[0]


def _find(pattern, text):
    match = re.search(pattern, text)
    assert match, f"A peer's output lacks {pattern}:\n{text[-2000:]}"
    return [float(number) for number in match.groups()]


def _read_stacks(frame_pattern):
    """Leaves out threads, markers such as <GC>, and the stacks that a peer itself calls invalid."""
    counts = Counter()
    Path("peer.out").touch()  # a peer that gives up writes none
    with Path("peer.out").open(errors="replace") as rows:
        for row in rows:
            stack, _, count = row.strip().rpartition(" ")
            if count.isdigit() and not stack.startswith("#") and ":INVALID:" not in stack:
                is_austin = re.match(r"P\d+;T", stack)  # whose number is a time
                counts[stack] += 1 if is_austin else int(count)
    stacks = Counter()
    for stack, count in counts.items():
        matches = filter(None, (re.fullmatch(frame_pattern, part) for part in stack.split(";")))
        frames = tuple((m[1], max(int(m[2] or 0), 0) or None) for m in matches)
        if frames:
            stacks[frames] += count
    return stacks


def _start_tachyon(pid, seconds, rate, *options):
    command = [matrix.find_python(TACHYON_PYTHON), "-m", "profiling.sampling", "attach", "-a"]
    return _start(*command, "-r", rate, "-d", math.ceil(seconds), "-o", "peer.out", *options, pid)


def tachyon_slice(pid, seconds):
    """Samples at 1 kHz, with stops. It takes whole seconds, and reports as they end."""
    process = _start_tachyon(pid, seconds, "1khz", "--blocking", "--binary")
    output = ""
    while "Captured" not in output and (line := process.stdout.readline()):
        output += line
    end = time.monotonic()
    _finish(process, seconds)
    ticks, seconds = _find(_CAPTURED, output.replace(",", ""))
    return {"ticks": ticks, "seconds": seconds, "window": (end - seconds, end - 0.02)}


def _tachyon(pid, seconds, *options):
    """Returns the accepted ticks and the seconds."""
    output = _finish(_start_tachyon(pid, seconds, "1000khz", *options), seconds)
    ticks, seconds = _find(_CAPTURED, output)
    [errors] = _find(r"Error rate: ([\d.]+)", output)
    return ticks * (1 - errors / 100), seconds


def tachyon_rate(pid, seconds, *options):
    ticks, seconds = _tachyon(pid, seconds, "--binary", *options)
    return ticks / seconds


def tachyon_stacks(pid, seconds):
    _, seconds = _tachyon(pid, seconds, "--collapsed")
    return _read_stacks(_COLON_FRAME), seconds


def _austin(pid, seconds, *options):
    options = ["-i", 1, "-x", math.ceil(seconds), "-o", "peer.out", *options]
    output = _finish(_start(PROGRAMS / "austin", *options, "-p", pid), seconds)
    output = re.sub(r"\x1b\[[\d;]*m", "", output)
    errors, samples = _find(r"Error rate : (\d+)/(\d+)", output)
    [seconds] = _find(r"Sampling duration : ([\d.]+) s", output)
    return samples - errors, seconds


def austin_rate(pid, seconds, threads):
    samples, seconds = _austin(pid, seconds, "--binary")
    return samples / threads / seconds


def austin_stacks(pid, seconds):
    _, seconds = _austin(pid, seconds)
    return _read_stacks(_COLON_FRAME), seconds


def _py_spy(pid, seconds, *options):
    """Returns the stacks, and when the sampling began and ended."""
    # Its --duration is a count of ticks in disguise, and is overrun at a rate that it cannot hold.
    options = [*options, "--idle", "--format", "raw", "-o", "peer.out"]
    process = _start(PROGRAMS / "py-spy", "record", *options, "--pid", pid)
    banner = process.stdout.readline()
    assert "Sampling process" in banner, banner
    start = time.monotonic()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=seconds)
    process.send_signal(signal.SIGINT)
    end = time.monotonic()
    _finish(process, seconds)
    return _read_stacks(_BRACKET_FRAME), start, end


def py_spy_stacks(pid, seconds):
    stacks, start, end = _py_spy(pid, math.ceil(seconds), "--nonblocking", "--rate", 10**6)
    return stacks, end - start


def py_spy_slice(pid, seconds, *options, rate=1000):
    """Samples with stops. Each tick has one stack of the main thread."""
    stacks, start, end = _py_spy(pid, seconds, *options, "--rate", rate)
    ticks = sum(count for frames, count in stacks.items() if "<module>" in dict(frames))
    return {"ticks": ticks, "seconds": end - start, "window": (start, end)}


RECORDERS = {
    "Tachyon": (TACHYON_PYTHON, tachyon_stacks),
    "py-spy": (OLDER_PYTHON, py_spy_stacks),
    "Austin": (OLDER_PYTHON, austin_stacks),
}
