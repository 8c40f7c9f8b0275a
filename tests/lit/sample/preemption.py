# The default gives exact stacks of code that cannot be read as it runs, without stopping it. The
# target and the debugger share one processor here, so that no other load can make a tick late.
# PYTHONS: supported
# DEBUGGERS: gdb
import os

from harness.possible import PossibleStacks, read_folded
from harness.session import Session
from harness.target import Target

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with Session() as session:
    for workload in ("coroutines", "recursion"):
        possible = PossibleStacks("workloads.py", workload)
        with Target("workloads.py", workload) as target:
            session.attach(target)
            before = os.sched_getscheduler(target.pid), os.sched_getaffinity(target.pid)
            summary = session.json("py-sample 1000 --rate 5000 --json -o p.folded")
            assert summary["preemptions"] > 0 and summary["stops"] < 10, summary
            assert summary["samples"] > 980 and summary["empty"] == 0, summary
            for frames in read_folded("p.folded"):
                possible.check(frames)
            assert (os.sched_getscheduler(target.pid), os.sched_getaffinity(target.pid)) == before
            session.kill()
    assert os.sched_getscheduler(session.process.pid) == os.SCHED_OTHER
