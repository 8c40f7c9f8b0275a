#!/usr/bin/env python3
"""Measures py-sample beside Tachyon, py-spy and Austin, and prints Markdown tables.
Each section takes about a minute or less. Fails if a figure misses its must."""

import argparse
import math
import os
import sys
from pathlib import Path

import accuracy
import blocking
import memory
import overhead
import peers
import rate
import speed
from common import CHECKOUT, check_installed, install_peers, matrix
from tables import Table

from harness import process

SECTIONS = {
    "accuracy": accuracy.run_accuracy,
    "peers": accuracy.run_peers,
    "distance": accuracy.run_distance,
    "speed": speed.run,
    "overhead": overhead.run,
    "blocking": blocking.run,
    "memory": memory.run,
    "rate": rate.run,
}
WITH_PEERS = {"peers", "speed", "blocking"}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; default: all")
    add("--prefix", type=Path, default=CHECKOUT / "build", help="the built or installed tree")
    add("--debuggers", nargs="+", help="default: gdb, and lldb-19 in the shorter sections")
    add("--pythons", nargs="+", help="for the sections without peers")
    add("--workloads", nargs="+", choices=accuracy.WORKLOADS, default=accuracy.WORKLOADS)
    add("--scale", type=float, default=1, help="makes each run this many times as long")
    add("--runs", type=int, default=3, help="repeats in speed, blocking and rate")
    add("--quick", action="store_true", help="only tries the benchmark out; fails on no figure")
    options = parser.parse_args()
    options.sections = options.sections or list(SECTIONS)
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name}; choose from {', '.join(SECTIONS)}")
    if not 0 < options.scale < math.inf or options.runs < 1:
        parser.error("--scale and --runs must be above 0")
    if not (options.prefix / "share/pyunwind").is_dir():
        parser.error(f"{options.prefix} is not a built tree; build it, or name one with --prefix")
    if options.quick:
        options.scale, options.runs = 0.05, 1
        options.debuggers = options.debuggers or ["gdb"]
        options.pythons = options.pythons or [matrix.default_python()]
    pythons = list(options.pythons or (accuracy.PYTHONS if "accuracy" in options.sections else ()))
    if WITH_PEERS.intersection(options.sections):
        pythons += [peers.TACHYON_PYTHON, peers.OLDER_PYTHON]
    check_installed(parser, options.debuggers or ["gdb", "lldb-19"], pythons)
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
