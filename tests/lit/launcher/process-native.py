# With no debugger, dumps and profiles of a live process have C frames between the Python frames,
# also when a library's file has been replaced, and in every thread.
# PYTHONS: oldest 3.11 newest
# DEBUGGERS: gdb
from harness.extensions import crashing_target
from harness.launcher import Launcher
from harness.native_calls import CALLERS, LIBRARY, build_library, calling_target, own_frames
from harness.profiles import read_folded
from harness.target import Target

launcher = Launcher()
launcher.debugger = None


def sampled(target, ticks, *words):
    """Each stack's thread and frames, outermost first."""
    words = "-p", target.pid, ticks, "--native", "-o", "native.folded", *words
    assert launcher.json("sample", *words)["stops"] == ticks
    return [(thread, stack) for thread, stack, _ in read_folded("native.folded")]


def names(stack, *files):
    return [f.split("(")[0].strip() for f in stack if any(file in f for file in files)]


library = build_library()
with calling_target(library) as target:
    [thread] = launcher.json("stack", "-p", target.pid, "--native")["threads"]
    assert own_frames(thread) == CALLERS and thread["native_problem"] is None, thread
    for _, stack in sampled(target, 20):
        assert names(stack, "native_calls.py", LIBRARY) == CALLERS[::-1], stack
        assert "_PyEval_EvalFrameDefault" not in str(stack) and "missing" not in str(stack), stack
    assert "_PyEval_EvalFrameDefault" in str(sampled(target, 1, "--plumbing"))

    # Only privilege reaches the old file. The new one must not stand in for it.
    library.unlink()
    build_library("-O1")
    [thread] = launcher.json("stack", "-p", target.pid, "--native")["threads"]
    assert own_frames(thread) == CALLERS or "not the build" in thread["native_problem"], thread

with crashing_target() as target:
    _, watchdog = launcher.json("stack", "-p", target.pid, "--native")["threads"]
    assert "watchdog" in [frame["function"] for frame in watchdog["frames"]], watchdog

# Each thread gets its own C stack.
with Target("service.py") as target:
    target.wait_until_paused()
    stacks = sampled(target, 2)
    assert len(stacks) == 7 and "missing" not in str(stacks), stacks
    assert [thread for thread, stack in stacks if "pause" in stack[-1]] == ["holder"], stacks
