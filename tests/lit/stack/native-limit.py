# On an overflowed stack, --limit ends the unwind early. C frames have their file and line.
from harness.extensions import build_extension
from harness.session import Session
from harness.target import TARGETS, Target

SOURCE = TARGETS / "overflow.c"
LINE = 1 + next(i for i, s in enumerate(SOURCE.read_text().splitlines()) if "the recursion" in s)

environment = build_extension(SOURCE, "-g")
with Target("overflowing.py", environment=environment) as target, Session(dwarf=True) as session:
    session.attach(target)
    [whole] = session.json("py-stack --native --json")["threads"]
    [short] = session.json("py-stack --native --limit 1 --json")["threads"]
    assert short["omitted_frames"] == len(whole["frames"]) - 1, short
    assert short["native_problem"] is None, short
    start = whole["frames"][-1]
    assert (start["function"], start["file"], start["line"]) == ("_start", None, None), start

    target.send("crash")
    session.resume()
    [cut] = session.json("py-stack --native --limit 5 --json")["threads"]
    [whole] = session.json("py-stack --native --json")["threads"]
    assert cut["frames"] == whole["frames"][:5] and whole["native_problem"] is None
    assert cut["omitted_frames"] < 300 < len(whole["frames"]), cut
    assert "--limit ends the native unwind" in cut["native_problem"], cut
    caller = cut["frames"][1]
    assert (caller["file"], caller["line"], caller["module"]) == (str(SOURCE), LINE, "overflow.so")
    text = session.run("py-stack --native --limit 2")
    assert f"#1  sink at {SOURCE}:{LINE} in overflow.so" in text and "at least" in text, text
