# Before 3.11 a chain has no marked end. Damage must show, and unusual but sound stacks must pass.
# PYTHONS: 3.8 3.9 3.10
from harness import matrix
from harness.profiles import read_folded
from harness.session import Session
from harness.target import Target

problems = {"suspended": "suspended generator", "returned": "is not running"}
with Target("heap_frames.py") as target, Session() as session:
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    session.run("py-sample 5 -o heap.folded")
    sampled = {row[0] for row in read_folded("heap.folded")}
    assert len(threads) == 10 and not sampled & set(problems), sampled
    if matrix.this_python() == "3.10":
        problems["cut"] = "the C stack is running more"
    for thread in threads:
        name = thread["name"]
        assert thread["frames"][0]["function"] in ("park", "_hold"), thread
        if name in problems:
            assert thread["verdict"] == "incomplete" and problems[name] in thread["problem"], thread
        elif name != "cut":
            assert thread["verdict"] == "complete", thread
            assert (name or f"tid:{thread['tid']}") in sampled, sampled
