# With pointers and sizes damaged, every option gives an answer or a clear error, in bounded memory
# and time, as does the launcher alone. PYUNWIND_TEST_SCALE multiplies the number of cores.
# PYTHONS: oldest 3.12 3.14t newest 3.13 numpy-2 greenlet-3.12 fastapi-3.14
# REQUIRES: kernel-cores
# MATRIX: whole
import json
import random
import resource

from harness import matrix, usage
from harness.damage import Core, assert_launcher_copes
from harness.extensions import unwinding_session
from harness.launcher import Launcher
from harness.target import Target
from harness.waits import stuck_target

CORES = 5 * matrix.scale()
MOST_MEGABYTES = 512  # more than the debugger had after the sound core
MOST_SECONDS = 20  # of processor time, for all commands on one core

HAS_NUMPY = matrix.this_python() in matrix.GROUPS["numpy"]
HAS_GREENLET = matrix.this_python() in matrix.GROUPS["greenlet"]
SCRIPT = "arrays.py few" if HAS_NUMPY else "greenlets_and_trio.py" if HAS_GREENLET else "medley.py"
HAS_ANYIO = matrix.this_python() in matrix.GROUPS["fastapi"]
SCRIPT = "stuck_tasks.py" if HAS_ANYIO else SCRIPT
HAS_WAITS = matrix.this_python() == "3.13"  # which has both kinds of lock
with stuck_target() if HAS_WAITS else Target(*SCRIPT.split()) as target:
    path = target.dump_core()
TASKS = "" if HAS_NUMPY or HAS_WAITS else "--tasks"
launcher = Launcher()
launcher.debugger = None
SHOW_VALUES = [
    "py-show --thread values --frame values --full --json",
    "py-show --thread values --frame values 2 in tables['key'], tables[4,], numbers[1] + 1",
    "py-show --thread values --frame values objects[0].me.number, objects[1].x, objects[2].y",
    "py-show --thread values --frame values texts[::2] < texts, isinstance(subclasses[0], int)",
]
SHOW_ARRAYS = [
    "py-show --thread values --frame 1 --json",
    "py-show --thread expressions --frame 1 grid[::-1, 1::2], flipped[1, 2], things[1][0]",
]
COMMANDS = [
    "py-info",
    f"py-stack all --native --plumbing --locals {TASKS} --json",
    f"py-stack all --native --locals {TASKS}",
    f"py-stack all {TASKS} --limit 2",
    "py-stack values MainThread --locals --limit 4 --json",
    "py-frame 1 --json",
    "py-source",
    *(SHOW_ARRAYS if HAS_NUMPY else SHOW_VALUES),
]
if HAS_GREENLET or HAS_ANYIO:  # so that the damage falls on what tasks are made of
    COMMANDS = ["py-stack --tasks --locals --limit 1 --json", "py-stack all --tasks"]
if HAS_WAITS:
    COMMANDS = ["py-stack joined --limit 1", "py-stack all --limit 1 --json"]


def run_commands(session):
    replies = [session.attempt(command) for command in COMMANDS]
    for command, (output, succeeded) in zip(COMMANDS, replies):
        assert "out of memory" not in output.lower() and "a bug in" not in output, output
        assert output.replace("\n", "").isprintable(), ascii(output)
        if not succeeded:
            assert 1 <= output.count("\n") <= 2, output
        elif "--json" in command:
            assert output.count("\n") == 1 and json.loads(output)["schema"] == 1
    return replies


with unwinding_session() as session, open(path, "r+b") as file:
    if session.kind == "gdb":  # whose thread library would remember threads that damage made up
        session.run("set libthread-db-search-path none")
    session.open_core(path, target.executable)
    session.probe("record_reads()")
    run_commands(session)
    core = Core(file, session.probe("recorded_reads()"))
    sound = run_commands(session)
    assert all(reply.succeeded for reply in sound)

    pid = session.process.pid
    room = int(usage.megabytes(pid, "VmSize") + 4 * MOST_MEGABYTES) << 20
    resource.prlimit(pid, resource.RLIMIT_AS, (room, room))
    usage.reset_peak(pid)
    base, noticed, refused, slowest = usage.megabytes(pid), 0, 0, 0
    for number in range(CORES):
        start = usage.processor_seconds(pid)
        with core.damaged(random.Random(f"{session.kind} {number}")) as changes:
            print(f"Core {number}:", *(f"{at:#x}={word:#x}" for at, word in changes.items()))
            assert session.probe(f"words({list(changes)})") == list(changes.values())
            replies = run_commands(session)
            if session.kind == "gdb":
                assert_launcher_copes(launcher, path, *TASKS.split())
        noticed += replies != sound
        refused += not replies[1].succeeded
        slowest = max(slowest, usage.processor_seconds(pid) - start)
        growth = usage.megabytes(pid) - base
        assert slowest < MOST_SECONDS and growth < MOST_MEGABYTES, (slowest, growth)
    session.probe("words([])")
    assert run_commands(session) == sound, "damage outlived its core"

print(f"{CORES} cores over {core.word_count} words: {noticed} read differently, {refused} refused.")
print(f"The worst took {slowest:.2f} s and {growth:.0f} MB.")
assert noticed, "the damage missed all that is read"
path.unlink()
