# A thread that wants the GIL is told from one that sleeps, live and in a core.
# PYTHONS: oldest 3.14
# REQUIRES: kernel-cores
from pathlib import Path

from harness.process import sleeps_in, wait_until
from harness.session import Session
from harness.target import Target


def contend(target):
    """Wakes the waiter only once the main thread has the GIL for good."""
    waiter = target.facts["waiter"]
    wait_until(lambda: sleeps_in(waiter, "read"))
    target.send("hold")
    wait_until(lambda: sleeps_in(target.pid, "pause"))
    Path(f"/proc/{target.pid}/fd/{target.facts['wake']}").write_text("x")
    wait_until(lambda: sleeps_in(waiter, "futex"))


def check(session):
    states = {t["name"]: t["gil"] for t in session.json("py-stack all --json")["threads"]}
    assert states == {"MainThread": "holds", "sleeper": "released", "waiter": "waits"}, states


with Target("contended.py") as target, Session() as session:
    contend(target)
    session.attach(target)
    check(session)
with Target("contended.py") as target, Session() as session:
    contend(target)
    session.open_core(target.dump_core(), target.executable)
    check(session)
    assert session.json("py-stack --json")["signal"]["name"] == "SIGABRT"
