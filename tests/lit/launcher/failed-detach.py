# A finished profile survives whatever becomes of the debugger as it lets go.
import json
import os
import signal
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher, assert_runs_free, tracer_of
from harness.profiles import read_folded
from harness.target import Target

ANSWER = "answer main 0"
launcher = Launcher()
kind = matrix.this_debugger()
[module] = (launcher.prefix / "share/pyunwind").glob(f"pyunwind_{kind}_plugin/backend.py")
original = module.read_text()


def check(ended, cause):
    summary = json.loads(ended.output)
    assert ended.status == 3 and cause in ended.errors
    assert f"breakpoints may still be in process {target.pid}" in ended.errors
    assert sum(samples for _, _, samples in read_folded("run.folded")) == summary["samples"]
    Path("run.folded").unlink()
    assert_runs_free(target, ANSWER)
    return summary


for fault, cause in (
    ("__import__('os').kill(__import__('os').getpid(), 9)", "died after the run"),
    ("1 / 0", "could not detach (division by zero)"),
):
    module.write_text(f"{original}\n{kind.capitalize()}Backend.detach = lambda *_: {fault}\n")
    with Target("lively.py") as target:
        words = ("sample", "-p", target.pid, "20", "--blocking", "--json", "-o", "run.folded")
        summary = check(launcher.attempt(*words), cause)
        assert summary["ticks"] == 20 and summary["samples"]

if kind == "lldb":
    module.write_text(original)
    with Target("lively.py") as target:
        sampling = launcher.start_sampling(target, "--json", "-o", "run.folded", order=ANSWER)
        os.kill(tracer_of(target.pid), signal.SIGKILL)  # lldb-server
        assert check(launcher.finish(sampling), "which runs on")["ended_by"] == "error"
