"""Wherever the memory changes or the thread stalls, the program can have each accepted stack."""

# PYTHONS: supported
# DEBUGGERS: gdb
from harness.possible import PossibleStacks, run_program
from harness.target import Target

tour = PossibleStacks("tour.py")
with Target("tour.py") as target:
    stacks = run_program("replay", target.pid)
refused = stacks.pop(("refused", ()), 0)
refused_at_rest = stacks.pop(("refused at rest", ()), 0)
accepted = sum(int(count) for count, _ in stacks)
print(f"{accepted} accepted, {refused} refused, and {refused_at_rest} refused at rest")
for _, frames in stacks:
    tour.check(frames)
assert refused > 0, "No race was noticed"
assert accepted > 4 * refused, "Refusing is no way out"
assert len(tour.seen) > len(tour.paths) / 2, tour.paths - tour.seen
