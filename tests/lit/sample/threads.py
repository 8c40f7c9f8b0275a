# --thread takes names and the debugger's numbers, and --rate max loses no tick.
# PYTHONS: 3.10 newest
from harness.profiles import by_thread, sample, samples_in
from harness.session import Session
from harness.target import Target

with Target("roles.py") as target, Session() as session:
    session.attach(target)
    for policy, ticks in (("--nonblocking", 20_000), ("--blocking", 10)):
        summary, rows = sample(
            session, f"{ticks} --rate max {policy} --thread idler --thread handler"
        )
        assert (summary["ticks"], summary["skipped"], summary["rejected"]) == (ticks, 0, {})
        assert by_thread(rows) == {"idler": ticks, "handler": ticks}

    assert set(by_thread(sample(session, "10 --thread 1")[1])) == {"MainThread"}
    assert len(by_thread(sample(session, "10 --thread all")[1])) == 6
    _, rows = sample(session, "10 --thread idler --thread handler --mode exception")
    assert by_thread(rows) == {"handler": 10}

with Target("interpreters.py") as target, Session() as session:
    session.attach(target)
    for name in ("host", "borrower"):
        _, rows = sample(session, f"10 --thread {name}")
        innermost = {(thread, frames[-1].split(" (")[0], n) for thread, frames, n in rows}
        assert innermost == {(name, "host", 10), (name, "guest", 10)}, rows
    assert samples_in(sample(session, "10 --thread MainThread")[1], "guest") == 0
