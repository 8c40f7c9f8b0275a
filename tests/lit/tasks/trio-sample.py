# Samples follow trio's nurseries, also where trio is imported during the run.
# PYTHONS: greenlet-3.14
# DEBUGGERS: gdb
from harness.launcher import Launcher, worker_of
from harness.process import wait_until
from harness.profiles import read_folded, sample, samples_in, wait_for_ticks
from harness.session import Session
from harness.target import Target


def outline(frames):
    """The markers of tasks, and the target's own functions."""
    own = [frame for frame in frames if frame.startswith("<task") or "busy_trio.py" in frame]
    return [frame.split(" (")[0] for frame in own]


TOP = ["<task <init>>", "<task __main__.main>", "main"]
HOT = [*TOP, "<task server>", "serve", "<task __main__.crunch>", "crunch", "hot"]
launcher = Launcher()
launcher.debugger = None
with Target("busy_trio.py") as target, Session() as session:
    run = launcher.start("sample", "-p", target.pid, "--until-stop", "--tasks", "-o", "late.folded")
    wait_until(lambda: worker_of(run))
    target.send("start")
    target.receive()
    wait_for_ticks(worker_of(run))
    run.terminate()
    launcher.finish(run)
    assert HOT in [outline(frames) for _, frames, _ in read_folded("late.folded")]

    session.attach(target)
    for option, naps in ("--tasks", 0), ("--waiting-tasks", 3):
        summary, rows = sample(session, f"10 {option}")
        accepted = samples_in(rows, "hot")
        assert accepted and samples_in(rows, "nap") == naps * accepted, (summary, rows)
        for names in (outline(frames) for _, frames, _ in rows):
            assert "hot" not in names or names == HOT, names
            assert "nap" not in names or names == [*TOP, "<task idle>", "nap"], names
