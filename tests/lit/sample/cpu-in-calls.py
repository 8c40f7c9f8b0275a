# The cpu mode goes by whether a thread runs, and not by which system call it is in. That holds in a
# PID namespace too, where the target's thread ids mean other threads here.
# PYTHONS: oldest
# REQUIRES: namespaces
from types import SimpleNamespace

from harness import matrix
from harness.environments import UNSHARE, only_child
from harness.profiles import sample, samples_in
from harness.session import Session
from harness.target import Target

SOURCE = (matrix.CHECKOUT / "tests/lit/targets/off_cpu.py").read_text().splitlines()
CLOSE = f"off_cpu.py:{SOURCE.index('    os.close(client.detach())') + 1})"

for wrapper in ([], UNSHARE):
    with Target("off_cpu.py", wrapper=wrapper) as target, Session() as session:
        session.attach(SimpleNamespace(pid=only_child(target.pid) if wrapper else target.pid))
        for ticks, policy in ((400, "--nonblocking"), (20, "--blocking --rate 20")):
            _, rows = sample(session, f"{ticks} {policy} --mode cpu")
            assert samples_in(rows, "copy") > 0.7 * ticks, rows
            # Each stop ends the wait, and the thread then really works on the lines before close().
            assert sum(n for _, frames, n in rows if frames[-1].endswith(CLOSE)) < ticks / 2, rows
