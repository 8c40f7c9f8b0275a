"""Targets that import a C extension."""

import subprocess
from pathlib import Path

from harness import matrix
from harness.builds import installed
from harness.session import Session
from harness.target import Target, compile_c


def unwinding_session():
    """GDB's --readnever also keeps it from reading .eh_frame, without which it unwinds wrongly."""
    return Session(dwarf=matrix.debugger_kind(matrix.this_debugger()) == "gdb")


def crashing_target():
    """targets/render.py, with targets/crasher.c built for this test's interpreter.

    That runs as a copy without DWARF, which debuggers are slow to load.
    """
    python = installed()
    stripped = Path("python").resolve()
    subprocess.run(["strip", "--strip-debug", "-o", stripped, python], check=True)
    script = "import sysconfig; print(sysconfig.get_path('include'))"
    include = subprocess.check_output([python, "-c", script], text=True).strip()
    module = compile_c("crasher.c", "-shared", "-fPIC", f"-I{include}", output="crasher.so")
    environment = {"PYTHONPATH": str(module.parent), "PYTHONHOME": str(python.parents[1])}
    environment["LD_LIBRARY_PATH"] = str(python.parents[1] / "lib")
    return Target("render.py", python=stripped, environment=environment)
