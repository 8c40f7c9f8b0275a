"""Accepted ticks a second, at the highest rate."""

from collections import defaultdict
from statistics import median

import peers
from common import attached, started, use_python
from tables import Table, at_least, spread

from harness.possible import read_folded

GOALS = {(1, 5): (1.5, 2), (1, 200): (2, 3), (32, 30): (10, 30)}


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
                for flag in ("", "--nonblocking"):
                    rate = _our_rate(session, shape, f"--duration {options.scale / 2} {flag}")
                    ours[f"{debugger}, {flag or 'default'}"].append(rate)
    where = "{} x {}".format(*shape), peers.TACHYON_PYTHON
    table.row(*where, "Tachyon --binary -a", spread(theirs))
    must, aim = GOALS[shape]
    for name, runs in ours.items():
        ratio = median(runs) / median(theirs)
        verdict = at_least(ratio, must, aim)
        table.row(*where, name, spread(runs), f"{ratio:.2f}x", f"{must}x", f"{aim}x", verdict)


def _beside_the_others(table, options, shape):
    use_python(peers.OLDER_PYTHON)
    where = "{} x {}".format(*shape), peers.OLDER_PYTHON
    with started("depths.py", *shape) as target:
        rate = peers.austin_rate(target.pid, options.scale, shape[0])
        table.row(*where, "Austin --binary", round(rate))
        stacks, seconds = peers.py_spy_stacks(target.pid, options.scale)
        table.row(*where, "py-spy --nonblocking", round(sum(stacks.values()) / shape[0] / seconds))
    debugger = (options.debuggers or ["gdb"])[0]
    with attached(debugger, "depths.py", *shape) as (session, _):
        rate = _our_rate(session, shape, f"--duration {options.scale / 2}")
        table.row(*where, f"{debugger}, default", round(rate))


def run(options):
    table = Table(
        "Accepted ticks a second",
        "One thread is busy. The samplers take turns; a range is that of the runs.",
        "threads x frames | Python | sampler | ticks a second | over Tachyon | must | aim | meets",
    )
    for compare in (_beside_tachyon, _beside_the_others):
        for shape in GOALS:
            compare(table, options, shape)
