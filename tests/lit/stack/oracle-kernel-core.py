# py-stack equals the interpreter's own view, in a core that the kernel wrote.
# PYTHONS: supported system
# REQUIRES: kernel-cores
from harness.oracle import assert_stacks_match
from harness.session import Session
from harness.target import Target

with Target("shapes.py") as target, Session() as session:
    session.open_core(target.dump_core(), target.executable)
    assert_stacks_match(session, target)
