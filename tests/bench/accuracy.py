"""Impossible stacks, and the distance of each policy's shares from those of --blocking."""

import itertools
import math
from collections import Counter

import peers
from common import POLICIES, attached, policy_flags, scratch, started, use_python
from tables import MISSED, NOISY, Table, at_least, at_most

from harness.possible import PossibleStacks, read_folded

WORKLOADS = (
    "alternating",
    "tiny_calls",
    "generators",
    "coroutines",
    "recursion",
    "recompiling",
    "phases",
)
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
SWITCH_GENERATORS = ("generators", "coroutines", "phases")
MOST_IMPOSSIBLE, MOST_DISTANCE = 1e-5, 0.04
TURN = 400  # ticks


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


def _judge_impossible(policy, impossible, accepted):
    if not impossible:
        return "aim" if accepted >= 1 / MOST_IMPOSSIBLE else "none in too few"
    return at_most(impossible / accepted, MOST_IMPOSSIBLE) if policy == "nonblocking" else MISSED


def run_accuracy(options):
    table = Table(
        "Impossible stacks in each run, at `--rate max`",
        "Must: 1 in 100,000 at most with `--nonblocking`, and else none. Aim: none."
        " The floor is a must too.",
        "debugger | Python | workload | policy | impossible | accepted | meets"
        " | accepted a second | floor | meets | dropped | stops",
    )
    seconds = 0.3 * options.scale
    flags = policy_flags(options, *POLICIES)
    commands = [f"--duration {seconds} --rate max {flag}" for flag in flags.values()]
    impossible_in, accepted_in = Counter(), Counter()
    for debugger, python, workload in itertools.product(
        options.debuggers or ["gdb"], options.pythons or PYTHONS, options.workloads
    ):
        use_python(python)
        possible = possible_stacks(workload)
        for policy, (summary, stacks) in zip(flags, sample(debugger, workload, *commands)):
            impossible, accepted = count_impossible(possible, stacks), sum(stacks.values())
            impossible_in[policy] += impossible
            accepted_in[policy] += accepted
            rate = accepted / max(summary["seconds"], seconds)
            floor = 100 if workload in SWITCH_GENERATORS else 10_000
            table.row(
                *(debugger, python, workload, policy, impossible, accepted),
                _judge_impossible(policy, impossible, accepted),
                round(rate),
                *((floor, at_least(rate, floor)) if policy == "nonblocking" else ("", "")),
                f"{sum(summary['rejected'].values()) / summary['ticks']:.1%}",
                summary["stops"],
            )
    for policy in flags:
        totals = impossible_in[policy], accepted_in[policy]
        table.row("all", "all", "all", policy, *totals, _judge_impossible(policy, *totals))


def run_peers(options):
    table = Table(
        "The peers' impossible stacks",
        "Each reads the running target as fast as it can, on the newest Python that it knows.",
        "peer | Python | workload | impossible | accepted | share | accepted a second",
    )
    for (name, (python, record)), workload in itertools.product(
        peers.RECORDERS.items(), options.workloads
    ):
        if name.lower() not in options.peers:
            continue
        use_python(python)
        possible = possible_stacks(workload)
        with started("workloads.py", workload) as target:
            stacks, seconds = record(target.pid, options.scale)
        # py-spy gives plain names.
        qualified = {function.rpartition(".")[2]: function for function in possible.lines}
        impossible, accepted = 0, sum(stacks.values())
        for frames, count in stacks.items():
            if not possible.allows([(qualified.get(f, f), line) for f, line in frames]):
                impossible += count
        share = f"{impossible / accepted:.2%}" if accepted else ""
        table.row(name, python, workload, impossible, accepted, share, round(accepted / seconds))


def _take_turns(debugger, workload, options, turns):
    """The stacks of the default, those of the odd and the even turns of --blocking, and the sums
    of the default's summaries. Shares drift with the machine's speed, so the turns are short."""
    runs = sample(debugger, workload, *[options, f"{options} --blocking"] * turns)
    stacks = [
        sum((counts for _, counts in part), Counter())
        for part in (runs[::2], runs[1::4], runs[3::4])
    ]
    keys = ("ticks", "stops", "preemptions", "seconds")
    return *stacks, {key: sum(summary[key] for summary, _ in runs[::2]) for key in keys}


def run_distance(options):
    turns = 2 * math.ceil(1.5 * options.scale)
    rate = f"--rate {options.rate}" if options.rate else ""
    table = Table(
        f"The default beside `--blocking`: {turns * TURN:,} ticks at {options.rate or 1000} Hz",
        "The total variation distance by line must be 0.04 at most; the aim is 0.01. The figure"
        " in brackets leaves out the innermost frame's line. The noise is what chance would give,"
        " judged by the turns of `--blocking`; `--scale` lowers it. Stops must be 1% of the"
        " ticks at most, as root on an idle machine; the aim is none. 99% of the ticks must be"
        " accepted; the aim is 99.9%.",
        "debugger | Python | workload | distance | noise | meets | stops | meets | accepted | meets"
        " | preemptions | ticks a second",
    )
    for debugger, python, workload in itertools.product(
        options.debuggers or ["gdb"], options.pythons or PYTHONS[-1:], options.workloads
    ):
        use_python(python)
        default, odd, even, summary = _take_turns(debugger, workload, f"{TURN} {rate}", turns)
        reference, ticks = odd + even, summary["ticks"]
        far, noise = distance(reference, default), distance(odd, even) / math.sqrt(2)
        # Noise only adds to a distance, so it can explain a miss but not a pass.
        is_noise = MOST_DISTANCE < far < MOST_DISTANCE + noise and noise > MOST_DISTANCE / 2
        accepted = sum(default.values()) / ticks  # a workload has one thread
        table.row(
            *(debugger, python, workload),
            f"{far:.3f} ({distance(reference, default, with_line=False):.3f})",
            f"{noise:.3f}",
            NOISY if is_noise else at_most(far, MOST_DISTANCE, 0.01),
            *(summary["stops"], at_most(summary["stops"] / ticks, 0.01, 0)),
            *(f"{accepted:.2%}", at_least(accepted, 0.99, 0.999)),
            f"{summary['preemptions'] / ticks:.1%}",
            round(ticks / summary["seconds"]),
        )
