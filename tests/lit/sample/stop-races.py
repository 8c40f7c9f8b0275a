# A breakpoint or a signal that beats a stop request leaves no SIGSTOP behind, and is not lost.
import re
import signal
from pathlib import Path

from harness.profiles import find_summary
from harness.session import Session
from harness.target import Target

RUNS = 40

# Runs in the debugger. At the stop that ends a run, it notes whether a request is still on its
# way. If none is and the race is to be forced, it makes one, just as the sampler would have.
Path("race.py").write_text("""
import ctypes, pathlib, signal
from pyunwind.binding.sampler import Sampler

def note_race(pid, force):
    stopped = Sampler.stopped
    def stopped_once(self, *, requested, other):
        ending = stopped(self, requested=requested, other=other)
        if other:
            Sampler.stopped = stopped
            if force and self.unanswered() is None:
                self.stop_thread(pid)
                assert ctypes.CDLL(None).tgkill(pid, pid, signal.SIGSTOP) == 0
            if self.unanswered():
                pathlib.Path("raced").touch()
        return ending
    Sampler.stopped = stopped_once
""")


def stop_is_pending(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    masks = re.findall(r"(?:Sig|Shd)Pnd:\s*(\w+)", status)
    return any(int(mask, 16) >> (signal.SIGSTOP - 1) & 1 for mask in masks)


raced = Path("raced")
with Session() as session:
    python = "python" if session.kind == "gdb" else "script"
    session.run(f"{python} exec(open('race.py').read())")
    for cause in ("breakpoint", "signal"):
        with Target("restless.py", cause) as target:
            session.attach(target)
            session.break_at("getppid")
            target.send("start")
            for force in [True, False] * (RUNS // 2):
                raced.unlink(missing_ok=True)
                session.run(f"{python} note_race({target.pid}, {force})")
                output = session.run("py-sample 100000 --blocking --rate 20000 --json")
                assert raced.exists() or not force, "No request was on its way"
                assert find_summary(output)["ended_by"] == cause
                assert not stop_is_pending(target.pid)
            session.delete_breakpoints()
            session.kill()
