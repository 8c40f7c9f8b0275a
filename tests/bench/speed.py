"""Accepted ticks a second, at the highest rate."""

from collections import defaultdict
from statistics import median

import peers
from common import attached, policy_flags, started, use_python
from tables import Table, at_least, spread

from harness.possible import read_folded

GOALS = {(1, 5): (1.5, 2.5), (1, 200): (2, 3.5), (32, 30): (10, 50)}


def _our_rate(session, shape, options):
    """A tick counts only if it gave every thread's whole stack."""
    threads, depth = shape
    summary = session.json(f"py-sample --rate max {options} --json -o run.folded")
    whole = sum(n for frames, n in read_folded("run.folded").items() if len(frames) >= depth)
    ticks = min(summary["ticks"] - sum(summary["rejected"].values()), whole / threads)
    return ticks / summary["seconds"]


def _beside_tachyon(table, options, shape):
    use_python(peers.TACHYON_PYTHON)
    theirs, ours = [], defaultdict(list)
    for _ in range(options.runs):
        with started("depths.py", *shape) as target:
            theirs.append(peers.tachyon_rate(target.pid, options.scale))
        for debugger in options.debuggers or ["gdb", "lldb-19"]:
            with attached(debugger, "depths.py", *shape) as (session, _):
                for policy, flag in policy_flags(options, "nonblocking", "default").items():
                    rate = _our_rate(session, shape, f"--duration {options.scale / 2} {flag}")
                    ours[debugger, policy].append(rate)
    where = "{} x {}".format(*shape), peers.TACHYON_PYTHON
    table.row(*where, "Tachyon --binary -a", spread(theirs))
    must, aim = GOALS[shape]
    for (debugger, policy), runs in ours.items():
        ratio = median(runs) / median(theirs)
        cells = [f"{debugger}, {policy}", spread(runs), f"{ratio:.2f}x"]
        if policy == "nonblocking":
            cells += [f"{must}x", f"{aim}x", at_least(ratio, must, aim)]
        table.row(*where, *cells)


def _beside_the_others(table, options, shape):
    use_python(peers.OLDER_PYTHON)
    where = "{} x {}".format(*shape), peers.OLDER_PYTHON
    with started("depths.py", *shape) as target:
        if "austin" in options.peers:
            rate = peers.austin_rate(target.pid, options.scale, shape[0])
            table.row(*where, "Austin --binary", round(rate))
        if "py-spy" in options.peers:
            stacks, seconds = peers.py_spy_stacks(target.pid, options.scale)
            rate = sum(stacks.values()) / shape[0] / seconds
            table.row(*where, "py-spy --nonblocking", round(rate))
    debugger = (options.debuggers or ["gdb"])[0]
    with attached(debugger, "depths.py", *shape) as (session, _):
        rate = _our_rate(session, shape, f"--duration {options.scale / 2} --nonblocking")
        table.row(*where, f"{debugger}, nonblocking", round(rate))


def run(options):
    table = Table(
        "Accepted ticks a second",
        "One thread is busy. The samplers take turns; a range is that of the runs.",
        "threads x frames | Python | sampler | ticks a second | over Tachyon | must | aim | meets",
    )
    for shape in GOALS:
        _beside_tachyon(table, options, shape)
    if {"austin", "py-spy"}.intersection(options.peers):
        for shape in GOALS:
            _beside_the_others(table, options, shape)
