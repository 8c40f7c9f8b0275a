# Preemption follows busy threads across processors, also in a PID namespace, and also without the
# privilege to run at real-time priority.
# PYTHONS: oldest 3.14t newest
# REQUIRES: namespaces, two-processors
import os
from types import SimpleNamespace

from harness.environments import UNSHARE, only_child
from harness.profiles import by_thread, sample
from harness.session import Session
from harness.target import Target

UNPRIVILEGED = ["prlimit", "--rtprio=0"]
if os.geteuid() == 0:
    UNPRIVILEGED += ["setpriv", "--bounding-set=-sys_nice"]

for wrapper, debugger_wrapper in ((UNSHARE, []), ([], UNPRIVILEGED)):
    with Target("switchers.py", wrapper=wrapper) as target, Session(
        wrapper=debugger_wrapper
    ) as session:
        session.attach(SimpleNamespace(pid=only_child(target.pid) if wrapper else target.pid))
        info = session.run("py-info")
        assert "preemption (" in info and (wrapper or "real-time" not in info), info
        summary, rows = sample(session, "150 --rate 2000")
        assert summary["preemptions"] > 0, summary
        counts = by_thread(rows)
        assert min(counts["left"], counts["right"]) > 130 and counts["idler-11"] == 150, counts
        for thread, frames, _ in rows:
            other = {"left": "right", "right": "left"}.get(thread)
            assert not any(frame.startswith(f"{other}_") for frame in frames), (thread, frames)
