# py-step --native passes the code that Cython and pybind11 put before a function.
# PYTHONS: bindings
import subprocess
from pathlib import Path

from harness import matrix
from harness.extensions import build_extension
from harness.steps import check_extension_call
from harness.target import TARGETS

python = matrix.find_python(matrix.this_python())
generated = Path("scale_cython.c").resolve()
subprocess.check_call([python, "-m", "cython", "-o", generated, TARGETS / "scale_cython.pyx"])
check_extension_call("scale_cython.scale", build_extension(generated), "scale_cython_1scale", 42)

script = "import pybind11; print(pybind11.get_include())"
include = subprocess.check_output([python, "-c", script], text=True).strip()
variables = build_extension("scale_pybind.cpp", f"-I{include}", "-O1", "-lstdc++")
check_extension_call("scale_pybind.scale", variables, "scale_number", 42)
