# --duration and --rate. The rates are low, so that a busy machine does not make the sampler miss
# ticks. Each gap is random, from a half to one and a half intervals, which the bounds allow for.
import time

from harness.session import Session
from harness.target import Target

with Target("busy.py") as target, Session() as session:
    session.attach(target)
    assert session.json("py-sample --json")["ticks"] == 1000

    for policy in ("", "--blocking"):
        start = time.monotonic()
        summary = session.json(f"py-sample --duration 1.2 --rate 25 {policy} --json")
        assert time.monotonic() - start >= 1.2
        assert summary["ended_by"] == "duration"
        expected = 1 + 25 * (1.2 - summary["paused_seconds"])  # the rate is of running time
        assert 0.7 * expected <= summary["ticks"] <= expected + 10, summary

        summary = session.json(f"py-sample 11 --rate 25 {policy} --json")
        assert (summary["ticks"], summary["ended_by"]) == (11, "count")
        assert summary["seconds"] >= 0.25

    summary = session.json("py-sample 1 --duration 1000 --json")
    assert (summary["ticks"], summary["ended_by"]) == (1, "count")
