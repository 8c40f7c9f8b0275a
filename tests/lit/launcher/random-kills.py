# SIGKILL at a random moment of its stops leaves the process running, with each signal delivered
# once. PYUNWIND_TEST_SCALE multiplies the 10 kills; 20 gives 200.
# DEBUGGERS: gdb
import os
import random
import signal
import time

from harness import matrix
from harness.launcher import Launcher, status_of, worker_of
from harness.process import wait_until
from harness.target import Target

RUNS = (("--blocking", "--rate", "max"), ("--native", "--rate", "max"))
launcher = Launcher()
launcher.debugger = None
chance = random.Random(15)


def is_free():
    tids = os.listdir(f"/proc/{target.pid}/task")
    return all(status_of(t, "State") in "RS" and status_of(t, "TracerPid") == "0" for t in tids)


with Target("lively.py") as target:
    sent = 0
    for kill in range(10 * matrix.scale()):
        sampling = launcher.start("sample", "-p", target.pid, "--until-stop", *RUNS[kill % 2])
        wait_until(lambda sampling=sampling: worker_of(sampling))
        target.send("keep-signal worker 0")
        time.sleep(chance.uniform(0, 0.1))
        os.kill(worker_of(sampling), signal.SIGKILL)
        assert launcher.finish(sampling).status == 1
        wait_until(is_free)

        target.send("rest worker 0")
        assert target.receive() == {"resting": True}
        target.send("report main 0")
        counts = target.receive()
        assert counts["signals"] == [signal.SIGUSR1] * counts["done"], counts
        sent += counts["done"]
    assert sent
