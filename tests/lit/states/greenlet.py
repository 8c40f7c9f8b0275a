# A running greenlet is complete, is labelled from 3.10, and keeps its samples.
# PYTHONS: greenlet
from harness import matrix
from harness.profiles import find_summary, read_folded
from harness.session import Session
from harness.target import Target

with Target("greenlets.py") as target, Session() as session:
    session.attach(target)
    for options in ("", "--blocking"):
        summary = find_summary(session.run(f"py-sample 20 --json -o p.folded {options}"))
        assert (summary["samples"], summary["rejected"]) == (40, {}), summary
        for thread, frames, _ in read_folded("p.folded"):
            functions = [frame.split(" (")[0] for frame in frames]
            assert thread == "returned" or functions[:2] == ["task", "spin"], frames

    main, returned = session.json("py-stack MainThread returned --json")["threads"]
    assert [frame["function"] for frame in main["frames"]][-2:] == ["spin", "task"], main
    assert main["verdict"] == returned["verdict"] == "complete"
    is_labelled = matrix.this_python() not in ("greenlet-3.8", "greenlet-3.9")
    assert (main["checked_by"] == "greenlet") == is_labelled, main
    assert returned["checked_by"] != "greenlet", returned
    assert session.run("py-stack all").count("in a greenlet") == is_labelled
