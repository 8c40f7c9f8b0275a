#!/usr/bin/env python3
"""Measures py-sample beside Tachyon, py-spy and Austin, and prints Markdown tables.
A section takes up to a few minutes. Fails if a figure misses its must."""

import argparse
import math
import os
import sys
from pathlib import Path

import accuracy
import blocking
import impossible
import memory
import overhead
import peers
import rate
import speed
import split
from common import CHECKOUT, POLICIES, SHELL, check_installed, chosen, install_peers, matrix
from tables import Table

from harness import process

SECTIONS = {
    "accuracy": accuracy.run_accuracy,
    "impossible": impossible.run,
    "peers": accuracy.run_peers,
    "distance": accuracy.run_distance,
    "split": split.run,
    "speed": speed.run,
    "overhead": overhead.run,
    "blocking": blocking.run,
    "memory": memory.run,
    "rate": rate.run,
}
WITH_PEERS = {"peers", "speed", "overhead", "blocking"}
OF_DEBUGGERS = {"blocking", "memory"}
PEERS = ("tachyon", "py-spy", "austin")
CASES = {"overhead": overhead.CASES, "split": split.CASES}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; default: all")
    add("--prefix", type=Path, default=CHECKOUT / "build", help="the built or installed tree")
    add(
        "--debuggers",
        nargs="+",
        help=f"`{SHELL}` is the launcher; default: gdb, and others in the shorter sections",
    )
    add("--pythons", nargs="+", help="for the sections without peers; overhead takes one")
    add("--workloads", nargs="+", choices=accuracy.WORKLOADS, default=accuracy.WORKLOADS)
    add("--cases", nargs="+", default=["*"], metavar="GLOB", help="the rows of overhead and split")
    add("--policies", nargs="+", choices=POLICIES, help="for accuracy, overhead, speed and split")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="speed always runs Tachyon")
    add("--slice", type=float, default=0.5, help="the seconds of a slice in overhead")
    add("--rate", type=int, help="ticks a second in distance; default: py-sample's own")
    add("--jobs", type=int, default=1, help="runs at once in impossible, each on its own processor")
    add("--scale", type=float, default=1, help="makes each run this many times as long")
    add("--runs", type=int, default=3, help="repeats in speed, blocking and rate")
    add("--quick", action="store_true", help="only tries the benchmark out; fails on no figure")
    options = parser.parse_args()
    options.sections = options.sections or list(SECTIONS)
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name}; choose from {', '.join(SECTIONS)}")
    if not 0 < options.scale < math.inf or min(options.runs, options.jobs) < 1:
        parser.error("--scale, --runs and --jobs must be above 0")
    if not 0.1 <= options.slice < math.inf:
        parser.error("--slice must be 0.1 or more")
    for name, cases in CASES.items():
        if name in options.sections and not chosen(options, cases):
            parser.error(f"--cases matches nothing in {name}; choose from {', '.join(cases)}")
    if not (options.prefix / "share/pyunwind").is_dir():
        parser.error(f"{options.prefix} is not a built tree; build it, or name one with --prefix")
    if options.quick:
        options.scale, options.runs, options.slice = 0.05, 1, 0.15
        options.debuggers = options.debuggers or ["gdb"]
        options.pythons = options.pythons or [matrix.default_python()]
    pythons = list(options.pythons or (accuracy.PYTHONS if "accuracy" in options.sections else ()))
    if "impossible" in options.sections and not options.pythons:
        pythons += matrix.GROUPS["supported"]
    if WITH_PEERS.intersection(options.sections):
        pythons += [peers.TACHYON_PYTHON, peers.OLDER_PYTHON]
    debuggers = options.debuggers or ["gdb", "lldb-19"]
    if SHELL in debuggers and (others := OF_DEBUGGERS.intersection(options.sections)):
        parser.error(f"{SHELL} has no part in {' or '.join(sorted(others))}; name other sections")
    check_installed(parser, [name for name in debuggers if name != SHELL], pythons)
    return options


def main():
    options = parse_options()
    os.environ["PYUNWIND_TEST_PREFIX"] = str(options.prefix.resolve())
    process.WAIT_SECONDS = math.ceil(600 * max(options.scale, 1))  # one command can be a whole run
    if WITH_PEERS.intersection(options.sections) and not install_peers():
        return "The peers could not be installed."
    for name in options.sections:
        SECTIONS[name](options)
    return (
        f"Figures that missed their must: {Table.misses}"
        if Table.misses and not options.quick
        else 0
    )


if __name__ == "__main__":
    sys.exit(main())
