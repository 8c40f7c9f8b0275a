# 100,000 frames, a very large function and very long names are read whole, by both commands.
# PYTHONS: 3.9 newest
from harness.profiles import find_summary, read_folded
from harness.session import Session
from harness.target import Target

with Target("sizes.py", "large") as target, Session() as session:
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    assert [thread["verdict"] for thread in threads] == ["complete"] * 4
    stacks = {thread["name"]: thread["frames"] for thread in threads}
    assert len(stacks["deep-0"]) == 100_000
    assert (stacks["large"][1]["function"], stacks["large"][1]["line"]) == ("large", 50_002)
    assert stacks["n" * 10**6][1]["function"] == "f" * 10**6
    assert "repeats 99995 more times" in session.run("py-stack deep-0")

    for options in ("", "--blocking"):
        summary = find_summary(session.run(f"py-sample 2 --json -o p.folded {options}"))
        assert (summary["samples"], summary["rejected"]) == (8, {}), summary
        sampled = {thread: frames for thread, frames, _ in read_folded("p.folded")}
        assert len(sampled["deep-0"]) == 100_000
        assert sampled["large"][-2] == "large (<large>:50002)"
        assert sampled["n" * 10**6][-2].startswith("f" * 10**6)
