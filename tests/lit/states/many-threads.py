# 2,000 threads are each read, named, paired and sampled.
from harness.profiles import find_summary, read_folded
from harness.session import Session
from harness.target import Target

NAMES = {"MainThread", *(f"deep-{number}" for number in range(2000))}

with Target("sizes.py", "threads", 2000, 10) as target, Session() as session:
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    assert {thread["name"] for thread in threads} == NAMES
    assert len({thread["thread"] for thread in threads} - {None}) == len(NAMES)
    assert {thread["verdict"] for thread in threads} == {"complete"}
    assert [len(t["frames"]) for t in threads if t["name"] != "MainThread"] == [10] * 2000

    summary = find_summary(session.run("py-sample 3 --json -o p.folded"))
    assert (summary["samples"], summary["rejected"]) == (3 * len(NAMES), {}), summary
    assert {thread for thread, _, _ in read_folded("p.folded")} == NAMES
