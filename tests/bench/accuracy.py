"""Impossible stacks, and the distance of each policy's shares from those of --blocking."""

from collections import Counter

from common import attached, scratch
from harness.possible import PossibleStacks, read_folded

WORKLOADS = ("alternating", "generators", "coroutines", "recursion", "recompiling", "phases")


def possible_stacks(workload):
    with scratch():
        return PossibleStacks("workloads.py", workload)


def count_impossible(possible, stacks):
    return sum(count for frames, count in stacks.items() if not possible.allows(frames))


def _shares(stacks, with_line):
    """Recursion is binned by 50 frames, or no number of stops would tell two runs apart."""
    shares, total = Counter(), sum(stacks.values())
    for frames, count in stacks.items():
        *callers, (function, line) = frames
        key = (tuple(dict.fromkeys(callers)), len(frames) // 50, function, with_line and line)
        shares[key] += count / total
    return shares


def distance(one, other, with_line=True):
    """The total variation distance between two counts of stacks."""
    a, b = _shares(one, with_line), _shares(other, with_line)
    return sum(abs(a[key] - b[key]) for key in a | b) / 2


def sample(debugger, workload, *option_sets):
    """The summary and the stacks of one run for each set of options, on one process."""
    runs = []
    with attached(debugger, "workloads.py", workload) as (session, _):
        for options in option_sets:
            summary = session.json(f"py-sample {options} --json -o run.folded")
            runs.append((summary, read_folded("run.folded")))
    return runs
