"""The same as every-instruction.py, for a stretch of the debugger's own instruction steps."""

# PYTHONS: 3.12 newest
from harness.possible import PossibleStacks
from harness.session import Session
from harness.target import Target

tour = PossibleStacks("tour.py")
with Target("tour.py") as target, Session() as session:
    session.attach(target)
    steps = 0
    while steps < 500 or len(tour.seen) < 3:
        session.run("stepi")
        [thread] = session.json("py-stack --json")["threads"]
        assert (thread["verdict"] == "complete") == (thread["problem"] is None), thread
        if thread["verdict"] == "complete":
            tour.check([(frame["function"], frame["line"]) for frame in thread["frames"][::-1]])
        steps += 1
        assert steps < 20000, "The steps lead nowhere"
