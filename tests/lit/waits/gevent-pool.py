# gevent replaces the lock classes in `_thread`, and the interpreter's own are still recognised.
# PYTHONS: gevent-3.12
# DEBUGGERS: gdb
from harness.session import Session
from harness.waits import stuck_target

with stuck_target(script="patched_locks.py") as target, Session() as session:
    session.attach(target)
    assert "waits for patched_locks.LOCK, held by itself.\n" in session.run("py-stack all")
