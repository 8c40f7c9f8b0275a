# py-stack equals the interpreter's own view: attached, and in a core that the debugger wrote.
# PYTHONS: supported system
from harness.oracle import assert_stacks_match
from harness.session import Session
from harness.target import Target

with Target("shapes.py") as target:
    with Session() as session:
        session.attach(target)
        assert_stacks_match(session, target)
        core = session.write_core("written.core")
        session.kill()

    with Session() as session:
        session.open_core(core, target.executable)
        assert_stacks_match(session, target)
