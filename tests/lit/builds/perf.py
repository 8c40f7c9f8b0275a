# With -X perf, every call goes through a trampoline and so through C.
# PYTHONS: 3.12 newest
import os

from harness.builds import assert_readable
from harness.target import Target

with Target("plain.py", options=["-X", "perf"]) as target:
    os.unlink(f"/tmp/perf-{target.pid}.map")
    assert target.facts["perf"]
    assert_readable(target)
