# Sampling goes on when the thread that memory is read through exits, the main one first.
import os
from pathlib import Path

from harness.process import wait_until
from harness.profiles import by_thread, find_summary, read_folded, sample
from harness.session import Session
from harness.target import Target


def live_threads(pid):
    states = []
    for tid in os.listdir(f"/proc/{pid}/task"):
        try:
            states.append(Path(f"/proc/{pid}/task/{tid}/stat").read_text().rpartition(")")[2][1])
        except OSError:
            continue
    return [state for state in states if state not in "ZX"]


for policy in ("", "--blocking --rate 100"):
    with Target("leavers.py") as target, Session() as session:
        session.attach(target)
        session.send(f"py-sample --duration 2 {policy} --json -o p.folded")
        for left in (2, 1):
            target.send("leave")
            wait_until(lambda left=left: len(live_threads(target.pid)) == left)
        summary = find_summary(session.reply().output)
        dropped = sum(summary["rejected"].values())
        worker = by_thread(read_folded("p.folded"))["worker"]
        assert summary["ended_by"] == "duration", summary
        assert worker + dropped >= summary["ticks"] and worker > 0.9 * summary["ticks"], summary
        _, rows = sample(session, f"10 {policy}")
        assert by_thread(rows) == {"worker": 10}, "Threads that have exited were sampled"
        assert "worker" in session.run("py-stack all")
        session.kill()  # GDB 13 fails an assertion if it detaches from this process
