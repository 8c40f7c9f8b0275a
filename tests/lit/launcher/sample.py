# `pyunwind sample` writes profiles that `pyunwind profile` shows without a debugger. A profile that
# cannot be written is not lost.
import os
import shlex
import shutil
import sys
from pathlib import Path

from harness.launcher import ODD_NAME, Launcher, assert_runs_free
from harness.profiles import assert_busy_profile
from harness.target import Target

launcher = Launcher()
with Target("busy.py") as target:
    file = f"./{ODD_NAME}.folded"
    summary = launcher.json("sample", "-p", target.pid, "50", "-o", file)
    assert (summary["ticks"], summary["ended_by"]) == (50, "count")
    assert_busy_profile(summary, file)
    assert_runs_free(target)

with Target("named.py") as target:
    words = ("sample", "-p", target.pid, "5", "--format", "folded", "-o")
    ended = launcher.attempt(*words, "/dev/stdout")
    assert ended.status == 0 and "hottest line" in ended.errors
    assert {line.split(";")[0] for line in ended.output.splitlines()} == {"MainThread", "holder"}

    ended = launcher.attempt(*words, "/dev/full")
    assert ended.status == 1 and "no space" in ended.errors
    _, _, rescued, _, _ = shlex.split(ended.errors.split("`")[1])


os.mkdir("bare")
Path("bare/python3").symlink_to(sys.executable)
launcher.environment["PATH"] = str(Path("bare").absolute())
table = launcher.run("profile", file)
assert "hot " in table and "samples  function" in table
assert launcher.run("profile", file, "--tree") != table
assert "for number in range" in launcher.run("profile", file, "--lines", "hot")
assert launcher.run("profile", file, "-o", "p.pprof").startswith("Wrote p.pprof\n")
assert "name:all" in launcher.fail("stack", "-p", os.getpid(), "all", "1", status=2)
assert "park " in launcher.run("profile", rescued)
launcher.debugger = None
shutil.rmtree(launcher.prefix / "lib/pyunwind")  # as in a build without libdw
assert "There is no gdb or lldb on PATH" in launcher.fail("stack", "-p", os.getpid())
