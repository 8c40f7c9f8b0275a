# A core whose binary is gone, or has been replaced by another version, gives the right frames.
# PYTHONS: 3.11 newest
# REQUIRES: kernel-cores
# NEEDS: 3.11.0 3.12
import shutil
from pathlib import Path

from harness import matrix
from harness.oracle import assert_stacks_match
from harness.session import Session
from harness.target import Target

real = Path(matrix.find_python(matrix.this_python())).resolve()
copy = Path(shutil.copy(real, "python")).resolve()
home = {"PYTHONHOME": str(real.parents[1]), "LD_LIBRARY_PATH": str(real.parents[1] / "lib")}
with Target("service.py", python=copy, environment=home) as target:
    core = target.dump_core()
copy.unlink()

with Session() as session:
    session.open_core(core)
    assert "a search of writable memory" in session.run("py-info")
    assert_stacks_match(session, target)
    assert "cannot be sampled" in session.fail("py-sample")

for wrong in ("3.11.0", "3.12"):
    shutil.copy(matrix.find_python(wrong), copy)
    with Session() as session:
        session.open_core(core, copy)
        assert_stacks_match(session, target)
