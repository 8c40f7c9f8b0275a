"""Targets that import a C extension."""

import subprocess
from pathlib import Path

from harness import matrix
from harness.session import Session
from harness.target import Target, compile_c


def unwinding_session():
    """GDB's --readnever also keeps it from reading .eh_frame, without which it cannot unwind."""
    return Session(dwarf=matrix.debugger_kind(matrix.this_debugger()) == "gdb")


def build_extension(source, *flags):
    """Builds a module for this test's interpreter. Returns the variables that find it."""
    python = matrix.find_python(matrix.this_python())
    script = "import sysconfig; print(sysconfig.get_path('include'))"
    include = subprocess.check_output([python, "-c", script], text=True).strip()
    output = f"{Path(source).stem}.so"
    module = compile_c(source, "-shared", "-fPIC", f"-I{include}", *flags, output=output)
    return {"PYTHONPATH": str(module.parent)}


def build_crasher():
    return build_extension(matrix.CHECKOUT / "examples/crasher.c")


def crashing_target():
    return Target("render.py", environment=build_crasher())
