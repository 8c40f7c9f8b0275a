# With a core's headers, notes or C stack damaged, the launcher's own reader and unwinder give an
# answer or a clear error. PYUNWIND_TEST_SCALE multiplies the number of cores.
# DEBUGGERS: gdb
# REQUIRES: kernel-cores
# MATRIX: whole
import random
import re
import subprocess

from harness import matrix
from harness.damage import assert_launcher_copes, damaged_file
from harness.launcher import Launcher
from harness.native_calls import build_library, calling_target

with calling_target(build_library()) as target:
    path = target.dump_core()
headers = subprocess.check_output(["readelf", "-lW", path], text=True)
[(notes, notes_size)] = re.findall(r"NOTE +(\w+) \w+ \w+ (\w+)", headers)
stack, stack_size = re.findall(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ RW", headers)[-1]
notes, stack_end = int(notes, 16), int(stack, 16) + int(stack_size, 16)
PARTS = [range(64, notes), range(notes, notes + 512), range(notes, notes + int(notes_size, 16))]
PARTS += [range(stack_end - (1 << 14), stack_end)]

launcher = Launcher()
launcher.debugger = None
sound, noticed = assert_launcher_copes(launcher, path), 0
for number in range(3 * len(PARTS) * matrix.scale()):
    with damaged_file(path, PARTS[number % len(PARTS)], random.Random(number)):
        noticed += assert_launcher_copes(launcher, path) != sound
assert noticed, "the damage missed all that is read"
path.unlink()
