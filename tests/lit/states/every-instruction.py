"""At each instruction of a whole round, the stack is a possible one, or is marked incomplete."""

# PYTHONS: supported
# DEBUGGERS: gdb
# MATRIX: whole
import re

from harness.possible import PossibleStacks, run_program
from harness.target import Target

tour = PossibleStacks("tour.py")
with Target("tour.py") as target:
    stacks = run_program("step", target.pid)
incomplete = 0
for (verdict, frames), count in stacks.items():
    if verdict == "complete":
        tour.check(frames)
    else:
        print(count, verdict, frames[-2:])
        counts = re.search(r"has (\d+) frames, and the interpreter counts (\d+)", verdict)
        assert not counts or abs(int(counts[1]) - int(counts[2])) > 1, "A call was under way"
        incomplete += count
assert tour.seen == tour.paths, f"The steps missed {tour.paths - tour.seen}"
steps = sum(stacks.values())
assert steps > 5000 and incomplete < steps * 0.03, f"{incomplete} of {steps} steps were incomplete"
