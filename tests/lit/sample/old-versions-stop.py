# Without stack chunks, the default stops the target for every tick.
# PYTHONS: 3.8 3.9 3.10
# DEBUGGERS: gdb
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

with Target("workloads.py", "steady") as target, Session() as session:
    session.attach(target)
    assert sample(session, "30")[0]["stops"] == 30
    assert sample(session, "30 --nonblocking")[0]["stops"] == 0
