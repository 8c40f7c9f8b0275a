# Where the debugger's unwind ends early, every Python frame still shows, with a note.
# PYTHONS: newest
# DEBUGGERS: gdb
from harness.extensions import crashing_target, unwinding_session
from harness.session import Session

with crashing_target() as target, unwinding_session() as session:
    session.attach(target)
    target.send("crash")
    session.resume()
    session.run("set backtrace limit 2")
    lines = [line.strip() for line in session.run("py-stack --native").splitlines()]
    frames = [" ".join(line.split()[:2]) for line in lines if line.startswith("#")]
    assert frames[:2] == ["#0 store_pixel", "#1 crasher_draw"], lines
    assert frames[2:] == ["#? paint", "#? on_row", "#? render", "#? <module>"], lines
    assert lines[-1].startswith("[the native unwind ends early, at #1"), lines
    session.kill()

# With --readnever GDB makes its frames up.
with crashing_target() as target, Session(dwarf=False) as session:
    session.attach(target)
    target.send("crash")
    session.resume()
    [thread] = session.json("py-stack --native --json")["threads"]
    functions = [frame["function"] for frame in thread["frames"]]
    assert functions == ["store_pixel", "paint", "on_row", "render", "<module>"], functions
    assert "--readnever" in thread["native_problem"], thread
