# `py-set backtrace on`, set before there is a process: live, while stepping, and from a core.
# PYTHONS: oldest newest
# DEBUGGERS: gdb lldb-22
import json
import re

from harness.extensions import crashing_target, unwinding_session

ORDER = ["crasher_draw", "paint", "on_row", "crasher_each_row", "render", "<module>"]
PYTHON_FRAME = re.compile(r"([^\s`]+) (?:\(\) )?at \S*render\.py:(\d+)")


def document(session, command):
    """When the frames change, LLDB prints each frame #0 again, amid any later reply."""
    return json.loads(re.search(r'{"schema".*', session.run(command))[0])


def check(session):
    [thread] = document(session, "py-stack --json")["threads"]
    expected = [(frame["function"], str(frame["line"])) for frame in thread["frames"]]
    everything = "thread apply all bt" if session.kind == "gdb" else "bt all"
    for text in (session.run("bt"), session.run(everything)):
        assert PYTHON_FRAME.findall(text) == expected, text
        assert re.findall(rf"[ `\n]({'|'.join(ORDER)}) ", text) == ORDER, text
    assert "watchdog" in text and "unknown" not in text, text


with crashing_target() as target, unwinding_session() as session:
    session.run("py-set backtrace on")
    session.attach(target)
    session.break_at("crasher_draw")
    target.send("crash")
    session.resume()
    session.run("stepi")
    session.resume()
    check(session)

    # Our own commands go by the debugger's numbers, which Python frames shift in LLDB.
    select = "frame" if session.kind == "gdb" else "frame select"
    [thread] = session.json("py-stack --native --json")["threads"]
    numbers = {frame["function"]: frame["frame"] for frame in thread["frames"]}
    assert "crasher_each_row" in session.run(f"{select} {numbers['crasher_each_row']}")
    assert session.json("py-frame --json")["frame"]["function"] == "render"
    if session.kind == "lldb":
        for number, name in re.findall(r"#(\d+): .*`(\S+) at render", session.run("bt")):
            session.run(f"frame select {number}")
            assert session.json("py-frame --json")["frame"]["function"] == name
        assert "2" in session.run("expression 1 + 1")

    core = session.write_core("crash.core")
    session.run("py-set backtrace off")
    assert not PYTHON_FRAME.search(session.run("bt"))
    session.run("py-set backtrace on")
    session.kill()
    session.open_core(core, target.executable)
    check(session)
