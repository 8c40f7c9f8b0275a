# Past a limit, the commands name it, show what was read, and go on with the other threads.
from harness.profiles import find_summary
from harness.session import Session
from harness.target import Target

with Target("sizes.py", "past-limits") as target, Session() as session:
    session.attach(target)
    main, long, deep = session.json("py-stack MainThread long deep-0 --json --limit 2")["threads"]
    assert main["verdict"] == "complete", main
    assert long["verdict"] == deep["verdict"] == "incomplete"
    assert "limit of 16777216 characters" in long["problem"], long
    assert [frame["function"] for frame in long["frames"]] == ["park"], long
    assert "limit of 1000000 frames" in deep["problem"], deep
    assert [frame["function"] for frame in deep["frames"]] == ["park", "descend"], deep
    assert deep["omitted_frames"] == 999_998, deep
    assert "#1000000 <incomplete: the stack is deeper than" in session.run("py-stack deep-0")

    for options in ("", "--blocking"):
        summary = find_summary(session.run(f"py-sample 1 --json {options}"))
        assert (summary["samples"], summary["rejected"]) == (1, {"limit": 2}), summary
        assert "past a limit" in summary["advice"][0], summary
