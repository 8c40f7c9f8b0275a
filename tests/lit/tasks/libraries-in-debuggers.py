# In each debugger, parked greenlets and trio's tasks agree with each library's own view.
# PYTHONS: greenlet-3.12
from harness.task_readers import assert_greenlets_match, assert_trio_matches, in_debugger

assert_greenlets_match(in_debugger)
assert_trio_matches(in_debugger)
