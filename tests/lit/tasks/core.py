# PYTHONS: 3.8 3.11 3.14.0
"""Tasks read the same from a core. The lists of 3.14.0 are found only through .AsyncioDebug."""

from harness.session import Session
from harness.target import Target
from harness.tasks import assert_tasks_match

with Target("tasks.py", 20) as target, Session() as session:
    session.attach(target)
    assert_tasks_match(session, target)
    core = session.write_core("core")
    session.kill()
    session.open_core(core, target.executable)
    assert_tasks_match(session, target)
    core.unlink()
