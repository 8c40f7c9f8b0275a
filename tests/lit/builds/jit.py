# PYTHONS: 3.14 newest
from harness.builds import assert_readable
from harness.target import Target

with Target("plain.py", environment={"PYTHON_JIT": "1"}) as target:
    assert target.facts["jit"]
    assert_readable(target)
