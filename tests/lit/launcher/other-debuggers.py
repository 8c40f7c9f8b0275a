# The launcher starts the oldest and newest debuggers, which lack or rename some settings.
# DEBUGGERS: gdb-10 lldb-14 lldb-22
# REQUIRES: kernel-cores
import os
import signal

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of
from harness.process import wait_until
from harness.target import Target

launcher = Launcher()
with Target("busy.py") as target:
    summary = launcher.json("sample", "-p", target.pid, 20, "--blocking")
    assert (summary["ticks"], summary["stops"]) == (20, 20), summary
    assert_runs_free(target)

    # Another's SIGSTOP is told from the debugger's by its sender, and takes effect.
    sampling = launcher.start_sampling(target, order="answer")
    target.process.send_signal(signal.SIGSTOP)
    assert launcher.finish(sampling).status == 3
    wait_until(lambda: status_of(target.pid, "State") == "T")

with Target("service.py") as target:
    launcher.assert_stacks_match(target, "-p", target.pid)
    assert not tracer_of(target.pid)
    core = target.dump_core()
    launcher.assert_stacks_match(target, core)

os.truncate(core, core.stat().st_size - 4096)
ended = launcher.attempt("stack", core)
assert "core is cut short" in ended.output + ended.errors, ended
