#!/usr/bin/env python3
"""Times whole commands of the shell beside the peers' whole commands, and prints Markdown tables.
Fails if a figure misses its must."""

import contextlib
import functools
import os
import resource
import statistics
import subprocess
import sys
import time

import overhead
import peers
from common import ShellSession, install_peers, matrix, parse_options, scratch, started
from tables import Table, at_most, spread

from harness.session import Session
from harness.target import Target

LARGE = 100, 200
DUMPS = {"Austin": "austin --where", "py-spy": "py-spy dump --pid", "pystack": "pystack remote"}
NATIVE_DUMPS = {"py-spy": "py-spy dump --native --pid", "pystack": "pystack remote --native"}


def peer(line, *arguments):
    program, *words = line.split()
    return [peers.PROGRAMS / program, *words, *arguments]


def dumps(options, pid, *flags):
    """The command line of each way to dump a process."""
    ours = [matrix.prefix() / "bin/pyunwind", "stack", *flags, "-p", pid]
    lines = {"pyunwind": ours}
    for name in options.debuggers:
        lines[f"pyunwind --debugger {name}"] = [*ours, "--debugger", matrix.find_debugger(name)]
    lines.update({n: peer(line, pid) for n, line in (NATIVE_DUMPS if flags else DUMPS).items()})
    return lines


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(line, function, least=1):
    """From its start to its exit, and its CPU time. Its output must name the function."""
    cpu, start = cpu_of_children(), time.perf_counter()
    ended = subprocess.run(list(map(str, line)), capture_output=True, timeout=120, check=False)
    seconds = time.perf_counter() - start
    assert (ended.stdout + ended.stderr).count(function.encode()) >= least, (line, ended.stderr)
    return seconds, cpu_of_children() - cpu


def compare(table, case, lines, runs, function, goals):
    """`goals` gives the must and the aim, from the medians. Runs take turns."""
    timed(lines["pyunwind"], function)  # a build folder gets its bytecode at the first run
    turns = [{name: timed(line, function) for name, line in lines.items()} for _ in range(runs)]
    medians = {name: statistics.median(turn[name][0] for turn in turns) for name in lines}
    for name in lines:
        seconds, cpu = zip(*(turn[name] for turn in turns))
        verdict = at_most(medians[name], *goals(medians)) if name == "pyunwind" else ""
        table.row(case, name, spread(seconds, ".3f"), f"{statistics.median(cpu):.3f}", verdict)


@contextlib.contextmanager
def with_pandas(program, *arguments):
    with scratch(), Target(program, *arguments, python=matrix.find_python("apps-3.13")) as target:
        yield target


def run_times(options):
    table = Table(
        "Whole commands",
        "Must: 0.15 s on a small process, a quarter of py-spy's time on a large one, and pystack's"
        " time on a core. Aim: 0.05 s, Austin's time, and half of pystack's.",
        "case | command | seconds | of CPU | meets",
    )
    with started("sizes.py", "threads", 1, 10) as target:
        lines = dumps(options, target.pid)
        compare(table, "2 threads", lines, options.runs, "descend", lambda _: (0.15, 0.05))
    with started("sizes.py", "threads", *LARGE) as target:
        lines = dumps(options, target.pid)
        lines["pyunwind --json"] = [*lines["pyunwind"], "--json"]  # which folds nothing
        timed(lines["pyunwind --json"], "descend", LARGE[0] * (LARGE[1] - 4))
        goals = lambda medians: (medians["py-spy"] / 4, medians["Austin"])  # noqa: E731
        compare(
            table, "{} threads x {} frames".format(*LARGE), lines, options.runs, "descend", goals
        )
    with with_pandas("dataframes.py", 0) as target:
        files = target.dump_core(), target.executable
        lines = {
            "pyunwind": [matrix.prefix() / "bin/pyunwind", "stack", "--native", *files],
            "pystack": peer("pystack core --native", *files),
        }
        goals = lambda medians: (medians["pystack"], medians["pystack"] / 2)  # noqa: E731
        compare(table, "--native on a core, pandas", lines, options.runs, "repeat", goals)


