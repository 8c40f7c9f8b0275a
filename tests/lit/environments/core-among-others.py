# A cut core is noticed, and a whole one is not taken for it, where LLDB cannot name a core's file.
# DEBUGGERS: gdb-10 lldb-14 lldb
# REQUIRES: kernel-cores
import os
import shutil

from harness.session import Session
from harness.target import Target

with Target("service.py") as target:
    whole = target.dump_core()
with Target("busy.py") as other:
    unrelated = other.dump_core()
cut = shutil.copy(whole, "cut.core")
for core in (cut, unrelated):
    os.truncate(core, os.path.getsize(core) - 65536)

with Session() as session:
    for core in (cut, whole, unrelated, cut):
        session.open_core(core, target.executable)
        output = session.attempt("py-stack all").output
        if core is whole:
            assert "cut short" not in output and "Pool.take" in output
        else:
            assert f"core is cut short, at {os.path.getsize(core):,} of" in output
