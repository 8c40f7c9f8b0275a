# libpython.a in a stripped program that exports nothing, position-independent or not.
# PYTHONS: system
import sysconfig
from pathlib import Path

from harness.builds import assert_readable, shipped
from harness.target import compile_c

archive = Path(sysconfig.get_config_var("LIBPL"), sysconfig.get_config_var("LIBRARY"))
for mode, ending in (("-no-pie", ""), ("-pie", "-pic")):
    library = archive.with_name(f"{archive.stem}{ending}.a")
    flags = ["-DLINKED", "-s", "-fno-lto", mode, library, "-lm", "-lz", "-lexpat"]
    with shipped(compile_c("host.c", *flags, output=f"server{mode}")) as target:
        assert_readable(target)
