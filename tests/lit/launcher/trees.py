# Several processes: a ProcessPoolExecutor under a shell, with fork and with spawn.
# PYTHONS: oldest newest
# DEBUGGERS: gdb
import contextlib
import json
import os
import re
import signal
from collections import defaultdict
from pathlib import Path

from harness.launcher import Launcher, worker_of
from harness.process import sleeps_in, wait_until
from harness.profiles import read_folded
from harness.target import Target

launcher = Launcher()
launcher.debugger = None
NO_PROCESS = 2**22 + 1


@contextlib.contextmanager
def pool(method):
    with Target("pool.py", method, wrapper=["sh", "-c", '"$@"; true', "sh"]) as target:
        try:
            marks = (path.name.split("-") for path in target.folder.glob("*-*"))
            workers = {int(pid): function for function, pid in marks}
            wait_until(lambda: all(sleeps_in(pid, "pause") for pid in workers))
            yield target, workers
        finally:
            os.killpg(target.pid, signal.SIGKILL)


def innermost(output):
    documents = map(json.loads, output.splitlines())
    return {each["pid"]: each["threads"][0]["frames"][0]["function"] for each in documents}


def functions_by_process(path):
    found = defaultdict(set)
    for process, (_thread, *frames), _ in read_folded(path):
        found[int(process.removeprefix("process "))].update(f.split(" (")[0] for f in frames)
    return found


def check_stacks(target, workers):
    tree = ("-p", target.pid, "--subprocesses")
    shown = innermost(launcher.run("stack", *tree, "--json"))
    assert shown.items() > workers.items(), shown
    assert target.pid not in shown
    text = launcher.run("stack", *tree)
    [stuck] = [group for group in text.split("\n\n") if " stuck " in group]
    assert stuck.startswith("2 processes"), stuck
    assert {int(pid) for pid in re.findall(r"process (\d+)", stuck)} == {
        pid for pid, function in workers.items() if function == "stuck"
    }
    assert "signal.pause()" in stuck
    status, _, error = launcher.attempt("stack", "-p", target.pid)
    assert status == 1
    assert set(map(int, re.findall(r"\d+", error.splitlines()[-1]))) == set(shown), error
    assert "--subprocesses" in error
    return set(shown)


def check_named(workers):
    named = [word for pid in (NO_PROCESS, *workers) for word in ("-p", pid)]
    ended = launcher.attempt("stack", *named, "--json")
    assert (ended.status, innermost(ended.output)) == (3, workers), ended
    assert f"no process {NO_PROCESS}" in ended.errors
    ended = launcher.attempt("sample", *named, 20, "--json")
    summary = json.loads(ended.output)
    samples = {each["pid"]: each["samples"] for each in summary["processes"]}
    assert samples == {NO_PROCESS: 0, **dict.fromkeys(workers, 20)}, summary
    assert (ended.status, summary["samples"], summary["ended_by"]) == (3, 60, "count")
    assert f"no process {NO_PROCESS}" in ended.errors
    assert launcher.run("info", *named[2:]).count("Runtime:") == 3
    launcher.fail("stack", *named, "--debugger", "gdb", status=2)


def check_newcomers(target, workers, present):
    words = ("-p", target.pid, "--subprocesses", "--until-stop", "--rate", 200, "--json")
    run = launcher.start("sample", *words, "-o", "tree.folded")
    wait_until(lambda: worker_of(run))
    target.send("more")
    target.receive()
    run.send_signal(signal.SIGINT)
    ended = launcher.finish(run)
    summary, found = json.loads(ended.output), functions_by_process("tree.folded")
    assert (ended.status, summary["ended_by"]) == (-signal.SIGINT, "interrupt")
    assert all(function in found[pid] for pid, function in workers.items()), found
    new = [found[pid] & {"forked", "execed"} for pid in set(found) - present]
    assert sorted(filter(None, new), key=len) == [{"execed"}, {"forked", "execed"}], found
    assert {each["pid"] for each in summary["processes"] if each["samples"]} == set(found)
    assert summary["samples"] == sum(samples for _, _, samples in read_folded("tree.folded"))
    launcher.run("profile", "tree.folded", "-o", "again.folded")
    assert sorted(read_folded("again.folded")) == sorted(read_folded("tree.folded"))


for method in ("fork", "spawn"):
    with pool(method) as (target, workers):
        present = check_stacks(target, workers)
        if method == "fork":
            check_named(workers)
        else:
            check_newcomers(target, workers, present)

with Target("spawning.py") as target:
    try:
        wait_until(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text)
        tree = ("-p", target.pid, "--subprocesses")
        assert innermost(launcher.run("stack", *tree, "--json")) == {target.pid: "<module>"}
        assert launcher.json("sample", *tree, 5)["pid"] == target.pid
    finally:
        os.killpg(target.pid, signal.SIGKILL)
