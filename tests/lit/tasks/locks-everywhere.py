# Tasks' deadlocks read the same in each debugger and from cores, and their tasks stay in samples.
# PYTHONS: uvloop-3.13
# NEEDS: 3.9
import re

from harness import matrix
from harness.launcher import Launcher
from harness.profiles import read_folded
from harness.target import Target
from harness.task_locks import assert_locks_match
from harness.task_readers import in_debugger

with Target("task_locks.py", "few") as target:
    target.receive()
    for text, document in list(in_debugger(target)):
        assert_locks_match(text, document, target.facts)

if matrix.this_debugger() == "gdb":
    launcher = Launcher()
    launcher.debugger = None
    with Target("task_locks.py", python=matrix.find_python("3.9")) as target:
        target.receive()
        launcher.run("sample", "-p", target.pid, "1", "--waiting-tasks", "-o", "p.folded")
        words = "stack", "-p", target.pid, "--tasks"
        names = {task["name"] for task in launcher.json(*words)["tasks"] if not task["running"]}
    names = {name.replace("\x1b", r"\x1b") for name in names}
    frames = {frame for _, stack, _ in read_folded("p.folded") for frame in stack}
    assert len(names) > 100 and {f"<task {name}>" for name in names} <= frames, (names, frames)

    with Target("task_locks.py", "strange-loop", python=matrix.find_python("3.9")) as target:
        target.receive()
        text = launcher.run("stack", "-p", target.pid, "--tasks", status=3)
    assert "the timers of this kind of event loop cannot be read" in text, text
    assert '"reentered" waits for itself, but whether a timeout will end that is not' in text, text
    assert re.search("held by itself since task_locks", text) and "Deadlock" not in text, text
