# However the launcher is ended, the process runs on, and gets none of the launcher's signals.
# MATRIX: whole
import json
import os
import signal

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of
from harness.process import wait_until
from harness.profiles import read_folded
from harness.target import Target

ANSWER = "answer main 0"

launcher = Launcher()
with Target("lively.py") as target:
    for number, policy in (
        (signal.SIGINT, "--nonblocking"),
        (signal.SIGTERM, "--blocking"),
        (signal.SIGKILL, "--blocking"),
    ):
        file = f"{number.name}.folded"
        sampling = launcher.start_sampling(target, policy, "--json", "-o", file, order=ANSWER)
        os.killpg(sampling.pid, number)  # as a terminal or `timeout` does
        ended = launcher.finish(sampling)
        assert (ended.status, ended.errors) == (-number, "")
        summary = json.loads(ended.output)
        assert summary["ended_by"] == "interrupt"
        assert sum(samples for _, _, samples in read_folded(file)) == summary["samples"]
        assert_runs_free(target, ANSWER)

    sampling = launcher.start_sampling(target, order=ANSWER)
    sampling.stdout.close()
    assert launcher.finish(sampling) == (128 + signal.SIGPIPE, "", "")
    assert_runs_free(target, ANSWER)

    # In the middle of the attach.
    stack = launcher.start("stack", "-p", target.pid)
    wait_until(lambda: tracer_of(target.pid) or stack.poll() is not None)
    stack.terminate()
    assert launcher.finish(stack).status in (-signal.SIGTERM, 0)
    assert_runs_free(target, ANSWER)

    # The debugger itself is lost.
    sampling = launcher.start_sampling(target, "--blocking", order=ANSWER)
    debugger = tracer_of(target.pid)
    while int(status_of(debugger, "PPid")) != sampling.pid:
        debugger = int(status_of(debugger, "PPid"))
    os.kill(debugger, signal.SIGKILL)
    ended = launcher.finish(sampling)
    assert ended.status == 1 and "ended before the command did (signal 9" in ended.errors
    assert f"breakpoints may still be in process {target.pid}" in ended.errors
    target.send("report main 0")
    assert target.receive()["signals"] == []