def longest_gaps(target, action):
    target.send("start")
    target.receive()
    action()
    target.send("report")
    gaps = target.receive()
    return 1000 * gaps["longest"], 1000 * gaps["stopped"]


def run_freezes(options):
    table = Table(
        "The longest freeze that the target sees",
        "It has pandas loaded, and reads the clock in a loop. The second figure leaves out waits"
        " for a processor. Must: 5 ms, and 20 ms with `--native`. Aim: 0.5 ms.",
        "command | ms | stopped, ms | meets",
    )
    with with_pandas("gaps.py") as target:
        actions = {"nothing, for 0.1 s": functools.partial(time.sleep, 0.1)}
        for flags in ([], ["--native"]):
            for name, line in dumps(options, target.pid, *flags).items():
                actions[" ".join([name, *flags])] = functools.partial(timed, line, "spin", 0)
        timed(dumps(options, target.pid, "--native")["pyunwind"], "spin")
        for name, action in actions.items():
            runs = min(options.runs, 2) if "--debugger" in name else options.runs
            longest, stopped = zip(*(longest_gaps(target, action) for _ in range(runs)))
            must = {"pyunwind": 5, "pyunwind --native": 20}.get(name)
            verdict = at_most(statistics.median(longest), must, 0.5) if must else ""
            table.row(name, spread(longest, ",.2f"), spread(stopped, ",.2f"), verdict)


def attach_and_detach(target):
    with Session() as session:
        start = time.perf_counter()
        session.attach(target)
        session.detach()
        return time.perf_counter() - start


def run_attaches(options):
    table = Table(
        "A debugger's attach",
        "The debugger has started and loaded the plugin. It only attaches and detaches.",
        "target | debugger | seconds",
    )
    targets = {
        "2 threads": functools.partial(started, "sizes.py", "threads", 1, 10),
        "{} threads x {} frames".format(*LARGE): functools.partial(
            started, "sizes.py", "threads", *LARGE
        ),
        "pandas": functools.partial(with_pandas, "dataframes.py", 0),
    }
    for name, start in targets.items():
        with start() as target:
            for debugger in options.debuggers:
                os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
                runs = [attach_and_detach(target) for _ in range(min(options.runs, 3))]
                table.row(name, debugger, spread(runs, ".3f"))


def run_native_sampling(options):
    turns, seconds = max(3, options.runs), 0.7
    table = Table(
        "Slowdown of `sample --native` at 100 Hz",
        f"The pandas job, in {turns} turns. Must: 10%, and under py-spy's. Aim: 2%.",
        "sampler | slowdown | 95% interval | ticks a second | meets | under py-spy",
    )
    with with_pandas("dataframes.py", 0) as target:
        shell = ShellSession(target)
        samplers = {
            "pyunwind": lambda: overhead.sample_slice(shell, "--native --rate 100", seconds),
            "py-spy": lambda: peers.py_spy_slice(target.pid, seconds, "--native", rate=100),
        }
        plain = functools.partial(overhead.leave_alone, seconds)
        results = overhead.compare(target, turns, plain, samplers)
    found = {name: overhead.slowdown_of(logs) for name, (logs, _) in results.items()}
    ours = found["pyunwind"]
    verdicts = overhead.judge(ours, 0.1, 0.02), overhead.judge_beside(ours, found["py-spy"])
    for name, (_, counts) in results.items():
        table.row(name, *overhead.figures(found[name], counts), *verdicts * (name == "pyunwind"))


SECTIONS = {
    "times": run_times,
    "freezes": run_freezes,
    "attaches": run_attaches,
    "native": run_native_sampling,
}


def main():
    options = parse_options(__doc__, peers.OLDER_PYTHON, SECTIONS)
    if not install_peers():
        return "The peers could not be installed."
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed tree has its bytecode
    for name in options.sections or SECTIONS:
        SECTIONS[name](options)
    return f"Figures that missed their must: {Table.misses}" if Table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
