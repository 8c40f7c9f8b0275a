"""Has the library read this process, and compares its line events with the interpreter's."""

import ctypes
import os
import sys
import warnings

sys.path += sys.argv[1:3]
from programs import generate

from pyunwind.binding.bytecode import Bytecode, find_codes, has_jit
from pyunwind.binding.runtime import Runtime
from pyunwind.debugger import Console, Region, TargetKind


class Self(Console):
    kind = TargetKind(False, True, os.getpid(), 8, False)
    memory = os.open("/proc/self/mem", os.O_RDONLY)

    def read(self, address, size):
        try:
            return os.pread(self.memory, size, address)
        except (OSError, OverflowError):
            return None

    def lookup(self, name):
        found = getattr(ctypes.pythonapi, name, None)
        return [ctypes.cast(found, ctypes.c_void_p).value] if found else []

    def regions(self):
        with open("/proc/self/maps") as maps:
            rows = [line.split() for line in maps]
        return [
            Region(*(int(end, 16) for end in row[0].split("-")), "w" in row[1], row[4] != "0")
            for row in rows
        ]


def record(source, file):
    """For each frame, its code and the units that it ran, with the line events among them."""
    frames, space = {}, {}

    def trace(frame, event, _):
        if frame.f_code.co_filename == file:
            frame.f_trace_opcodes = True
            frames.setdefault(frame, []).append((event, frame.f_lasti // 2))
            return trace
        return None

    exec(compile(source, file, "exec"), space)
    sys._getframe().f_trace_opcodes = True  # 3.12 looks for this as the tracer is set
    sys.settrace(trace)
    space["main"]()
    sys.settrace(None)
    return frames


def compare(bytecode, events):
    reported = [unit for event, unit in events if event == "line"]
    computed, previous = [], -1
    for event, unit in events:
        if event == "opcode" and bytecode.starts_line(previous, unit):
            computed.append(unit)
        previous = unit if event in ("opcode", "call") else previous
    lines = [[bytecode.line(unit) for unit in each] for each in (computed, reported)]
    assert lines[0] == lines[1], (lines, events)
    for unit in computed:
        assert unit in bytecode.entries(runtime, bytecode.line(unit)), (unit, events)
    assert list(bytecode.entries(runtime, None)) == computed[:1] or not computed, events
    return len(reported)


warnings.simplefilter("ignore")
runtime = Runtime(Self(), Self())
assert has_jit(runtime) == (os.environ.get("PYTHON_JIT") == "1")
total = 0
for seed in range(int(sys.argv[3])):
    file = f"generated{seed}.py"
    for frame, events in record(generate(seed), file).items():
        total += compare(Bytecode(runtime, id(frame.f_code)), events)
names = {code.address: code.name for code in find_codes(runtime, file_end="line_events.py")}
assert names[id(Self.read.__code__)] == "Self.read", names
assert "record.<locals>.trace" in names.values(), names
print(total)
