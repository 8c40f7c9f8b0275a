# With no debugger, the launcher reads the kernel's core and gcore's: with the binary, without it,
# with another in its place, from another machine, compressed and cut short.
# PYTHONS: oldest 3.12 newest
# DEBUGGERS: gdb
# REQUIRES: kernel-cores
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import matrix
from harness.environments import frames_of, true_stacks
from harness.launcher import Launcher
from harness.session import Session
from harness.target import TARGETS, Target

real = Path(matrix.find_python(matrix.this_python())).resolve()
copy = Path(shutil.copy(real, "python")).resolve()
home = {"PYTHONHOME": str(real.parents[1]), "LD_LIBRARY_PATH": str(real.parents[1] / "lib")}
with Target("service.py", python=copy, environment=home) as target:
    target.wait_until_paused()
    with Session() as session:
        session.attach(target)
        gcore = session.write_core("gcore")
        session.detach()
    core = target.dump_core()

launcher = Launcher()
launcher.debugger = None
tools = Path("tools").resolve()
tools.mkdir()
(tools / "python3").symlink_to(sys.executable)
(tools / "zstd").symlink_to(shutil.which("zstd"))
launcher.environment["PATH"] = str(tools)

for each in (core, gcore):
    launcher.assert_stacks_match(target, each)
assert launcher.json("stack", gcore)["signal"] is None
assert launcher.json("stack", core)["signal"]["name"] == "SIGABRT"
assert "the symbol _PyRuntime" in launcher.run("info", core)
assert launcher.run("show", core, "sys.argv[1]") == f"{str(target.folder)!r}\n"
subprocess.run(["zstd", "-q", "--fast", core, "-o", "packed"], check=True)
launcher.assert_stacks_match(target, "packed")

copy.unlink()
launcher.assert_stacks_match(target, core)
shutil.copy(shutil.which("ls"), copy)
launcher.assert_stacks_match(target, core)
assert "a search of writable memory" in launcher.run("info", core)
assert "is not the build that ran" in launcher.fail("stack", core, copy, "--native")
assert "#?" not in launcher.run("stack", core, real, "--native", "holder")

# An absolute link in a sysroot stays in it.
Path(f"root{copy.parent}").mkdir(parents=True)
Path(f"root{copy}").symlink_to("/the-python")
shutil.copy(real, "root/the-python")
assert "the symbol _PyRuntime" in launcher.run("info", core, "--sysroot", "root")
assert "is not a folder" in launcher.fail("stack", core, "--sysroot", "nowhere", status=2)
Path("sources").mkdir()
lines = (TARGETS / "service.py").read_text().splitlines()
Path("sources/service.py").write_text("".join(f"{line}  # the copy\n" for line in lines))
assert "# the copy" in launcher.run("stack", core, "--source-map", f"{TARGETS}=sources")
assert "is not OLD=NEW" in launcher.fail("stack", core, "--source-map", "sources", status=2)

truth = true_stacks(target)
for each in (core, gcore):  # the second has its threads at the end
    length = os.path.getsize(each) - (1 << 18)
    os.truncate(each, length)
    ended = launcher.attempt("stack", each, real, "--json")
    assert ended.status in (0, 3) and f"core is cut short, at {length:,} of" in ended.output
    for thread in json.loads(ended.output)["threads"]:
        frames = frames_of(thread)
        assert any(frames == stack[: len(frames)] for stack in truth.values()), thread
        assert frames in truth.values() or thread["verdict"] == "incomplete", thread
os.truncate(core, 100)
assert "Check that the core is complete" in launcher.fail("stack", core)
