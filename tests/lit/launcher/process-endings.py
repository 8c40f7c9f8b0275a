# With no debugger, a run is not attached, and ends with its profile whatever befalls either side.
# DEBUGGERS: gdb
import json
import os
import signal

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of, worker_of
from harness.process import WAIT_SECONDS, wait_until
from harness.profiles import read_folded
from harness.target import Target

ANSWER = "answer main 0"
launcher = Launcher()
launcher.debugger = None


def start(*words):
    return launcher.start_sampling(target, "--json", "-o", "run.folded", *words, order=ANSWER)


def ending(sampling):
    ended = launcher.finish(sampling)
    summary = json.loads(ended.output)
    assert sum(samples for _, _, samples in read_folded("run.folded")) == summary["samples"]
    os.unlink("run.folded")
    return ended.status, summary["ended_by"], summary["detail"], ended.errors


with Target("lively.py") as target:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        sampling = start("--nonblocking" if number == signal.SIGINT else "--blocking")
        assert number != signal.SIGINT or not tracer_of(target.pid)
        os.killpg(sampling.pid, number)
        assert ending(sampling) == (-number, "interrupt", None, "")

    sampling = launcher.start_sampling(target, order=ANSWER)
    sampling.stdout.close()
    assert launcher.finish(sampling) == (128 + signal.SIGPIPE, "", "")

    sampling = start("--blocking")
    os.kill(worker_of(sampling), signal.SIGKILL)
    ended = launcher.finish(sampling)
    assert ended.status == 1 and "(signal 9)" in ended.errors
    assert_runs_free(target, ANSWER)

    for words in ((), ("--blocking",)):
        sampling = start(*words)
        target.process.send_signal(signal.SIGSTOP)
        assert ending(sampling) == (3, "signal", "SIGSTOP", "")
        wait_until(lambda: status_of(target.pid, "State") == "T")
        target.process.send_signal(signal.SIGCONT)

    # A thread in a vfork cannot stop, and one that is new may exit before it does.
    for action in ("spawn", "fork", "thread"):
        target.send(f"keep-{action} worker 0")
    for word in ("--blocking", "--native"):
        summary = launcher.json("sample", "-p", target.pid, "100", word)
        assert (summary["ended_by"], summary["stops"]) == ("count", 100), summary
    target.send("report main 0")
    assert target.receive()["done"]

    for place, word in (("main", "--nonblocking"), ("worker", "--native")):
        sampling = start(word)
        target.send(f"exec {place} 0")
        assert ending(sampling) == (0, "exec", None, "")
        assert target.receive() == {"pid": target.pid}

    sampling = start()
    target.send("exit worker 0")
    assert ending(sampling) == (0, "exit", "status 0", "")

with Target("lively.py") as target:
    sampling = start("--blocking")
    target.send("crash worker 0")
    assert ending(sampling) == (4, "signal", "SIGSEGV", f"Process {target.pid} received SIGSEGV.\n")
    assert target.process.wait(WAIT_SECONDS) == -signal.SIGSEGV
