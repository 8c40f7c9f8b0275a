# A deadlock of the GIL and a C mutex, in the same words in a debugger, the shell and `merge`.
# PYTHONS: oldest newest
import re
from pathlib import Path

from harness.launcher import Launcher
from harness.session import Session
from harness.target import compile_c
from harness.waits import stuck_target

SENTENCE = """\
Deadlock: "MainThread" waits for the C mutex registry_lock at N, held by thread 2,
          which waits for the GIL, held by "MainThread".
"""
library = compile_c("callback_deadlock.c", "-shared", "-fPIC", "-pthread")
launcher = Launcher()
launcher.debugger = None
with stuck_target(library, script="callback_deadlock.py") as target, Session() as session:
    text = launcher.run("stack", "-p", target.pid)
    assert SENTENCE in re.sub(r"0x\w+", "N", text)
    assert 'waits for the GIL, held by "MainThread"\n' in text
    Path("dump").write_text(launcher.run("stack", "-p", target.pid, "--json"))
    assert 'Deadlock: "MainThread" waits for the C mutex registry_lock,' in launcher.run(
        "merge", "dump"
    )
    session.attach(target)
    assert session.run("py-stack all") == text
