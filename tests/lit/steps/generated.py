# On generated programs, a random mixture of steps stops where sys.settrace says.
# PYTHONS: supported
# DEBUGGERS: gdb
# MATRIX: whole
import os
import random
from pathlib import Path

from harness.programs import generate
from harness.session import Session
from harness.steps import check_steps

with Session() as session:
    for seed in range(int(os.environ.get("PYUNWIND_TEST_SCALE", "1"))):
        program, chance = Path(f"program{seed}.py"), random.Random(seed)
        program.write_text(generate(seed))
        commands = iter(chance.choices(["py-step", "py-next", "py-finish"], [20, 20, 1], k=300))
        assert check_steps(session, program, commands.__next__, most=250) > 20
