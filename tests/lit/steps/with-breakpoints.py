# Steps start from a Python breakpoint, work beside three, and end at one.
# PYTHONS: oldest newest
from harness.session import Session
from harness.steps import places, stepping
from harness.target import TARGETS

PROGRAM = TARGETS / "control_flow.py"
LINES = [line.strip() for line in PROGRAM.read_text().splitlines()]


def stops(command):
    return [LINES[line - 1] for _, line in places(session.run(command))]


with Session() as session, stepping(session, PROGRAM):
    for place in (LINES.index("a = 1") + 1, "fail", "coroutines"):
        session.run(f"py-break control_flow.py:{place}")
    assert stops("py-step 1") == ["results = [loops()]"]
    assert "a = 1" in session.run("py-next")
    assert stops("py-next 2") == ["b = a", "pair(a,"]
    assert "Returned [1, 1]" in session.run("py-finish")
    assert stops("py-next") == ["results.append(exceptions())"]
    assert "raise ValueError" in session.run("py-next 3")
    assert "Raised ValueError" in session.run("py-finish")
    session.run("py-frame main")
    assert stops("py-next 2") == ["results.append(generators())", "results.append(coroutines())"]
    assert "task = outer()" in session.run("py-step")
    assert stops("py-next") == ["task.send(None)"]
    session.kill()
