# libpython.a in a stripped program that exports nothing, position-independent or not.
# PYTHONS: system
from harness.builds import assert_readable, installed, shipped
from harness.target import compile_c

name = installed().name
[archive] = installed().parents[1].glob(f"lib/{name}/config-*/lib{name}.a")
for mode, ending in (("-no-pie", ""), ("-pie", "-pic")):
    library = archive.with_name(f"{archive.stem}{ending}.a")
    flags = ["-DLINKED", "-s", "-fno-lto", mode, library, "-lm", "-lz", "-lexpat"]
    with shipped(compile_c("host.c", *flags, output=f"server{mode}")) as target:
        assert_readable(target)
