# A core gives the same values, even without the binary that holds the names of the built-in types.
# PYTHONS: oldest 3.14t newest
# REQUIRES: kernel-cores
import shutil
from pathlib import Path

from harness import matrix
from harness.session import Session
from harness.target import Target
from harness.values import assert_library_values_match, assert_values_match

original = Path(matrix.find_python(matrix.this_python())).resolve()
home = {"PYTHONHOME": str(original.parents[1]), "LD_LIBRARY_PATH": str(original.parents[1] / "lib")}
checks = {"values.py": assert_values_match, "library_values.py": assert_library_values_match}
for script, check in checks.items():
    copy = Path(shutil.copy(original, "python")).resolve()
    with Target(script, python=copy, environment=home) as target, Session() as session:
        core = target.dump_core()
        copy.unlink()
        session.open_core(core)
        check(session, target, has_binary=False)
