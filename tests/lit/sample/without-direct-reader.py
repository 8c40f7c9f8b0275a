# What needs the direct reader is refused without it, and the other modes still work.
import os

from harness import matrix
from harness.profiles import by_thread, sample
from harness.session import Session
from harness.target import Target

os.environ["PYUNWIND_TEST_PREFIX"] = str(matrix.prefix() / "portable")

with Target("roles.py") as target, Session() as session:
    session.attach(target)
    for option in ("--mode cpu", "--nonblocking"):
        assert "direct reader" in session.fail(f"py-sample {option}")
    _, rows = sample(session, "5 --mode exception")
    assert by_thread(rows) == {"handler": 5, "inside": 5, "around": 5}
