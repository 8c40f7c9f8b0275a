# Nothing of one image is seen in the next: two targets, an exec, a re-run, a new core.
# REQUIRES: kernel-cores
# NEEDS: 3.11
from harness import matrix
from harness.environments import sample_busy
from harness.oracle import assert_stacks_match
from harness.profiles import assert_runs_on, find_summary
from harness.session import Session
from harness.target import Target

OTHER = "3.11"
other = matrix.find_python(OTHER)


def version(session):
    return session.json("py-stack all --json")["python"]["version"]


with Target("service.py") as first, Target("busy.py", python=other) as second, Session() as session:
    session.attach(first)
    assert_stacks_match(session, first)
    session.add_target()
    session.attach(second)
    assert version(session) == matrix.release(OTHER)
    sample_busy(session, 50)
    session.select_target(0)
    assert_stacks_match(session, first)
    session.detach()
    session.select_target(1)
    sample_busy(session, 10, "--blocking")
    assert_runs_on(session, second)

with Target("successor.py", other) as target, Session() as session:
    session.attach(target)
    assert version(session) == matrix.release(matrix.this_python())
    session.break_at("getppid")
    target.send("go")
    summary = find_summary(session.run("py-sample 100000 --json"))
    assert summary["ended_by"] == "exec", summary
    if "getppid" not in session.run("bt 1"):
        session.resume()
    assert version(session) == matrix.release(OTHER)
    sample_busy(session, 50)
    session.kill()

with Session() as session:
    session.launch(Target("busy.py"), "getppid")
    for _ in range(2):  # each run is at other addresses
        sample_busy(session, 50)
        session.kill()
        session.run(session.dialect.start)
    session.kill()
    for python in (None, other):
        with Target("service.py", python=python) as target:
            session.open_core(target.dump_core(), target.executable)
            assert_stacks_match(session, target)
