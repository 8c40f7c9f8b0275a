# Many commands of every kind leave the debugger's memory, threads and descriptors as they were.
# PYUNWIND_TEST_SCALE multiplies their number; 50 gives 10,000.
# MATRIX: whole
import itertools
import random

from harness import matrix, usage
from harness.extensions import unwinding_session
from harness.target import Target

COUNT = 200 * matrix.scale()
# Of growth after the warm-up. A Python object that is left by each command exceeds the second.
MOST_MEGABYTES, MOST_OBJECTS = 4, 50
FORMATS = ("folded", "flamegraph", "speedscope", "gecko", "pprof", "pstats", "tachyon")
GOOD = [
    "py-sample 2 -o p.tach -o p.folded",
    "py-sample 2 --blocking --mode cpu --json",
    "py-sample 1 --native --thread values",
    "py-sample 1 --waiting-tasks",
    "py-info",
    "py-stack",
    "py-stack all --tasks",
    "py-stack all --locals --tasks --json -o stacks.json",
    "py-stack values --locals --native",
    "py-stack --help",
    "py-profile",
    "py-profile p.tach --tree",
    "py-profile p.folded --lines park",
    "py-profile p.folded --diff p.tach -o diff.html",
    *(f"py-profile p.tach -o exported --format {name}" for name in FORMATS),
]
BAD = [
    "py-stack nobody --locals",
    "py-stack --nonsense",
    "py-stack all -o /dev/full",
    "py-sample --thread nobody",
    "py-sample 1 -o missing/p.folded",
    "py-profile missing",
    "py-profile cut.tach",
    "py-profile p.tach -o /dev/full --format tachyon",
]


def run(session, commands):
    for command in commands:
        (session.fail if command in BAD else session.run)(command)


def measure(session):
    pid = session.process.pid
    objects = session.probe("python_objects()")
    return (
        usage.megabytes(pid, "VmRSS"),
        objects,
        usage.thread_count(pid),
        usage.descriptor_count(pid),
    )


with Target("medley.py") as target, unwinding_session() as session:
    session.attach(target)
    session.run(GOOD[0])
    with open("p.tach", "rb") as whole, open("cut.tach", "wb") as cut:
        cut.write(whole.read()[:-40])
    mix = GOOD + BAD
    run(session, mix * 2)
    first = measure(session)
    rng = random.Random(0)
    commands = itertools.chain.from_iterable(rng.sample(mix, len(mix)) for _ in itertools.count())
    for done in range(COUNT // 4, COUNT + 1, COUNT // 4):
        run(session, itertools.islice(commands, COUNT // 4))
        run(session, GOOD[:1])  # so that the same last profile is held
        last = measure(session)
        megabytes, objects, threads, descriptors = (b - a for a, b in zip(first, last))
        print(f"After {done}: {megabytes:+.1f} MB and {objects:+} objects, to", last)
    assert megabytes < MOST_MEGABYTES and objects < MOST_OBJECTS, (first, last)
    assert threads <= 0 and descriptors <= 0, (first, last)
