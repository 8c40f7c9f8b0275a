# py-frame and py-source agree with the interpreter, and with the debugger's own selection.
# The versions differ in how a Python frame is tied to its native frame.
# PYTHONS: 3.8 3.10 3.11 newest
import json
from pathlib import Path

from harness.extensions import unwinding_session
from harness.frames import native_number, select_native
from harness.target import Target


def index(session, words=""):
    return session.json(f"py-frame {words} --json")["index"]


def check_frames(session, expected):
    """Goes up through the selected thread, and returns each frame's native number."""
    [thread] = session.json("py-stack --native --json")["threads"]
    runners = [frame["frame"] for frame in thread["frames"] if frame["kind"] == "python"]
    for number, (function, file, line) in enumerate(expected["frames"]):
        shown = session.json(f"py-frame {'up' if number else 0} --json")
        assert shown == session.json("py-frame --json"), "the selection was not kept"
        assert (shown["tid"], shown["index"]) == (expected["tid"], number), shown
        assert shown["frame"] == {
            "kind": "python",
            "function": function,
            "file": file,
            "line": line,
        }
        assert native_number(session) == runners[number] and not shown["native_problem"], shown
        [marked] = [row for row in session.run("py-source").split("\n") if row.startswith(">")]
        source = Path(file).read_text().split("\n")[line - 1]
        assert marked[1:].split(None, 1) == [str(line), source.strip()], marked
    assert "no Python frame above" in session.fail("py-frame up")
    return runners


def check(session, target):
    threads = session.json("py-stack all --json")["threads"]
    numbers = {thread["tid"]: thread["thread"] for thread in threads}
    oracle = json.loads((target.folder / "oracle.json").read_text())["threads"]
    [chosen] = [thread for thread in oracle if thread["name"] == "all"]
    session.select_thread(numbers[chosen["tid"]])
    runners = check_frames(session, chosen)
    last = len(runners) - 1
    assert (index(session, "down 2"), index(session, "up 99")) == (last - 2, last)

    # From a native frame, it is the innermost Python frame at or above that one.
    for native in (0, runners[0], min(runners[0] + 1, runners[last]), runners[last]):
        select_native(session, native)
        assert index(session) == next(n for n, at in enumerate(runners) if at >= native), native
        assert native_number(session) == native, "py-frame alone moved the native selection"
    select_native(session, runners[last] + 1)
    assert "No Python frame is at or above" in session.fail("py-source")
    assert index(session, "down") == last

    session.select_thread(numbers[target.pid])
    shown = session.json("py-frame --json")
    assert (shown["tid"], shown["index"]) == (target.pid, 0), shown


with Target("service.py") as target, unwinding_session() as session:
    session.attach(target)
    check(session, target)
    core = session.write_core("service.core")
    session.kill()
    session.open_core(core, target.executable)
    check(session, target)
