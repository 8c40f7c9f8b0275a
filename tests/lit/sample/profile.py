# A run takes COUNT ticks of every thread, with or without stops, and prints no line for a stop.
# PYTHONS: supported system
from harness.profiles import assert_busy_profile, assert_runs_on
from harness.session import Session
from harness.target import Target

with Target("busy.py") as target, Session() as session:
    session.attach(target)
    for ticks, options in ((200, ""), (30, "--blocking")):
        summary = session.json(f"py-sample {ticks} {options} --json -o busy.folded")
        assert (summary["schema"], summary["ticks"], summary["ended_by"]) == (1, ticks, "count")
        assert (
            summary["samples"] + summary["empty"] + sum(summary["rejected"].values()) == 2 * ticks
        )
        assert summary["samples"] > ticks
        assert summary["stops"] >= ticks if options else summary["stops"] < ticks
        assert 0 <= summary["paused_seconds"] <= summary["seconds"]
        assert_busy_profile(summary, "busy.folded")
        assert len(session.json("py-stack all --json")["threads"]) == 2, "it is stopped again"
    assert_runs_on(session, target)
