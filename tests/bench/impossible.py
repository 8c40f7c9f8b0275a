"""Impossible stacks under the default policy, summed over the supported interpreters."""

import math
import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from accuracy import count_impossible, possible_stacks, sample
from common import matrix, use_python
from tables import MISSED, Table


def _take_processor(processors):
    os.sched_setaffinity(0, {processors.get()})  # which its targets and debuggers inherit


def _measure(debugger, python, workload, ticks):
    use_python(python)
    possible = possible_stacks(workload)
    [(summary, stacks)] = sample(debugger, workload, f"{ticks} --rate max")
    counts = Counter({key: summary[key] for key in ("ticks", "seconds", "preemptions", "stops")})
    counts.update(impossible=count_impossible(possible, stacks), accepted=sum(stacks.values()))
    counts.update(paths=len(possible.paths), seen=len(possible.seen))
    return counts, next((frames for frames in stacks if not possible.allows(frames)), None)


def _judge(impossible, accepted):
    if impossible:
        return MISSED
    return "aim" if accepted >= 10**7 else "must" if accepted >= 10**6 else "none in too few"


def _report(table, debugger, workload, runs):
    total, examples = Counter(), []
    for python, future in runs.items():
        counts, example = future.result()
        total.update(counts)
        if example:
            path = ";".join(f"{function}:{line}" for function, line in example[-4:])
            examples.append(f"{counts['impossible']} on {python}, such as `{path}`")
    table.row(
        *(debugger, workload, total["impossible"], total["accepted"]),
        _judge(total["impossible"], total["accepted"]),
        round(total["ticks"] / total["seconds"]),
        f"{total['preemptions'] / total['ticks']:.1%}",
        total["stops"],
        f"{total['seen'] / total['paths']:.0%}",
        ", ".join(examples),
    )


def run(options):
    pythons = options.pythons or matrix.GROUPS["supported"]
    ticks = math.ceil(252_500 * options.scale / len(pythons))  # 1% over, for any that are dropped
    processors = sorted(os.sched_getaffinity(0))[: options.jobs]
    pinning = (
        f" {len(processors)} runs go at once, each on one processor with its debugger, so no read"
        " overlaps the target's running, and the test of such reads is weak."
    )
    table = Table(
        "Impossible stacks under the default policy, at `--rate max`",
        f"Summed over {', '.join(pythons)}. Must: 0 in a million, which takes `--scale 4`."
        f" Aim: 0 in 10 million.{pinning if len(processors) > 1 else ''}",
        "debugger | workload | impossible | accepted | meets | ticks a second | preemptions | stops"
        " | call paths seen | where",
    )
    context = multiprocessing.get_context("fork")  # the workers need the options' settings
    free = context.SimpleQueue()
    for processor in processors:
        free.put(processor)
    pin = _take_processor if len(processors) > 1 else None
    pool = ProcessPoolExecutor(len(processors), context, pin, [free])
    try:
        rows = {
            (debugger, workload): {
                python: pool.submit(_measure, debugger, python, workload, ticks)
                for python in pythons
            }
            for debugger in options.debuggers or ["gdb"]
            for workload in options.workloads
        }
        for (debugger, workload), runs in rows.items():
            _report(table, debugger, workload, runs)
    finally:
        pool.shutdown(cancel_futures=True)
