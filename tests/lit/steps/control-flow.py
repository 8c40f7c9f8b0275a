# py-step, py-next and py-finish stop where sys.settrace says, on every version.
# PYTHONS: supported
# DEBUGGERS: gdb
import random

from harness.session import Session
from harness.steps import check_steps
from harness.target import TARGETS

PROGRAM = TARGETS / "control_flow.py"
chance = random.Random(14)


def mixed():
    return chance.choices(["py-step", "py-next", "py-finish"], [14, 10, 1])[0]


with Session() as session:
    assert check_steps(session, PROGRAM, lambda: "py-step") > 90
    assert check_steps(session, PROGRAM, mixed, warm_ups=0) > 20
