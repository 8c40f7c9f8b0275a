# No stop of a program whose timeouts end all its cycles shows a deadlock. PYUNWIND_TEST_SCALE
# multiplies the number of stops.
# PYTHONS: 3.9 uvloop-3.13
# DEBUGGERS: gdb
from harness import matrix
from harness.session import Session
from harness.target import Target

STOPS = 20 * matrix.scale()
cycles = stops = 0
with Target("contended_tasks.py") as target, Session() as session:
    session.attach(target)
    while stops < STOPS or not cycles:
        session.run("py-sample --duration 0.003")
        text = session.run("py-stack --tasks --limit 1")
        assert "Deadlock" not in text, text
        stops += 1
        cycles += "a timeout or a cancellation may end that" in text
print(f"{cycles} of {stops} stops had a cycle.")
