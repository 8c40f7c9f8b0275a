# py-show gives eval's answers from a core, also without the interpreter's binary and its symbols.
# PYTHONS: newest
# REQUIRES: kernel-cores
import shutil
from pathlib import Path

from harness import matrix
from harness.expressions import assert_expressions_match
from harness.session import Session
from harness.target import Target

real = Path(matrix.find_python(matrix.this_python())).resolve()
copy = Path(shutil.copy(real, "python")).resolve()
home = {"PYTHONHOME": str(real.parents[1]), "LD_LIBRARY_PATH": str(real.parents[1] / "lib")}
with Target("expressions.py", "0", python=copy, environment=home) as target:
    core = target.dump_core()
with Session() as session:
    session.open_core(core, copy)
    assert_expressions_match(session, target, ("plain", "refused"))
copy.unlink()
with Session() as session:
    session.open_core(core)
    assert_expressions_match(session, target, ("plain", "refused"))
core.unlink()
