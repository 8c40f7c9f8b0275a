"""How much sampling at 1 kHz slows ordinary programs."""

import array
import contextlib
import functools
import math
import random
import signal
import statistics
import sys
import threading
import time
from collections import Counter
from typing import NamedTuple

import peers
from common import SHELL, chosen, debugging, matrix, policy_flags, scratch
from tables import MISSED, NOISY, Table, at_most

from harness.profiles import find_summary
from harness.target import Target

START_SECONDS = 0.05  # of each slice, left out
SHELL_SECONDS = 0.3  # added to a slice, for the start and the end of the command
AIM = 0.03


class Case(NamedTuple):
    program: str
    arguments: tuple  # the first is the number of idle threads
    python: str
    must: float


CASES = {
    "parsers": Case("parsers.py", (0,), "3.15", 0.10),
    "pandas": Case("dataframes.py", (0,), "3.13", 0.10),  # which has no build for 3.15
    "flask": Case("web_service.py", (0, "pool"), "3.15", 0.10),
    "flask-spawn": Case("web_service.py", (0, "spawn"), "3.15", 0.10),
    "parsers-idle": Case("parsers.py", (200,), "3.15", 0.15),
    "pandas-idle": Case("dataframes.py", (200,), "3.13", 0.15),
    "flask-idle": Case("web_service.py", (200, "pool"), "3.15", 0.15),
    "parsers-3.10": Case("parsers.py", (0,), "3.10", 0.15),
}


@contextlib.contextmanager
def _working(case, python):
    if case.program != "parsers.py":
        python = f"apps-{python}"
    with scratch(), contextlib.ExitStack() as stack:
        executable = matrix.find_python(python)
        if not executable:
            sys.exit(f"There is no environment {python}; see tools/environments.txt")
        target = stack.enter_context(Target(case.program, *case.arguments, python=executable))
        if port := target.facts.get("port"):
            stack.enter_context(Target("web_client.py", port, python=executable))
        yield target


# A slice lets the target run, and returns counts. Its times are those of time.monotonic().


def _continue(session, target, seconds):
    # Both debuggers stop for SIGINT, and withhold it.
    timer = threading.Timer(seconds, target.process.send_signal, [signal.SIGINT])
    timer.start()
    session.run("continue")
    timer.join()
    return {}


def _sample(session, flag, seconds):
    summary = find_summary(session.run(f"py-sample --duration {seconds} {flag} --json"))
    assert summary["ended_by"] == "duration", summary
    summary["seconds"] = max(summary["seconds"], seconds)  # its own end at the last tick
    keys = "ticks", "seconds", "preemptions", "stops", "samples", "paused_seconds"
    return {"dropped": sum(summary["rejected"].values()), **{key: summary[key] for key in keys}}


def sample_slice(session, flag, seconds):
    if session.kind != SHELL:
        return _sample(session, flag, seconds)
    # The target runs while the command starts and ends, so count only what is surely sampled.
    duration = seconds + SHELL_SECONDS
    while True:
        start = time.monotonic()
        counts = _sample(session, flag, duration)
        first, last = time.monotonic() - duration, start + duration
        if last - first >= seconds:
            return {**counts, "window": (first, last)}
        duration *= 2


def leave_alone(seconds):
    time.sleep(seconds)
    return {}


def _speed(log, run_slice):
    """The rounds a second during a slice, and its counts. A peer says when it was sampling."""
    log.write_bytes(b"")
    began = time.monotonic()
    counts = run_slice()
    # A thread that was stopped as it noted a round writes that old time now.
    times = sorted(moment for moment in array.array("d", log.read_bytes()) if moment > began)
    assert times, "The target did not run"
    start, end = counts.pop("window", (times[0], times[-1]))
    times = [moment for moment in times if start + START_SECONDS <= moment <= end]
    if len(times) < 3:  # next to none, which a ratio can still take
        return max(len(times), 1) / max(end - start, START_SECONDS), counts
    return (len(times) - 1) / (times[-1] - times[0]), counts


def compare(target, turns, plain, samplers):
    """For each sampler, the logarithm of its slowdown in every turn, and its counts."""
    slices, order = {None: plain, **samplers}, random.Random(0)
    results = {name: ([], Counter()) for name in samplers}
    for _ in range(turns):
        names = order.sample(list(slices), len(slices))
        turn = {name: _speed(target.folder / "rounds", slices[name]) for name in names}
        for name, (logarithms, counts) in results.items():
            logarithms.append(math.log(turn[None][0] / turn[name][0]))
            counts.update(turn[name][1])
    return results


