# A segfault in a C extension, under a Python callback, under C: live, and from the debugger's core.
# PYTHONS: supported system
import re

from harness.extensions import crashing_target, unwinding_session

ORDER = ["store_pixel", "crasher_draw", "paint", "on_row", "crasher_each_row", "render", "<module>"]


def check(session, target):
    shown = session.json("py-stack all --native --locals --json")
    assert shown["signal"] == {"name": "SIGSEGV", "tid": target.pid, "thread": 1}, shown["signal"]
    main, watchdog = shown["threads"]
    ours = [f for f in main["frames"] if f["kind"] == "python" or f["module"] == "crasher.so"]
    names = [frame["function"] for frame in ours]
    assert names == ORDER and main["native_problem"] is None, main
    assert ours[2]["locals"] == {"row": "7"} and "locals" not in ours[1], ours
    assert "_PyEval_EvalFrameDefault" not in [frame["function"] for frame in main["frames"]]
    assert "watchdog" in [frame["function"] for frame in watchdog["frames"]], watchdog
    assert watchdog["interpreter"] is None, watchdog
    return ours


with crashing_target() as target, unwinding_session() as session:
    session.attach(target)
    assert session.json("py-stack --json")["signal"] is None
    target.send("crash")
    session.resume()
    draw, paint = check(session, target)[1:3]
    select = "frame" if session.kind == "gdb" else "frame select"
    number = paint["frame"]
    assert "_PyEval_EvalFrameDefault" in session.run(f"{select} {number}")
    assert "crasher_draw" in session.run(f"{select} {draw['frame']}")
    text = session.run("py-stack all --native --plumbing")
    assert "Thread 1 received SIGSEGV" in text and "#1  crasher_draw in crasher.so" in text, text
    assert re.search(rf"#{number} +paint at (.*\n)+#{number} +_PyEval_Eval", text), text
    assert "crasher_draw" in session.run("frame" if session.kind == "gdb" else "frame info")
    if session.kind == "gdb":
        core = session.write_core("crash.core")
        session.kill()
        session.open_core(core, target.executable)
        check(session, target)
