# From a crash in C to the Python frames above it, in the core that the kernel writes.
# PYTHONS: system
# REQUIRES: kernel-cores
from harness.extensions import crashing_target, unwinding_session
from harness.frames import native_number, select_native


def function(words=""):
    return session.json(f"py-frame {words} --json")["frame"]["function"]


with crashing_target() as target, unwinding_session() as session:
    session.open_core(target.dump_core(order="crash"), target.executable)
    [thread] = session.json("py-stack --native --json")["threads"]
    numbers = {frame["function"]: frame["frame"] for frame in thread["frames"]}
    assert (function(), native_number(session)) == ("paint", 0)
    assert (function("up"), native_number(session)) == ("on_row", numbers["on_row"])
    assert "paint(row)" in session.run("py-list")
    select_native(session, numbers["crasher_each_row"])
    assert function() == "render"
    assert (function("paint"), native_number(session)) == ("paint", numbers["paint"])
    session.select_thread(2)
    assert "has no Python frames" in session.fail("py-frame")
