# A thread shows once for each interpreter that it is in. Threads without Python are accounted for.
# PYTHONS: 3.10 3.12 newest
from harness.profiles import find_summary, read_folded
from harness.session import Session
from harness.target import Target

with Target("interpreters.py") as target, Session() as session:
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    assert {thread["verdict"] for thread in threads} == {"complete"}, threads
    for interpreter, name in enumerate(["host", "borrower"], start=1):
        outer, inner = (thread for thread in threads if thread["tid"] == target.facts[name])
        assert (outer["name"], outer["interpreter"]) == (name, 0), outer
        assert (inner["name"], inner["interpreter"]) == (name, interpreter), inner
        assert outer["frames"][0]["function"] == "host", outer
        assert [frame["function"] for frame in inner["frames"]] == ["guest", "<module>"], inner
        assert session.json(f"py-stack {name} --json")["threads"] == [outer, inner]
    assert [thread["interpreter"] for thread in threads if not thread["frames"]] == [0], threads

    text = session.run("py-stack all")
    assert ", 4 threads\n" in text and "in interpreter 2" in text
    assert text.count("[no Python frames]") == text.count(": no Python thread state") == 1

    for options in ("", "--blocking"):
        summary = find_summary(session.run(f"py-sample 10 --json -o p.folded {options}"))
        assert (summary["samples"], summary["empty"]) == (50, 10), summary
        guests = {t: n for t, frames, n in read_folded("p.folded") if "guest" in frames[-1]}
        assert guests == {"host": 10, "borrower": 10}, guests
