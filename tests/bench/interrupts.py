#!/usr/bin/env python3
"""Presses Ctrl-C at a debugger's prompt during long commands, and prints Markdown.

Each command runs once to its end, and is then interrupted at moments spread over that time.
It fails if an answer takes a second.
"""

import os
import sys
import time

import export
from common import Target, parse_options, scratch, usage
from tables import Table, at_most

from harness.target import compile_c
from harness.terminal import Terminal

MOST_SECONDS = 1
FORMATS = ("folded", "flamegraph", "speedscope", "gecko", "pprof", "pstats", "tachyon")
PROFILE_COMMANDS = [
    "py-profile p.tach",
    "py-profile p.folded --limit 1",
    "py-profile p.tach --tree",
    "py-profile p.tach --lines Handler0.process_0",
    "py-profile p.tach --diff p.tach",
    *(f"py-profile p.tach -o out --format {name}" for name in FORMATS),
]
TARGET_COMMANDS = {
    "4 stacks of a million frames": (
        lambda: Target("sizes.py", "threads", 4, 10**6),
        ["py-stack all", "py-stack all --json -o out", "py-stack all --locals -o out"],
    ),
    "64 MiB of variables": (lambda: Target("many_values.py"), ["py-stack all --locals -o out"]),
    "100,000 tasks": (
        lambda: Target("many_tasks.py", 10**5),
        ["py-stack --tasks --locals -o out", "py-sample 3 --waiting-tasks"],
    ),
    "500 threads": (
        lambda: Target("sizes.py", "threads", 500, 10),
        ["py-stack all --native -o out", "py-sample 2 --native"],
    ),
    "no Python in 256 MiB": (
        lambda: Target(compile_c("not_python.c", "-DHAYSTACK_MIB=256")),
        ["py-info"],
    ),
}


def time_to_prompt(terminal, command, press_after=None):
    """Wall and processor seconds: from the key if it is pressed, and otherwise from the start."""
    terminal.type(f"{command}\n")
    terminal.expect(r"\n")
    if press_after is not None:
        time.sleep(press_after)
        terminal.type("\x03")
    pid = terminal.process.pid
    start, used = time.monotonic(), usage.processor_seconds(pid)
    terminal.expect(rf"\({terminal.kind}\) ")
    seconds = time.monotonic() - start, usage.processor_seconds(pid) - used
    time.sleep(0.5)  # a key that came after the end discards what is typed next
    terminal.wait_for_prompt()
    return seconds


def measure(table, terminal, title, commands, runs):
    for command in commands:
        whole, _ = time_to_prompt(terminal, command)
        if whole < 0.05:  # LLDB can draw its prompt again before it runs the command
            whole, _ = time_to_prompt(terminal, command)
        moments = [whole * (run + 0.5) / runs for run in range(runs)]
        answers = [time_to_prompt(terminal, command, moment) for moment in moments]
        wall, processor = map(max, zip(*answers))
        figures = (f"{seconds:.2f}" for seconds in (whole, wall, processor))
        table.row(terminal.kind, title, f"`{command}`", *figures, at_most(wall, MOST_SECONDS))


def main():
    options = parse_options(__doc__)
    table = Table(
        "Seconds from Ctrl-C to the prompt",
        f"The worst of {options.runs} presses. Must: {MOST_SECONDS}.",
        "debugger | input | command | uninterrupted | after Ctrl-C | of the processor | meets",
    )
    with scratch():
        export.write_tachyon("p.tach", export.growing_stacks, 10**6)
        for debugger in options.debuggers:
            os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
            for title, (make_target, commands) in TARGET_COMMANDS.items():
                with make_target() as target, Terminal(
                    dwarf=debugger.startswith("gdb")
                ) as terminal:
                    terminal.attach(target)
                    measure(table, terminal, title, commands, options.runs)
            with Terminal() as terminal:
                terminal.run("py-profile p.tach -o p.folded")
                measure(table, terminal, "a million samples", PROFILE_COMMANDS, options.runs)
    return f"Figures that missed their must: {Table.misses}" if Table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
