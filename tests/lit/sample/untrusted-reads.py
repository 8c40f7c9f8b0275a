# --nonblocking never stops the target, counts each stack that it drops, and warns of many drops.
# Only cut chains make drops certain. replayed-races.py tests which races are noticed.
from harness.extensions import build_extension
from harness.process import sleeps_in, wait_until
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

TICKS = 300


def dropped_and_warnings(session, options=""):
    """Samples a single thread, whose stack is kept or dropped at each tick."""
    summary, _ = sample(session, f"{TICKS} --rate max --nonblocking {options}")
    dropped = sum(summary["rejected"].values())
    assert (summary["stops"], summary["paused_seconds"]) == (0, 0), summary
    assert summary["samples"] + dropped + summary["empty"] == summary["ticks"] == TICKS, summary
    return dropped, [line for line in summary["advice"] if "skewed" in line]


with Target("workloads.py", "generators") as target, Session() as session:
    session.attach(target)
    dropped, warnings = dropped_and_warnings(session)
    assert bool(warnings) == (dropped > 0.04 * TICKS), (dropped, warnings)
    assert all("leave out --nonblocking" in line for line in warnings), warnings

runner = build_extension("runner.c")
with Target("unusual_chains.py", environment=runner) as target, Session() as session:
    cut, sound = (target.facts[name][0] for name in ("cut", "traced yield"))
    wait_until(lambda: sleeps_in(cut, "futex") and sleeps_in(sound, "futex"))
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    numbers = {thread["tid"]: thread["thread"] for thread in threads}
    dropped, warnings = dropped_and_warnings(session, f"--thread {numbers[cut]}")
    assert (dropped, len(warnings)) == (TICKS, 1), (dropped, warnings)
    assert dropped_and_warnings(session, f"--thread {numbers[sound]}") == (0, [])
