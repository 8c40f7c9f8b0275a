# With no symbol and no section to name it, the runtime is found in memory. One version for each
# shape of runtime.
# PYTHONS: oldest 3.10 3.12 3.14t
from harness.builds import BY_SEARCH, assert_readable, copy_as, installed, remove_names, shipped

with shipped(remove_names(copy_as(installed(), "tool"))) as target:
    assert_readable(target, BY_SEARCH)
