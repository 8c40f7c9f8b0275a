# The signals that a process gets while the launcher holds it take effect, once each.
import contextlib
import ctypes
import json
import os
import signal

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of
from harness.process import WAIT_SECONDS, wait_until
from harness.target import Target

ANSWER = "answer main 0"


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: status_of(pid, "State") == "T")
    yield
    os.kill(pid, signal.SIGCONT)


def report(target):
    target.send("report main 0")
    return target.receive()


launcher = Launcher()
with Target("lively.py") as target:
    target.send("keep-signal main 0")
    stack = launcher.start("stack", "-p", target.pid)
    wait_until(lambda: tracer_of(target.pid) or stack.poll() is not None)
    target.process.send_signal(signal.SIGINT)
    assert launcher.finish(stack).status == 0
    summary = launcher.json("sample", "-p", target.pid, "30", "--blocking")
    assert summary["ended_by"] == "count"
    counts = report(target)
    assert sorted(counts["signals"]) == [signal.SIGINT] + [signal.SIGUSR1] * counts["done"], counts
    assert counts["done"]

    # A debugger would take SIGINT for its own.
    sampling = launcher.start_sampling(target, "--json", order=ANSWER)
    target.process.send_signal(signal.SIGINT)
    received = []
    wait_until(lambda: received.extend(report(target)["signals"]) or received)

    target.process.send_signal(signal.SIGSTOP)
    ended = launcher.finish(sampling)
    assert (ended.status, json.loads(ended.output)["detail"]) == (3, "SIGSTOP")
    wait_until(lambda: status_of(target.pid, "State") == "T")
    target.process.send_signal(signal.SIGCONT)
    assert_runs_free(target, ANSWER)
    assert received + report(target)["signals"] == [signal.SIGINT]

    # A SIGCONT cancels the stop, even one that comes while the debugger holds the process.
    for number in (signal.SIGSTOP, signal.SIGTSTP):
        sampling = launcher.start_sampling(target, "--json", "--nonblocking", order=ANSWER)
        with frozen(tracer_of(target.pid)):
            ctypes.CDLL(None).tgkill(target.pid, target.pid, int(number))
            wait_until(lambda: status_of(target.pid, "State") == "t")
            target.process.send_signal(signal.SIGCONT)
        assert json.loads(launcher.finish(sampling).output)["detail"] == number.name
        assert_runs_free(target, ANSWER)

for number in (signal.SIGSEGV, signal.SIGTRAP, signal.SIGTERM):
    with Target("lively.py") as target:
        sampling = launcher.start_sampling(target, order=ANSWER)
        if number == signal.SIGSEGV:
            target.send("crash worker 0")
        else:
            target.process.send_signal(number)
        ended = launcher.finish(sampling)
        crash = (4, f"Process {target.pid} received {number.name}.\n")
        assert (ended.status, ended.errors) == ((0, "") if number == signal.SIGTERM else crash)
        assert target.process.wait(WAIT_SECONDS) == -number
