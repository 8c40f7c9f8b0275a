# At a real prompt: what ends a selection, and what does not.
# DEBUGGERS: gdb lldb gdb-10 lldb-14 lldb-22
import re

from harness import matrix
from harness.frames import native_number, select_native
from harness.target import Target
from harness.terminal import Terminal


def index(command="py-frame"):
    return int(re.search(r'"index": (\d+)', terminal.run(f"{command} --json"))[1])


is_gdb = matrix.debugger_kind(matrix.this_debugger()) == "gdb"
with Target("sleeper.py") as target, Terminal(dwarf=is_gdb) as terminal:
    terminal.attach(target)
    terminal.break_at("getppid")
    terminal.resume()
    assert index("py-up") == 1
    runner = native_number(terminal)
    assert runner > 0
    terminal.run("py-bt")
    terminal.run("py-stack --native")
    assert (index(), native_number(terminal)) == (1, runner)

    if matrix.this_debugger() != "lldb-14":  # which cannot tell that the user has been away
        select_native(terminal, 0)
        select_native(terminal, runner)
        assert index() == 0

    assert index("py-frame outer") == 2
    terminal.resume()
    select_native(terminal, runner)
    assert index() == 0
    terminal.kill()
