# A line that never ran is not shown as right, and one that did run gets no mark: live and in cores.
# PYTHONS: supported
# REQUIRES: kernel-cores
import os
import re

from harness.session import Session
from harness.target import Target

RAN = "park(order, 600)"
CHANGED, NEWER = "[the file has changed", "[the file changed after the process started"
# For each module: the text to replace, the new text, and what is then to show under its frame.
EDITS = {
    "touched": ("", "", [RAN]),
    "appended": ("return note\n", "return note\nmore = 1\n", [RAN]),
    "renamed": (RAN, "drop(order, 600)", [CHANGED]),
    "shifted": ("def handler", "import db\ndef handler", [CHANGED]),
    "emptied": (RAN, "# gone", [CHANGED]),
    "cut": (f"    {RAN}\n    return note\n", "", [CHANGED]),
    "constant": ("600", "900", ["park(order, 900)", NEWER]),
    "summed": ("order, 600", "order+ 600", ["park(order+ 600)", NEWER]),
}


def assert_under(text, file, expected):
    [below] = re.findall(rf"at \S*/{file}\n((?: {{8}}.*\n)*)", text)
    shown = [line.strip() for line in below.splitlines()]
    assert len(shown) == len(expected) and all(map(str.startswith, shown, expected)), (file, shown)


def check(session, has_tasks, is_core):
    text = session.run("py-stack all --locals" if is_core else "py-stack all")
    text = re.sub(r"(?m)^ {12}.*\n", "", text)
    for name, (_, _, expected) in EDITS.items():
        assert_under(text, f"{name}.py:4", expected)
    assert_under(text, "bundle.zip/packed.py:4", [RAN])
    assert text.count("[the file") == 6, text
    if has_tasks:
        assert_under(session.run("py-stack --tasks"), "task.py:4", [CHANGED])


with Target("redeployed.py", *EDITS, "task") as target, Session() as session:
    for name, (old, new, _) in {**EDITS, "task": ("Event", "Queue", None)}.items():
        file = target.folder / f"{name}.py"
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, (0, 0))  # as a package manager might; bytecode records only whole seconds
    session.attach(target)
    version = session.json("py-stack --json")["python"]["version"]
    has_tasks = int(version.split(".")[1]) >= 11
    check(session, has_tasks, is_core=False)

    session.run("py-sample 2")
    assert "does not match" in session.run("py-profile --lines emptied.py:handler")
    assert "may not be the lines" in session.run("py-profile --lines renamed.py:handler")
    assert RAN in session.run("py-profile --lines packed.py:handler")
    assert "Warning" not in session.run("py-profile --lines handshake.py:park")
    session.detach()
    session.open_core(target.dump_core(), target.executable)
    check(session, has_tasks, is_core=True)
