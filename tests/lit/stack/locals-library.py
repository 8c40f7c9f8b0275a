# --locals shows the standard library's types as the interpreter does, and never mistakes another.
# PYTHONS: supported
# DEBUGGERS: gdb
from harness.session import Session
from harness.target import Target
from harness.values import assert_library_values_match

with Target("library_values.py") as target, Session() as session:
    session.attach(target)
    assert_library_values_match(session, target)
