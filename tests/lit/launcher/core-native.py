# With no debugger, --native on a core has GDB's frames, and never guesses past a missing library.
# PYTHONS: oldest newest system
# DEBUGGERS: gdb
# REQUIRES: kernel-cores
import os
import shutil
import subprocess
from pathlib import Path

from harness.launcher import Launcher
from harness.native_calls import CALLERS, build_library, calling_target, own_frames

launcher = Launcher()
gdb, launcher.debugger = launcher.debugger, None
library = build_library()


def thread_of(core, *words):
    [thread] = launcher.json("stack", core, "--native", "--plumbing", *words)["threads"]
    return thread


def addresses(thread):
    return [frame["pc"] for frame in thread["frames"] if frame["kind"] == "native"]


with calling_target(library) as target:
    core = target.dump_core()
ours, theirs = thread_of(core), thread_of(core, "--debugger", gdb)
assert own_frames(ours) == CALLERS and ours["native_problem"] is None, ours
# GDB stops at main, and infers frames for tail calls.
assert set(addresses(ours)[:-3]) <= set(addresses(theirs)) and len(set(addresses(ours))) > 10

with calling_target(library) as target:
    thread = thread_of(target.dump_core(order="null"))
assert addresses(thread)[0] == "0x0" and own_frames(thread) == ["crash", *CALLERS], thread

with calling_target(library) as target:
    thread = thread_of(target.dump_core(order="handled"))
assert own_frames(thread) == ["handler", "crash", *CALLERS], thread

with calling_target(library) as target:
    thread = thread_of(target.dump_core(order="smashed"))
assert "ends early, at #1: it has no return address" in thread["native_problem"], thread

# From another machine, where the library's DWARF is in a file of its own.
copy = Path(f"root{library}")
copy.parent.mkdir(parents=True)
shutil.move(library, copy)
subprocess.run(["objcopy", "--only-keep-debug", copy, f"{copy}.debug"], check=True)
subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={copy}.debug", copy], check=True)
for problem in ("is missing", "is not the build that ran"):
    thread = thread_of(core)
    assert thread["native_problem"].count(f"{library} {problem}") == 1, thread
    assert own_frames(thread) == ["called_back", "", "<module>"], thread
    assert own_frames(thread_of(core, "--sysroot", "root")) == CALLERS
    build_library("-O1")
refusal = launcher.fail("stack", core, "--native", "--sysroot", "root", "--debugger", gdb)
assert "Leave out --debugger" in refusal

os.truncate(core, os.path.getsize(core) - (1 << 17))  # which loses the C stack
cut = launcher.attempt("stack", core, "--native")
assert "the core is cut short" in cut.output and "the stack cannot be read" in cut.output
