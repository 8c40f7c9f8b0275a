# Each mode counts the threads and moments that it names, with and without stops.
# PYTHONS: oldest 3.14t newest
from harness.profiles import by_thread, sample, samples_in
from harness.session import Session
from harness.target import Target

HANDLERS = {"handler", "inside", "around"}
THREADS = HANDLERS | {"MainThread", "idler", "recovered"}


def sample_mode(mode, ticks, policy):
    summary, rows = sample(session, f"{ticks} {policy} --mode {mode}")
    dropped = sum(summary["rejected"].values())
    assert summary["samples"] + summary["skipped"] + dropped == ticks * len(THREADS), summary
    return rows


with Target("roles.py") as target, Session() as session:
    session.attach(target)
    for ticks, policy in ((200, "--nonblocking"), (25, "--blocking --rate 200")):
        rows = sample_mode("wall", ticks, policy)
        assert set(by_thread(rows)) == THREADS and samples_in(rows, "nap") > 0, rows

        assert by_thread(sample_mode("exception", 5, policy)) == dict.fromkeys(HANDLERS, 5)

        for mode in ("cpu", "gil") if target.facts["has_gil"] else ("cpu",):
            rows = sample_mode(mode, ticks, policy)
            sleeping = samples_in(rows, "nap") + samples_in(rows, "park")
            assert samples_in(rows, "compute") > 2 * sleeping, rows

    assert "without an exception" in session.run("py-sample 5 --mode exception")
    if not target.facts["has_gil"]:
        assert "needs a GIL" in session.fail("py-sample --mode gil")
