"""How much sampling at 1 kHz slows an ordinary program."""

import array
import itertools
import math
import random
import signal
import statistics
import time
from collections import Counter, defaultdict

from common import attached, matrix, use_python
from tables import Table, at_most

SLICE_SECONDS = 0.1
POLICIES = {"--nonblocking": "--nonblocking", "default": ""}
CONTROL = "continue again"


def _continue(session, target):
    session.send("continue")
    time.sleep(SLICE_SECONDS)
    target.process.send_signal(signal.SIGINT)  # which both debuggers stop for, and withhold
    assert session.reply().succeeded


def _seconds_a_round(log):
    """Leaves out two rounds at each end, which the pause between slices may touch."""
    times = array.array("d", log.read_bytes())[2:-2]
    assert len(times) > 1, "The target hardly ran"
    return (times[-1] - times[0]) / (len(times) - 1)


def _measure(debugger, turns):
    """Each kind of slice's seconds a round in every turn, and each policy's counts."""
    costs, counts = defaultdict(list), defaultdict(Counter)
    kinds, order = ["continue", CONTROL, *POLICIES], random.Random(0)
    with attached(debugger, "parsers.py") as (session, target):
        log = target.folder / "rounds"
        for _ in range(turns):
            for kind in order.sample(kinds, len(kinds)):
                log.write_bytes(b"")
                if kind in POLICIES:
                    command = f"py-sample --duration {SLICE_SECONDS} {POLICIES[kind]} --json"
                    summary = session.json(command)
                    counts[kind].update({key: summary[key] for key in ("ticks", "stops")})
                    counts[kind]["dropped"] += sum(summary["rejected"].values())
                else:
                    _continue(session, target)
                costs[kind].append(_seconds_a_round(log))
    return costs, counts


def _slowdown(costs, plain):
    """The median over the turns, and its 95% interval by the binomial rule for ranks."""
    ratios = sorted(cost / base - 1 for cost, base in zip(costs, plain))
    rank = max(0, math.floor(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios))))
    return statistics.median(ratios), ratios[rank], ratios[-1 - rank]


def run(options):
    turns = math.ceil(50 * options.scale)
    table = Table(
        "Slowdown of the standard library's parsers at 1 kHz",
        f"The target times its own work. In each of {turns} turns, a slice of {SLICE_SECONDS} s of"
        " each kind is compared with one of plain `continue`, in a shuffled order."
        " Must: 5% with `--nonblocking`. Aim: 1% with the default policy.",
        "debugger | Python | slice | median | 95% interval | over all slices | meets"
        " | ticks | stops | dropped",
    )
    for debugger, python in itertools.product(
        options.debuggers or ["gdb", "lldb-19"], options.pythons or [matrix.default_python()]
    ):
        use_python(python)
        costs, counts = _measure(debugger, turns)
        for kind in (CONTROL, *POLICIES):
            median, low, high = _slowdown(costs[kind], costs["continue"])
            interval = f"{low:+.1%} to {high:+.1%}"
            # Stops come in spells, which a median would hide.
            mean = statistics.harmonic_mean
            overall = mean(costs[kind]) / mean(costs["continue"]) - 1
            cells = [debugger, python, kind, f"{median:+.1%}", interval, f"{overall:+.1%}"]
            if kind == "--nonblocking":
                cells.append("too noisy" if low <= 0.05 < high else at_most(median, 0.05))
            elif kind == "default":
                verdict = "aim" if max(median, overall) <= 0.01 else "not the aim"
                cells.append("too noisy" if low <= 0.01 < high else verdict)
            if count := counts[kind]:
                dropped = f"{count['dropped'] / count['ticks']:.1%}"
                cells += [count["ticks"], count["stops"], dropped]
            table.row(*cells)
