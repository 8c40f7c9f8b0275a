# `bt` stays whole without Python, and on damaged cores.
# DEBUGGERS: gdb lldb-22
# REQUIRES: kernel-cores
# MATRIX: whole
import random
import re
import shutil

from harness import matrix
from harness.damage import Core
from harness.extensions import unwinding_session
from harness.target import Target

with unwinding_session() as session:
    session.launch(Target(shutil.which("true")), until="exit")
    plain = session.run("bt")
    session.run("py-set backtrace on")
    session.run("py-set values on")
    assert plain in session.run("bt")


def backtraces(session):
    """Of every thread, with Python frames."""
    session.run("py-set backtrace on")
    text = session.run("thread apply all bt" if session.kind == "gdb" else "bt all")
    session.run("py-set backtrace off")
    assert text.replace("\n", "").isprintable(), ascii(text)
    return text


def native_frames(text):
    return re.findall(r"\b0x0000[0-9a-f]{12}\b", text)


with Target("service.py") as target:
    path = target.dump_core()
with unwinding_session() as session, open(path, "r+b") as file:
    if session.kind == "gdb":  # whose thread library would remember threads that damage made up
        session.run("set libthread-db-search-path none")
    session.open_core(path, target.executable)
    session.probe("record_reads()")
    session.run("py-stack all")
    core = Core(file, session.probe("recorded_reads()"))
    sound = backtraces(session)
    assert "service.py" in sound and native_frames(sound)
    notes = 0
    for number in range(12 * matrix.scale()):
        with core.damaged(random.Random(number)) as changes:
            # Not `probe`: when the frames change, LLDB prints each frame #0 amid a later reply.
            script = "python" if session.kind == "gdb" else "script"
            session.run(f"{script} exec('words({list(changes)})', probe)")
            text = backtraces(session)
            plain = session.run("thread apply all bt" if session.kind == "gdb" else "bt all")
        assert set(native_frames(plain)) <= set(native_frames(text))
        notes += bool(re.search(r"\[(the Python stack is incomplete|No Python frames)", text))
    assert notes, "no damage was reported"
path.unlink()
