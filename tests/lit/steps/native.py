# py-step --native stops at the entry of a C function, and py-finish comes back.
# PYTHONS: oldest newest
from harness import matrix
from harness.extensions import build_extension
from harness.steps import check_extension_call

variables = build_extension(matrix.CHECKOUT / "examples/checksum.c", "-O2")
check_extension_call("checksum.digits", variables, "checksum_digits", 5)
