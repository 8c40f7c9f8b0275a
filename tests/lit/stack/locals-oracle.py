# --locals equals the interpreter's own repr, for seeded random values and for awkward ones.
# PYTHONS: supported
# DEBUGGERS: gdb
from harness.session import Session
from harness.target import Target
from harness.values import assert_values_match

with Target("values.py") as target, Session() as session:
    session.attach(target)
    assert_values_match(session, target)
