"""With CPython's own tests as the target, a stack is rejected only in the middle of a change."""

# PYTHONS: 3.11 3.12 3.13 3.14 3.14t 3.15
# DEBUGGERS: gdb
# NEEDS: cpython-tests
import os

from harness import matrix
from harness.possible import run_program
from harness.target import TARGETS

STOPS = 3000 * int(os.environ.get("PYUNWIND_TEST_SCALE", "1"))
# None of these uses the network or starts a process that outlives it.
MODULES = [
    *(f"test_asyncio.test_{name}" for name in ("tasks", "taskgroups", "locks", "queues")),
    *(f"test_{name}" for name in ("generators", "yield_from", "coroutines", "asyncgen")),
    *(f"test_{name}" for name in ("contextlib", "contextlib_async", "threading_local")),
    *(f"test_sys_{name}" for name in ("settrace", "setprofile")),
]

python = matrix.find_python(matrix.this_python())
script = TARGETS / "cpython_tests.py"
*rejections, (total, _) = run_program(
    "interrupt", STOPS, python, script, matrix.CPYTHON_TESTS, *MODULES
)
for label, frames in rejections:
    print(label, frames[-3:])
    way, _, steps = label.split("|")
    # A read without a stop may show a frame that is being torn down, however long that takes.
    assert way == "running" or int(steps) >= 0, "The stack stayed rejected"
assert int(total) >= STOPS and len(rejections) < STOPS * 0.02, (len(rejections), total)
