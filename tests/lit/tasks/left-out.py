# Whatever leaves greenlets or trio's tasks out says so, and never counts them as none.
# PYTHONS: greenlet-3.12
# DEBUGGERS: gdb
import json
import os

from harness.launcher import Launcher
from harness.session import Session
from harness.target import Target

launcher = Launcher()
launcher.debugger = None


def stack(*words, status=0):
    return launcher.run("stack", *words, status=status)


def advice(target, option):
    return " ".join(launcher.json("sample", "-p", target.pid, 3, option)["advice"])


with Target("parked_greenlets.py", 1) as target, Session() as session:
    assert stack("-p", target.pid).endswith("\nThere are parked greenlets, which --tasks shows.\n")
    assert launcher.json("stack", "-p", target.pid)["greenlets"] == "parked"
    assert "--tasks shows" not in stack("-p", target.pid, "--tasks")
    assert "greenlets were not followed" in advice(target, "--waiting-tasks")
    assert "greenlet" not in advice(target, "--blocking")
    session.attach(target)
    assert "There may be parked greenlets" in session.run("py-stack MainThread")
    core = session.write_core("core")

# GDB writes the notes last. Without them nothing is read, so the loss is made in the headers.
with open(core, "r+b") as file:
    table = int.from_bytes(file.read(64)[32:40], "little")
    file.seek(table + 56 + 8)
    file.write(os.path.getsize(core).to_bytes(8, "little"))
assert "Warning: tasks may be missing: the core is cut short" in stack(core, "--tasks", status=3)

with Target("parked_greenlets.py", 1, "4.0.0") as target:
    text = stack("-p", target.pid, "--tasks", status=3)
    assert "\nAn unknown number of parked greenlets\n" in text, text
    assert "the layout of greenlet 4.0.0 is not known" in text, text

with Target("parked_greenlets.py", 1, "3.99.0") as target:
    document = json.loads(stack("-p", target.pid, "--tasks", "--json", status=3))
    assert "greenlet 3.99.0 is not known, and was taken for" in document["tasks_problem"]
    assert {task["id"] for task in document["tasks"]} == target.facts["parked"].keys()

with Target("trio_tasks.py", 1, "unknown") as target:
    assert "parked greenlets" not in stack("-p", target.pid)
    text = stack("-p", target.pid, "--tasks", status=3)
    assert "\nAn unknown number of trio tasks\n" in text and "trio is not known" in text, text
    assert "trio's tasks were not followed" in advice(target, "--tasks")
