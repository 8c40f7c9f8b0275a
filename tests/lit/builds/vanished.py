# The executable is deleted, or replaced by another version, after it has started.
# PYTHONS: 3.10 newest
# NEEDS: 3.12
from harness.builds import assert_readable, copy_as, installed, shipped

program = copy_as(installed(), "deleted")
with shipped(program) as target:
    program.unlink()
    assert_readable(target)

program = copy_as(installed(), "replaced")
with shipped(program) as target:
    copy_as(installed("3.12"), "upgrade").replace(program)
    assert_readable(target)
