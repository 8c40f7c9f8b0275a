"""What a --blocking tick costs, beside the debugger's bare resume-and-stop."""

import math
import re
from pathlib import Path
from statistics import median

import peers
from common import attached, started, use_python
from tables import Table, at_most, spread

SHAPES = ((1, 5), (32, 30))
HELPER = Path(__file__).resolve().with_name("bare_stops.py")
LOAD = {"gdb": f"source {HELPER}", "lldb": f'command script import "{HELPER}"'}
CYCLE = {
    "gdb": "python cycle_gdb({}, {})",
    "lldb": "script bare_stops.cycle_lldb(lldb.debugger, {}, {})",
}


def _bare_milliseconds(session, seconds, pending=False):
    output = session.run(CYCLE[session.kind].format(seconds, pending))
    return float(re.search(r"milliseconds a cycle: ([\d.]+)", output)[1])


def _our_milliseconds(session, count):
    summary = session.json(f"py-sample {count + 1} --blocking --rate max --json")
    assert summary["ended_by"] == "count", summary
    return 1000 * summary["seconds"] / count


def run(options):
    table = Table(
        "Milliseconds a blocking tick",
        "A tick at `--blocking --rate max` includes the time in which the target runs. A bare cycle"
        " resumes it and signals it once it runs; in the floor the signal is pending already, so it"
        " never runs. They take turns. Must: 1.25x. Aim: 1.05x.",
        "threads x frames | sampler | a tick | a bare cycle | ratio | meets | floor",
    )
    use_python(peers.TACHYON_PYTHON)
    seconds = 0.3 * options.scale  # not a count: LLDB can take a second over one stop
    for shape in SHAPES:
        where = "{} x {}".format(*shape)
        for debugger in options.debuggers or ["gdb", "lldb-19"]:
            bare, ours, floor = [], [], []
            with attached(debugger, "depths.py", *shape) as (session, _):
                session.run(LOAD[session.kind])
                _bare_milliseconds(session, seconds)  # a debugger loads symbols at its first stops
                for _ in range(3 * options.runs):
                    floor.append(_bare_milliseconds(session, seconds, pending=True))
                    bare.append(_bare_milliseconds(session, seconds))
                    ours.append(_our_milliseconds(session, math.ceil(1000 * seconds / bare[-1])))
            ratio = median(tick / cycle for tick, cycle in zip(ours, bare))
            times = spread(ours, ".3f"), spread(bare, ".3f")
            verdict = at_most(ratio, 1.25, 1.05)
            table.row(where, debugger, *times, f"{ratio:.2f}x", verdict, f"{median(floor):.3f}")
        with started("depths.py", *shape) as target:
            rate = peers.tachyon_rate(target.pid, options.scale, "--blocking")
        table.row(where, "Tachyon --blocking", f"{1000 / rate:.3f}")
