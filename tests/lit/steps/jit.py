# Steps are refused by name while the JIT is on.
# PYTHONS: 3.13 3.14 newest
# DEBUGGERS: gdb
from harness.session import Session
from harness.target import TARGETS, Target

arguments = ("stepped.py", TARGETS / "control_flow.py", 0)
with Target(*arguments, environment={"PYTHON_JIT": "1"}) as target, Session() as session:
    session.attach(target)
    for command in ("py-next", "py-step", "py-finish"):
        assert "PYTHON_JIT=0" in session.fail(command)
