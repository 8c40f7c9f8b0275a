# --duration and --rate. A busy machine only makes ticks later, so each bound is on that one side.
import time

from harness.session import Session
from harness.target import Target

with Target("busy.py") as target, Session() as session:
    session.attach(target)
    assert session.json("py-sample --json")["ticks"] == 1000

    for policy in ("", "--blocking"):
        start = time.monotonic()
        summary = session.json(f"py-sample --duration 0.3 --rate 100 {policy} --json")
        assert time.monotonic() - start >= 0.3
        assert summary["ended_by"] == "duration"
        assert 0 < summary["ticks"] <= 45

        summary = session.json(f"py-sample 11 --rate 25 {policy} --json")
        assert (summary["ticks"], summary["ended_by"]) == (11, "count")
        assert summary["seconds"] >= 0.25

    summary = session.json("py-sample 1 --duration 1000 --json")
    assert (summary["ticks"], summary["ended_by"]) == (1, "count")
