# A process outlives its main thread.
import json
import os
import signal

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of, worker_of
from harness.process import WAIT_SECONDS, wait_until
from harness.profiles import read_folded
from harness.target import Target


def start_sampling(tid, *words):
    sampling = launcher.start("sample", "-p", target.pid, "--until-stop", "--json", *words)
    wait_until(lambda: tracer_of(tid) if tid == target.pid else worker_of(sampling))
    target.send("answer")
    assert target.receive() == {"alive": True}
    return sampling


launcher = Launcher()
with Target("departures.py") as target:
    _, second, third = map(int, os.listdir(f"/proc/{target.pid}/task"))
    sampling = start_sampling(target.pid, "-o", "across.folded")
    target.send("leave")
    target.receive()
    wait_until(lambda: status_of(target.pid, "State") == "Z")
    sampling.terminate()
    ended = launcher.finish(sampling)
    assert ended.errors == ""
    assert sum(n for _, _, n in read_folded("across.folded")) == json.loads(ended.output)["samples"]
    assert not tracer_of(second)
    assert_runs_free(target, "load")

    threads = launcher.json("stack", "-p", target.pid, "second", "third")["threads"]
    assert [thread["tid"] for thread in threads] == [second, third]
    assert all("obey" in [frame["function"] for frame in each["frames"]] for each in threads)
    assert " in libc.so" in launcher.run("stack", "-p", target.pid, "third", "--native")
    for policy in ("--blocking", "--nonblocking"):
        summary = launcher.json("sample", "-p", target.pid, "20", "--thread", "third", policy)
        assert (summary["ended_by"], summary["samples"]) == ("count", 20)

    # Threads come and go, and then the process is stopped.
    sampling = start_sampling(second, "--nonblocking")
    target.send("leave")
    target.receive()
    target.send("thread")
    target.receive()
    target.process.send_signal(signal.SIGSTOP)
    ended = launcher.finish(sampling)
    assert (ended.status, json.loads(ended.output)["detail"]) == (3, "SIGSTOP")
    wait_until(lambda: status_of(third, "State") == "T")
    launcher.run("stack", "-p", target.pid)
    wait_until(lambda: status_of(third, "State") == "T")
    target.process.send_signal(signal.SIGCONT)

    sampling = start_sampling(third, "--blocking")
    target.send("crash")
    assert launcher.finish(sampling).status == 4
    assert target.process.wait(WAIT_SECONDS) == -signal.SIGSEGV
