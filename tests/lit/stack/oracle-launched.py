# py-stack equals the interpreter's own view at a breakpoint, and shows the thread that hit it.
# PYTHONS: newest system
from harness.oracle import assert_stacks_match
from harness.session import Session
from harness.target import Target

with Session() as session:
    target = Target("shapes.py")
    session.launch(target, until="pause")
    assert_stacks_match(session, target)
    assert [thread["name"] for thread in session.json("py-stack --json")["threads"]] == ["holder"]
