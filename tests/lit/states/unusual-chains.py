"""Sound chains of an unusual shape are complete under every policy. Cut chains are not."""

# PYTHONS: 3.11 3.12 3.13 3.14 3.14t 3.15
# DEBUGGERS: gdb
from harness.extensions import build_extension
from harness.process import sleeps_in, wait_until
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

SAMPLES = 20

with Target("unusual_chains.py", environment=build_extension("runner.c")) as target:
    for tid, _ in target.facts.values():
        wait_until(lambda tid=tid: sleeps_in(tid, "futex"))
    cut = {name: tid for name, (tid, _) in target.facts.items() if name.startswith("cut")}
    sound = {name: facts for name, facts in target.facts.items() if name not in cut}
    with Session() as session:
        session.attach(target)
        threads = {
            thread["tid"]: thread for thread in session.json("py-stack all --json")["threads"]
        }
        for name, tid in cut.items():
            assert threads[tid]["verdict"] == "incomplete", (name, threads[tid])
        for name, (tid, frames) in sound.items():
            shown = [[frame["function"], frame["line"]] for frame in threads[tid]["frames"]]
            assert (threads[tid]["problem"], shown) == (None, frames), (name, threads[tid], frames)

        labels = {tid: thread["name"] or f"tid:{tid}" for tid, thread in threads.items()}
        for policy in ("", "--blocking", "--nonblocking"):
            summary, rows = sample(session, f"{SAMPLES} {policy}")
            seen = {thread: (frames, count) for thread, frames, count in rows}
            assert len(seen) == len(rows), rows
            assert not seen.keys() & {labels[tid] for tid in cut.values()}, (policy, rows)
            for name, (tid, frames) in sound.items():
                shown, count = seen.get(labels[tid], ([], 0))
                functions = [frame.split(" (")[0] for frame in reversed(shown)]
                assert functions == [function for function, _ in frames], (policy, name, shown)
                assert count == summary["ticks"], (policy, name, count, summary)
