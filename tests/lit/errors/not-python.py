# PYTHONS: system
from harness.session import Session
from harness.target import Target, compile_c

with Target(compile_c("not_python.c")) as target, Session() as session:
    session.attach(target)
    for command in ("py-stack", "py-stack all --json", "py-sample", "py-info"):
        assert "Select a Python process" in session.fail(command)
    assert "#0" in session.run("bt")
