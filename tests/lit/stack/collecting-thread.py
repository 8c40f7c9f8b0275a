# A collection that has released the GIL is shown in its own thread or in none, never in another.
# PYTHONS: supported
# DEBUGGERS: gdb
from harness import matrix
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

is_recorded = matrix.this_python().startswith("3.15")
COLLECTORS = {
    "alone": ["MainThread"],
    "finalizer": ["collector"],
    "callback": ["collector"] if is_recorded else [],
}

with Session() as session:
    for way, expected in COLLECTORS.items():
        with Target("finalizers.py", way) as target:
            session.attach(target)
            shown = session.json("py-stack all --json")
            assert [t["name"] for t in shown["threads"] if t["gc"]] == expected, (way, shown)
            assert shown["gc"], (way, shown)
            assert ("collection is in progress" in session.run("py-stack")) == (not expected), way
            for policy in ("--nonblocking", "--blocking"):
                _, rows = sample(session, f"10 --rate 200 {policy}")
                blamed = {thread for thread, frames, _ in rows if "<GC>" in frames}
                assert blamed == set(expected), (way, rows)
            session.kill()

    with Target("finalizers.py", "shutdown") as target:
        session.attach(target)
        shown = session.json("py-stack all --json")
        assert shown["phase"] == "finalizing", shown
        assert [thread["gc"] for thread in shown["threads"]] == [True], shown
        session.kill()
