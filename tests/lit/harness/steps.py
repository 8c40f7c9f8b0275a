"""Steps through a program, and compares each stop with what sys.settrace saw in another run."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from harness.extensions import unwinding_session
from harness.process import sleeps_in, wait_until
from harness.target import TARGETS, Target

WARM_UPS = 70  # enough for every version to specialise


class Event(NamedTuple):
    kind: str
    frame: int
    caller: int
    file: str
    line: int


def places(output):
    """The file and line of each Python stop."""
    found = re.findall(r"^#0  \S+ at (.*\.py|<.*>):(\d+)$", output, re.MULTILINE)
    return [(file, int(line)) for file, line in found]


def trace(program, warm_ups):
    with Target("stepped.py", program, warm_ups, "trace") as target:
        facts = target.receive()
    return facts["result"], [Event(*each) for each in facts["events"]]


@contextlib.contextmanager
def stepping(session, program, warm_ups=0, **options):
    """Attaches to stepped.py, and stops it at the line that calls the program's main()."""
    with Target("stepped.py", Path(program).resolve(), warm_ups, **options) as target:
        wait_until(lambda: sleeps_in(target.pid, "read"))
        session.attach(target)
        target.send("")
        try:
            assert "result = main()" in session.run("py-next")
            yield target
        except BaseException:
            session.process.kill()  # or the target could not be reaped
            raise


def take_registers(session, count):
    """With watchpoints that nothing hits."""
    for index in range(count):
        address = f"(char *) &PyFrozenSet_Type + {400 + 8 * index}"
        if session.kind == "gdb":
            session.run(f"watch -location *({address})")
        else:
            session.run(f"watchpoint set expression -s 1 -- {address}")


def _ends(events, index):
    """Whether the frame runs no more after that event."""
    return all(each.frame != events[index].frame for each in events[index + 1 :])


def predict(events, now, command):
    """The index of the event at which a command stops, or None if the trace cannot tell."""
    frame = events[now].frame
    for index, event in enumerate(events[now + 1 :], now + 1):
        is_followed = command == "py-step" or event.frame == frame
        if is_followed and event.kind == "line" and command != "py-finish":
            return index
        if command == "py-step" or not is_followed or event.kind == "line":
            continue
        if event.kind in ("return", "yield or raise") and _ends(events, index):
            previous = next(each for each in events[index - 1 :: -1] if each.frame == frame)
            if event.kind != "return" and previous.kind != "exception":
                return None  # it may have been closed without running
            if command == "py-finish":
                return index
            frame = event.caller
    return None


def check_steps(session, program, choose, warm_ups=WARM_UPS, registers=4, most=1000):
    """`choose` gives each command. Returns how many of them were checked."""
    result, events = trace(Path(program).resolve(), warm_ups)
    last = max(i for i, event in enumerate(events) if event.kind == "line")
    with stepping(session, program, warm_ups) as target:
        take_registers(session, 4 - registers)
        now, count = 0, 0
        while now < last and count < most:
            command = choose() if events[now].frame != events[0].frame else "py-step"
            if predict(events, now, command) is None:
                command = "py-step"
            now, count = predict(events, now, command), count + 1
            output = session.run(command)
            if command == "py-finish":
                word = "Returned " if events[now].kind == "return" else "Raised "
                assert f"\n{word}" in output, (events[now], output)
                caller = events[now].caller
                expected = next(e for e in events[now::-1] if e.frame == caller)
                assert [file for file, _ in places(output)] == [expected.file], (expected, output)
                events[now] = events[now]._replace(frame=caller)
            else:
                assert places(output) == [events[now][-2:]], (events[now - 4 : now + 1], output)
        if registers < 4:
            session.run("delete" if session.kind == "gdb" else "watchpoint delete --force")
        session.detach()
        assert target.receive()["result"] == result
    return count


def check_extension_call(function, variables, entry, result):
    environment = {"FUNCTION": function, **variables}
    program = TARGETS / "calls_extension.py"
    with unwinding_session() as session, stepping(session, program, 70, environment=environment):
        session.run("py-step")
        assert "result = function" in session.run("py-step --native")  # abs() is no extension
        assert entry in session.run("py-step --native")
        assert entry in session.run("bt 1")
        session.run("stepi")
        output = session.run("py-finish")
        assert "result = function" in output and f"\nReturned {result}\n" in output, output
        assert "function(None)" in session.run("py-next 2")
        if "pybind" not in function:  # which refuses the argument before any function runs
            session.run("py-step --native")
            assert "\nRaised TypeError" in session.run("py-finish")
        session.kill()
