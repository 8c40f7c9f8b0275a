# LLDB 19 is slow to stop in an interpreter with debug information. A breakpoint says what follows.
# PYTHONS: numpy-2
# DEBUGGERS: lldb lldb-22
from harness import matrix
from harness.session import Session
from harness.target import Target

is_slow = matrix.this_debugger() == "lldb"
with Target("departing.py") as target, Session(dwarf=True) as session:
    session.attach(target)
    assert ("reloaded module is not noticed" in session.run("py-break visit")) == is_slow
    assert ("Use LLDB 21" in session.run("py-break absent.py:1")) == is_slow