def slowdown_of(logarithms):
    """The mean and its 95% interval. Stops come in spells, which a median would hide."""
    mean, freedom = statistics.mean(logarithms), len(logarithms) - 1
    student = 1.96 + 2.37 / freedom + 2.82 / freedom**2 + 3.2 / freedom**3  # t, within 1% from 2 up
    margin = student * statistics.stdev(logarithms) / math.sqrt(len(logarithms))
    return [math.expm1(value) for value in (mean, mean - margin, mean + margin)]


def figures(slowdown, counts):
    mean, low, high = slowdown
    return f"{mean:+.1%}", f"{low:+.1%} to {high:+.1%}", round(counts["ticks"] / counts["seconds"])


def judge(slowdown, must, aim=AIM):
    mean, low, high = slowdown
    return NOISY if low <= must < high else at_most(mean, must, aim)


def judge_beside(slowdown, theirs):
    if theirs is None:
        return ""
    return "must" if slowdown[2] < theirs[1] else MISSED if slowdown[1] > theirs[2] else NOISY


def _measure_peer(case, python, record, turns, seconds):
    with _working(case, python) as target:
        plain = functools.partial(leave_alone, seconds)
        results = compare(target, turns, plain, {"peer": lambda: record(target.pid, seconds)})
    logarithms, counts = results["peer"]
    return slowdown_of(logarithms), counts


def _measure_ours(case, python, debugger, flags, turns, seconds):
    with _working(case, python) as target, debugging(debugger, target) as session:
        if session.kind == "gdb":
            session.run("set print thread-events off")
        samplers = {
            policy: functools.partial(sample_slice, session, flag, seconds)
            for policy, flag in flags.items()
        }
        sample_slice(session, "", START_SECONDS)  # the first run looks for the runtime
        plain = functools.partial(_continue, session, target, seconds)
        if session.kind == SHELL:
            plain = functools.partial(leave_alone, seconds)
        return compare(target, turns, plain, samplers)


def run(options):
    turns, seconds = max(3, math.ceil(12 * options.scale)), options.slice
    peer_turns = max(3, turns // 3)  # they take longer to start, and their cost is plain to see
    table = Table(
        "Slowdown at 1 kHz",
        f"The target times its own work. In each of {turns} turns, a slice of {seconds} s is"
        " compared with one of plain `continue`, in a shuffled order, without its first"
        f" {START_SECONDS} s. A peer has {peer_turns} turns. It and the shell are compared with a"
        " target that is left alone."
        " `idle` adds 200 idle threads, and `spawn` starts a thread for each request."
        " Must: 10%, or 15% with idle threads and on 3.10; and under Tachyon. Aim: 3%.",
        "case | Python | sampler | slowdown | 95% interval | ticks a second | meets | under Tachyon"
        " | preemptions | stops | held | dropped",
    )
    flags = policy_flags(options, "default")
    for name in chosen(options, CASES):
        case, tachyon = CASES[name], None
        python = options.pythons[0] if options.pythons and case.python == "3.15" else case.python
        if "tachyon" in options.peers and python == peers.TACHYON_PYTHON:
            tachyon, counts = _measure_peer(case, python, peers.tachyon_slice, peer_turns, seconds)
            table.row(name, python, "Tachyon --blocking", *figures(tachyon, counts))
        if "py-spy" in options.peers:
            older = python if python == "3.10" else peers.OLDER_PYTHON
            result = _measure_peer(case, older, peers.py_spy_slice, peer_turns, seconds)
            table.row(name, older, "py-spy", *figures(*result))
        for debugger in options.debuggers or ["gdb", "lldb-19", SHELL]:
            results = _measure_ours(case, python, debugger, flags, turns, seconds)
            for policy, (logarithms, counts) in results.items():
                slowdown = slowdown_of(logarithms)
                verdicts = judge(slowdown, case.must), judge_beside(slowdown, tachyon)
                table.row(
                    *(name, python, f"{debugger}, {policy}", *figures(slowdown, counts)),
                    *(verdicts if policy == "default" else ("", "")),
                    f"{counts['preemptions'] / counts['ticks']:.1%}",
                    f"{counts['stops']:,} ({counts['stops'] / counts['ticks']:.1%})",
                    f"{counts['paused_seconds'] / counts['seconds']:.1%}",
                    f"{counts['dropped'] / max(counts['dropped'] + counts['samples'], 1):.2%}",
                )
