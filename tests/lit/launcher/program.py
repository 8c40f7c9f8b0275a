# `pyunwind sample -- PROGRAM` profiles it from start to exit, and otherwise stays out of its way.
# PYTHONS: oldest newest
# DEBUGGERS: gdb
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher, status_of
from harness.process import Reader, wait_until
from harness.profiles import read_folded
from harness.target import TARGETS, Target

launcher = Launcher()
launcher.debugger = None
PYTHON = matrix.find_python(matrix.this_python())
JOB = (PYTHON, TARGETS / "job.py")


def functions():
    return {frame.split(" (")[0] for _, frames, _ in read_folded("p.folded") for frame in frames}


Path("input").write_text("some input\n")
with open("input") as stream:
    ended = launcher.attempt(
        "sample", "-o", "p.folded", "--", *JOB, "echo", "-p", "--", stdin=stream
    )
assert (ended.status, ended.output) == (7, "['-p', '--'] some input\n"), ended
assert "Ended by the target's exit: status 7." in ended.errors
assert {"first", "last"} <= functions()
assert not Path("p.folded").read_text().startswith("process ")

# A wrapper that execs is followed. One that forks is, with --subprocesses.
ended = launcher.attempt("sample", "--json", "--", "sh", "-c", 'exec "$@"', "sh", *JOB, "echo")
summary = json.loads(ended.output.splitlines()[-1])
assert (ended.status, ended.errors, summary["detail"]) == (7, "", "status 7"), ended
assert summary["samples"] > 0
wrapped = ("--", "sh", "-c", '"$@"; exit 5', "sh", *JOB, "echo")
ended = launcher.attempt("sample", *wrapped)
assert ended.status == 5
assert "Add --subprocesses" in ended.errors
assert launcher.attempt("sample", "--subprocesses", "-o", "p.folded", *wrapped).status == 5
assert "last" in functions()

# The launcher waits for a program that outlasts the sampling.
ended = launcher.attempt("sample", 5, "--json", "--", *JOB, "echo")
[summary] = [json.loads(line) for line in ended.output.splitlines() if line.startswith("{")]
assert (ended.status, summary["ticks"], summary["ended_by"]) == (7, 5, "count"), ended

# Its environment and signal masks are those that it has without the launcher.
probe = ("sh", "-c", "env | grep -v '^_=' | sort; grep -E '^Sig(Blk|Ign)' /proc/self/status")
launcher.environment.update(LC_ALL="", LANG="C")
through = launcher.attempt("sample", "--", *probe).output
launcher.program, program = Path("/usr/bin/env"), launcher.program
assert through == launcher.attempt(*probe).output
launcher.program = program


def waiting_job():
    run = launcher.start("sample", "-o", "p.folded", "--", *JOB, "signals", stdin=subprocess.PIPE)
    lines = Reader(run.stdout.fileno(), run, "The job")
    return run, lines, int(lines.until(rb"\n")[0])


# A signal arrives once, whether it was sent to the group, as Ctrl-C is, or to the launcher.
run, lines, pid = waiting_job()
for send in (os.killpg, os.kill):
    send(run.pid, signal.SIGINT)
    assert lines.until(rb"\n")[0] == "SIGINT"
    os.kill(run.pid, signal.SIGUSR1)  # which would come after a second SIGINT
    assert lines.until(rb"\n")[0] == "SIGUSR1"
os.kill(pid, signal.SIGSTOP)
wait_until(lambda: status_of(pid, "State") == "T")
os.kill(pid, signal.SIGCONT)
ended = launcher.finish(run)
assert ended.status == 0
assert "last" in functions()

run, lines, pid = waiting_job()
run.terminate()
wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
ended = launcher.finish(run)
assert ended.status == -signal.SIGTERM
assert "first" in functions()

assert "no such file" in launcher.fail("sample", "--", "./missing", status=127)
assert "permission denied" in launcher.fail("sample", "--", "./input", status=126)
launcher.fail("sample", "-o", "missing/p.folded", "--", "touch", "ran")
launcher.fail("sample", "--", status=2)
with Target("busy.py") as target:
    launcher.fail("sample", "-p", target.pid, "--", "touch", "ran", status=2)
    assert json.loads(launcher.run("sample", "-p", target.pid, "--json", "--", 5))["ticks"] == 5
