# The first patch release of each version, and a debug build.
# PYTHONS: first debug
from harness.builds import assert_readable
from harness.target import Target

with Target("plain.py") as target:
    assert_readable(target)
