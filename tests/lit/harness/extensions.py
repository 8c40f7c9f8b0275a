"""Targets that import a C extension."""

import subprocess

from harness import matrix
from harness.session import Session
from harness.target import Target, compile_c


def unwinding_session():
    """GDB's --readnever also keeps it from reading .eh_frame, without which it cannot unwind."""
    return Session(dwarf=matrix.debugger_kind(matrix.this_debugger()) == "gdb")


def crashing_target():
    """targets/render.py, with targets/crasher.c built for this test's interpreter."""
    python = matrix.find_python(matrix.this_python())
    script = "import sysconfig; print(sysconfig.get_path('include'))"
    include = subprocess.check_output([python, "-c", script], text=True).strip()
    module = compile_c("crasher.c", "-shared", "-fPIC", f"-I{include}", output="crasher.so")
    return Target("render.py", environment={"PYTHONPATH": str(module.parent)})
