# `pyunwind stack CORE` takes any name, finds the executable, and unpacks a compressed core to a
# file that is never left behind.
# REQUIRES: kernel-cores
import os
import re
import shutil
import subprocess

from harness import matrix
from harness.launcher import ODD_NAME, Launcher
from harness.target import Target

launcher = Launcher()
with Target("service.py") as target:
    target.wait_until_paused()
    core = target.dump_core().rename(ODD_NAME)
    program = shutil.copy(target.executable, os.fsdecode(os.fsencode(ODD_NAME) + b"\xff"))

    shown = launcher.run("stack", "--limit", "2", "--", core, program, "request handler")
    assert (
        shown.startswith("Thread 1 received SIGABRT")
        and "#1  Pool.take at" in shown
        and "walk" not in shown
    )
    shown = launcher.run("stack", f"./{core}", "--native", "--thread", "holder")
    assert re.search(r"(?s)pause( at \S+)? in libc.*_hold at", shown) and "#?" not in shown
    assert "is not the build that ran" in launcher.fail("stack", f"./{core}", "ls", "--native")
    subprocess.run(["strip", f"./{program}"], check=True)
    assert "_hold at" in launcher.run("stack", "--native", "--", core, program, "holder")

    for tool in {"gdb": ("zstd", "xz"), "lldb": ("lz4", "gzip")}[matrix.this_debugger()]:
        with open(core, "rb") as source, open("packed", "wb") as packed:
            subprocess.run([tool, "--fast", "-c"], stdin=source, stdout=packed, check=True)
        launcher.assert_stacks_match(target, "packed")
        assert "replace the core" in launcher.fail("stack", "packed", "-o", "./packed", status=2)
        os.truncate("packed", os.path.getsize("packed") // 2)
        assert f"is a damaged {tool} file" in launcher.fail("stack", "packed")
    assert os.listdir(launcher.temporary) == []

    os.truncate(core, os.path.getsize(core) - (1 << 20))  # which loses the main thread's C stack
    assert "incomplete" in launcher.run("stack", "--json", "--", core, status=3)
    os.truncate(core, 100)
    assert "Check that the core is complete" in launcher.fail("stack", "--", core)
