"""What the tests of containers, remote targets, cores and other debuggers share."""

import contextlib
import json
import re
import signal
import subprocess
from pathlib import Path

from harness.process import Reader, spawn
from harness.profiles import assert_busy_profile, find_summary

UNSHARE = ["unshare", "--user", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]


def only_child(pid):
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                return int(status.parent.name)
    raise AssertionError(f"{pid} has no child")


@contextlib.contextmanager
def served(session, target):
    """Connects to the target through the debugger's own server."""
    argv, announcement = session.dialect.server(session.argv[0], target.pid)
    server = spawn(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        _, (port,) = Reader(server.stdout.fileno(), server, "The server").until(announcement)
        session.connect(int(port))
        yield
    finally:
        server.kill()
        server.wait()


def sample_busy(session, ticks, options=""):
    """Runs both commands on targets/busy.py, and returns the summary."""
    summary = find_summary(session.run(f"py-sample {ticks} {options} --json -o busy.folded"))
    assert (summary["ticks"], summary["ended_by"]) == (ticks, "count"), summary
    assert_busy_profile(summary, "busy.folded")
    threads = session.json("py-stack all --json")["threads"]
    assert [thread["name"] for thread in threads] == ["MainThread", "idler"], threads
    assert threads[1]["frames"][0]["function"] == "park", threads
    return summary


def assert_races_leave_nothing(session, target, runs, is_remote=False):
    """Ends many runs on targets/restless.py at a breakpoint, while a stop request is on its way."""
    session.break_at("getppid")
    target.send("start")
    for _ in range(runs):
        summary = find_summary(session.run("py-sample 100000 --blocking --rate 20000 --json"))
        assert summary["ended_by"] == "breakpoint", summary
        assert "getppid" in session.run("frame" if session.kind == "gdb" else "frame info")
        for status in Path(f"/proc/{target.pid}/task").glob("*/status"):
            for mask in re.findall(r"(?:Sig|Shd)Pnd:\s*(\w+)", status.read_text()):
                assert not int(mask, 16) >> (signal.SIGINT - 1) & 1, f"SIGINT waits in {status}"
                # A debugger's own may wait elsewhere. A server sends no others.
                if status.parent.name == str(target.pid) and not is_remote:
                    assert not int(mask, 16) >> (signal.SIGSTOP - 1) & 1, (
                        f"SIGSTOP waits in {status}"
                    )
    session.delete_breakpoints()


def true_stacks(target):
    """From a target that has called `freeze`: each thread's frames, by its id."""
    oracle = json.loads((target.folder / "oracle.json").read_text())
    return {thread["tid"]: thread["frames"] for thread in oracle["threads"]}


def frames_of(thread):
    return [[frame["function"], frame["file"], frame["line"]] for frame in thread["frames"]]
