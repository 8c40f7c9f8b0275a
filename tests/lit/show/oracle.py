# py-show gives what the interpreter's eval gives, for chosen and for seeded random expressions, and
# refuses each one that runs Python code. PYUNWIND_TEST_SCALE multiplies the random ones.
# PYTHONS: supported 3.12.0 3.13.0 3.14.0t
# DEBUGGERS: gdb
from harness import matrix
from harness.expressions import assert_expressions_match
from harness.session import Session
from harness.target import Target

with Target("expressions.py", str(300 * matrix.scale())) as target, Session() as session:
    session.attach(target)
    assert_expressions_match(session, target)
