# The C library alone, from an installed tree that has been moved. No debugger runs.
# DEBUGGERS: gdb
# NEEDS: pkg-config
import json
import os
import re
import shlex
from pathlib import Path

from harness import matrix
from harness.outside import attempt, run
from harness.target import Target, compile_c

run("cmake", "--install", matrix.prefix(), "--prefix", "first")
prefix = Path("moved").resolve()
os.rename("first", prefix)
library = prefix / "lib/libpyunwind.so"

dynamic = re.findall(r"\((SONAME|NEEDED|R\w*PATH)\).*\[(.*)\]", run("readelf", "-d", library))
assert ("SONAME", "libpyunwind.so.0") in dynamic, dynamic
names = {name.partition(".so")[0] for _, name in dynamic}
assert names <= {"libpyunwind", "libc", "libm", "libpthread", "libzstd"}, names

header = (prefix / "include/pyunwind.h").read_text()
declared = sorted(re.findall(r"^PYU_API[^(]*?(\w+)\(", header, re.MULTILINE))
listed = re.findall(r"(pyu_\w+);", (matrix.CHECKOUT / "core/pyunwind.map").read_text())
assert sorted(listed) == declared, set(listed) ^ set(declared)
symbols = re.findall(r" [^A] (\S+)\n", run("nm", "--dynamic", "--defined-only", library))
assert sorted(symbol.partition("@@PYUNWIND_")[0] for symbol in symbols) == declared, symbols

example = prefix / "share/doc/pyunwind/examples/library"
run("cmake", "-S", example, "-B", "by-cmake", f"-DCMAKE_PREFIX_PATH={prefix}")
run("cmake", "--build", "by-cmake")
search = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pyunwind", environment=search))
strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{prefix}/lib"]
programs = ["by-cmake/stacks", compile_c(example / "stacks.c", *strict, *flags)]

with Target("service.py") as target:
    expected = [
        f"Thread {thread['tid']} {thread['name']}\n"
        + "".join(f"    {name} at {file}:{line}\n" for name, file, line in thread["frames"])
        for thread in json.loads((target.folder / "oracle.json").read_text())["threads"]
    ]
    for program in programs:
        shown = re.split(r"(?m)^(?=Thread )", run(program, target.pid))[1:]
        assert sorted(shown) == sorted(expected)

with Target(compile_c("not_python.c")) as target:
    status, said = attempt(programs[0], target.pid)
    assert status == 1 and said.startswith("stacks: ") and "runtime" in said.lower(), said
