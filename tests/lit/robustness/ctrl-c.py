# Ctrl-C is heeded in each stage that can be long, and leaves all as it was.
# tests/bench/interrupts.py tells how soon.
# MATRIX: whole
import fcntl
import os
import select
from pathlib import Path

from harness.process import WAIT_SECONDS, open_fifo
from harness.session import Session
from harness.target import Target, compile_c
from harness.terminal import Terminal

# A command, a function that it calls, and a caller of that. The library calls `_cancelled`.
STAGES = [
    ("py-stack all --locals", "_cancelled", "read_stacks"),
    ("py-stack all --locals --tasks", "_cancelled", "take_tasks"),
    ("py-stack all --native", "unwind", "add_to"),
    ("py-stack all", "fold_recursion", "render"),
    ("py-stack all --json", "_thread", "render_json"),
    ("py-stack all --json -o kept", "_thread", "render_json"),
    ("py-profile p.tach", "cancelled", "read_profile"),
    ("py-profile p.folded", "read", "read_profile"),
    ("py-profile", "table_lines", "view_lines"),
    ("py-profile --tree", "tree_lines", "view_lines"),
    ("py-profile --lines park", "function_lines", "view_lines"),
    ("py-profile --diff p.tach", "difference_lines", "_comparison"),
    *(
        (f"py-profile -o kept --format {name}", "export", "save")
        for name in ("folded", "flamegraph", "speedscope", "gecko", "pprof", "pstats", "tachyon")
    ),
]
TICKS = [
    ("--native", "_native_stack", "self._runtime.is_cancelled"),
    ("--tasks --blocking", "_cancelled", "self.is_cancelled"),
]


def interrupt(session, command, function, caller):
    session.probe(f"press_ctrl_c_in({function!r}, {caller!r})")
    output, succeeded = session.attempt(command)
    assert not succeeded and "Interrupted" in output, output


Path("kept").write_text("older")
with Target("medley.py") as target, Session() as session:
    session.attach(target)
    session.run("py-sample 2 -o p.tach -o p.folded")
    before = session.run("py-stack all --locals"), session.probe("ctrl_c_handler()")
    for stage in STAGES:
        interrupt(session, *stage)
    for option, function, until in TICKS:
        session.probe(f"press_ctrl_c_in({function!r}, 'stopped', {until!r})")
        summary = session.json(f"py-sample {option} --json")
        assert (summary["ended_by"], summary["ticks"]) == ("interrupt", 0), summary
        handler = session.probe("ctrl_c_handler()")
    assert (session.run("py-stack all --locals"), handler) == before
    assert Path("kept").read_text() == "older" and not list(Path().glob(".pyunwind-*"))

    session.detach()
    with Target(compile_c("not_python.c", "-DHAYSTACK_MIB=64")) as haystack:
        session.attach(haystack)
        interrupt(session, "py-info", "_cancelled", "open_session")
        session.detach()

# With the real key, while a write waits for a reader that takes nothing.
fifo = open_fifo("fifo")
fcntl.fcntl(fifo, fcntl.F_SETPIPE_SZ, os.sysconf("SC_PAGE_SIZE"))
Path("wide.folded").write_text("".join(f"t;f{number} 1\n" for number in range(20_000)))
with Terminal() as terminal:
    terminal.type("py-profile wide.folded -o fifo --format folded\n")
    assert select.select([fifo], [], [], WAIT_SECONDS)[0]
    terminal.type("\x03")
    terminal.expect("Interrupted, so did not write")
    terminal.wait_for_prompt()
