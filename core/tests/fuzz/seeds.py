"""The first inputs of each fuzzer. Those of memory are recorded from real interpreters."""

import contextlib
import functools
import random
import re
import subprocess
from pathlib import Path

import small_core
import tachyon_bytes
import tachyon_samples

from harness import matrix
from harness.target import Target
from harness.waits import wait_until_still
from pyunwind.formats import tachyon
from pyunwind.system import procfs
from pyunwind.system.futex_calls import read_futex_calls

WALL, GIL, EXCEPTION, NATIVE = range(4)  # as in stacks.c
# One for each shape of frame, dict, line table and task list.
FEW_PYTHONS = ["3.8", "3.10", "3.11", "3.12", "3.14t", "3.15"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


@functools.lru_cache(maxsize=None)
def read_symbols(file):
    """Whether the file has a fixed address, and its symbols and sections."""
    listing = output_of("objdump", "--dynamic-syms", "--section-headers", "-f", file, text=True)
    symbols = re.findall(r"^(\w{16}) g .* (_?Py\w+|_thread\w+)$", listing, re.MULTILINE)
    sections = re.findall(r"^ +\d+ (\.[A-Z]\w+) +\w+ +(\w+)", listing, re.MULTILINE)
    return "EXEC_P" in listing, symbols + [(address, name) for name, address in sections]


def list_symbols(pid):
    """What a debugger would supply, in the form that record.c takes."""
    maps = Path(f"/proc/{pid}/maps").read_text()
    wanted = r"^(\w+)-\S+ \S+ 0+ .* (/.*/(?:python3|libpython3|_asyncio|libc\.so)[^/]*)$"
    for start, file in re.findall(wanted, maps, re.MULTILINE):
        is_fixed, symbols = read_symbols(file)
        bias = 0 if is_fixed else int(start, 16)
        yield from (f"{bias + int(address, 16)} {name}\n" for address, name in symbols)


def list_futex_calls(pid):
    """As the symbols that waits.c reads."""
    wait_until_still(pid)
    tids = procfs.thread_ids(pid)
    for tid, call in zip(tids, read_futex_calls(pid, tids)):
        yield f"{call.address} futex{tid}\n"
        rest = call.operation | bool(call.timeout) << 16 | call.expected % 2**32 << 32
        yield f"{rest} call{tid}\n"


class Recorder:
    def __init__(self, program, fuzzer, name):
        self._command = program, fuzzer
        self.python = python = matrix.find_python(name)
        self.has_greenlet = name in matrix.GROUPS["greenlet"]
        self.has_numpy = name in matrix.GROUPS["numpy"]
        self.minor = int(output_of(python, "-Sc", "import sys; print(sys.version_info[1])"))

    @contextlib.contextmanager
    def running(self, script, *arguments):
        """Gives the target's first message, and a function that records one image."""
        options = {"python": self.python, "environment": {"PYTHONHASHSEED": "1"}}
        with Target(script, *arguments, **options) as target:
            heap = [f"{address} heap\n" for address in target.facts.get("heap", ())]
            calls = list_futex_calls(target.pid) if script == "waits.py" else ()
            symbols = "".join([*list_symbols(target.pid), *calls, *heap]).encode()

            def record(choice, stride=0):
                numbers = map(str, (target.pid, choice, stride))
                return output_of(*self._command, *numbers, input=symbols)

            yield target.facts, record

    def record(self, script, *arguments, choices, stride=0):
        with self.running(script, *arguments) as (_, record):
            return [record(choice, stride) for choice in choices]


def discovery(recorder):
    return recorder.record("line_tables.py", choices=[0])


def stacks(recorder):
    if recorder.has_greenlet:
        yield from recorder.record("greenlets.py", choices=[WALL], stride=40)
        return
    for stride in 40, 400:
        yield from recorder.record("tour.py", choices=[WALL, WALL], stride=stride)
    yield from recorder.record("troubles.py", choices=[EXCEPTION, NATIVE])
    yield from recorder.record("roles.py", choices=[GIL])
    if recorder.minor >= 10:
        yield from recorder.record("interpreters.py", choices=[WALL])
    if recorder.minor <= 10:
        yield from recorder.record("heap_frames.py", choices=[WALL])


def lines(recorder):
    with recorder.running("line_tables.py") as (facts, record):
        return [record(address) for address in facts["codes"]]


def values(recorder):
    if recorder.has_numpy:
        yield from recorder.record("arrays.py", "few", choices=range(4))
        return
    yield from recorder.record("values.py", 40, choices=[1, 2, 3, 4, 5, 6, 9])
    yield from recorder.record("library_values.py", 5, choices=range(12))
    yield from recorder.record("troubles.py", choices=[1, 2])


def objects(recorder):
    return recorder.record("medley.py", choices=[1])


def tasks(recorder):
    if recorder.has_greenlet:
        yield from recorder.record("greenlets_and_trio.py", choices=[0, 1, 3])
    else:
        yield from recorder.record("tasks.py", 3, "foreign", choices=range(4))
        yield from recorder.record("stuck_tasks.py", choices=[0])


def steps(recorder):
    """Each kind of step, with one, two and three registers in turn."""
    turn = recorder.minor
    choices = [kind + 3 * ((kind + turn) % 3) for kind in range(3)]
    return recorder.record("tour.py", choices=choices, stride=150)


def waits(recorder):
    for scenes in (
        ("plain_locks", "names", "exited_owner"),
        ("released_locks", "cycles"),
        ("library_objects", "futures"),
        ("imports", "mutexes", "global_import_lock"),
        ("gil",),
    ):
        yield from recorder.record("waits.py", *scenes, choices=[0])


def profile():
    for order in "<>":
        yield from (tachyon_bytes.every_kind(order, is_compressed) for is_compressed in (0, 1))
    history = tachyon_samples.random_history(random.Random(1))
    ours = b"".join(tachyon.export(tachyon_samples.profile_of(history)))
    yield ours
    yield tachyon_bytes.build(
        tachyon_bytes.record(tachyon_bytes.FULL, 10, 36, 3, 0, 1, 2),
        1,
        names=("größe€\U0001f40d".encode(), b"<GC>", b"<task a>", b"~"),
        frames=[(3, function, 1, 0, 1, 0, 0) for function in range(3)],
    )


def make(fuzzer, record_program, every_python):
    """Returns each seed by its name."""
    if fuzzer == "profile":
        return dict(enumerate(profile()))
    if fuzzer == "core":
        return {
            each: small_core.small_core(each) for each in (small_core.X86_64, small_core.AARCH64)
        }
    names = matrix.GROUPS["supported"] if every_python else FEW_PYTHONS
    names = [name for name in names if matrix.find_python(name)] or ["system"]
    if fuzzer == "stacks":
        names += filter(matrix.find_python, ["greenlet-3.11", "greenlet-3.14"])
    if fuzzer == "tasks":
        names += filter(matrix.find_python, ["greenlet-3.11", "greenlet-3.14", "fastapi-3.14"])
    if fuzzer == "values":
        names += filter(matrix.find_python, matrix.GROUPS["numpy"])
    plans = (discovery, stacks, lines, values, objects, tasks, steps, waits)
    plan = next(each for each in plans if each.__name__ == fuzzer)
    return {
        f"{name}-{number}": image
        for name in names
        for number, image in enumerate(plan(Recorder(record_program, fuzzer, name)))
    }
