# Steps stop at the same lines with all the debug registers and with one, in both debuggers.
# PYTHONS: oldest 3.12 newest
# MATRIX: whole
import itertools

from harness.session import Session
from harness.steps import check_steps
from harness.target import TARGETS

# It is mostly py-next, so as to leave frames in every way.
PATTERN = ["py-step", "py-next", "py-step", "py-step", "py-next", "py-next", "py-step"]

with Session() as session:
    for registers in (4, 1):
        commands = itertools.cycle(PATTERN * 2 + ["py-finish"])
        program = TARGETS / "control_flow.py"
        most = 8 if (session.kind, registers) == ("lldb", 1) else 100  # its single steps are slow
        assert check_steps(session, program, commands.__next__, registers=registers, most=most) > 7
