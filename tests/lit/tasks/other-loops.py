# PYTHONS: uvloop 3.12 3.13.0 3.13t 3.14.0 3.15
# DEBUGGERS: gdb
"""Tasks have their thread under any loop, and keep their frames above a compiled coroutine."""

from collections import Counter

from harness.profiles import sample
from harness.session import Session
from harness.target import Target

with Target("other_loops.py") as target, Session() as session:
    session.attach(target)
    stacks = session.json("py-stack all --tasks --json")
    tids = {thread["name"]: thread["tid"] for thread in stacks["threads"]}
    places = Counter((task["name"], task["tid"]) for task in stacks["tasks"])
    expected = {("main", tids["MainThread"]): 4, ("side", tids["side"]): 1, ("stranded", None): 2}
    assert places == expected, places
    [cut] = [task for task in stacks["tasks"] if task["problem"]]
    assert "neither a Python coroutine nor a future" in cut["problem"], cut
    assert [frame["function"] for frame in cut["frames"]] == ["receive", "reader"], cut

    summary, rows = sample(session, "5 --waiting-tasks")
    found = {
        (thread, *(frame.split(" (")[0] for frame in frames)): samples
        for thread, frames, samples in rows
        if frames[0].startswith("<task")
    }
    assert found == {
        ("MainThread", "<task main>", "nap", "Event.wait"): 15,
        ("MainThread", "<task main>", "reader", "receive"): 5,
        ("side", "<task side>", "nap", "Event.wait"): 5,
    }, (summary, rows)
    assert not summary["rejected"], summary
    assert any("2 waiting tasks" in advice for advice in summary["advice"]), summary
    assert "waiting tasks" not in str(sample(session, "2 --tasks")[0]["advice"])
