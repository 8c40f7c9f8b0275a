# With no debugger, each command and its options work on a live process, and give what GDB gives.
# DEBUGGERS: gdb
import os
import signal
from pathlib import Path

from harness.launcher import Launcher, assert_runs_free, status_of, tracer_of
from harness.process import wait_until
from harness.profiles import assert_busy_profile, read_folded
from harness.session import Session
from harness.target import Target

launcher = Launcher()
launcher.debugger = None


def turns():
    folder = f"/proc/{target.pid}/task"
    return [status_of(tid, "voluntary_ctxt_switches") for tid in os.listdir(folder)]


with Target("named.py") as target:
    target.wait_until_paused()
    process = ("-p", target.pid)
    before = turns()
    alone = launcher.json("stack", *process, "--locals")
    variables = launcher.json("show", *process, "--thread", "holder", "--frame", "run")
    assert launcher.run("show", *process, "sys.maxsize + 1") == f"{2**63}\n"
    assert "Reads:    direct" in launcher.run("info", *process)
    assert turns() == before, "a thread was woken"
    assert "Quote" in launcher.fail("show", *process, "1", "2", status=2)
    assert "The numbers are 1, 2" in launcher.fail("stack", *process, "99")

    with Session() as session:
        session.attach(target)
        assert session.json("py-stack all --locals --json")["threads"] == alone["threads"]
        assert session.json("py-show --thread holder --frame run --json") == variables
        # A process that the debugger holds needs no other stop.
        assert launcher.json("stack", *process, "--locals") == alone
        assert "already traced" in launcher.fail("stack", *process, "--native")
        assert "stopped by its tracer" in launcher.fail("sample", *process)
        session.detach()

    text = launcher.run("stack", *process, "holder", "--native")
    assert text.index("pause") < text.index("_hold at") < text.index("run at") and "#?" not in text

    target.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: status_of(target.pid, "State") == "T")
    assert "kill -CONT" in launcher.fail("sample", *process)
    for words in ((), ("--native",)):
        launcher.run("stack", *process, *words)
        wait_until(lambda: status_of(target.pid, "State") == "T")

with Target("tasks.py", "2") as target:
    target.wait_until_paused()
    alone = launcher.json("stack", "-p", target.pid, "--tasks")["tasks"]
    assert alone == launcher.json("stack", "-p", target.pid, "--tasks", "--debugger=gdb")["tasks"]

with Target("busy.py") as target:
    sample = ("sample", "-p", target.pid, "50", "-o", "busy.folded")
    for words in ((), ("--blocking",), ("--nonblocking",)):
        assert_busy_profile(launcher.json(*sample, *words), "busy.folded")
    for words in (("--mode", "cpu"), ("--mode", "cpu", "--blocking"), ("--thread", "1")):
        assert launcher.json(*sample, *words)["samples"] >= 40
        assert {thread for thread, _, _ in read_folded("busy.folded")} == {"MainThread"}
    assert launcher.json(*sample, "--native")["stops"] == 50
    assert "__libc_start_main" in str(read_folded("busy.folded"))
    assert not tracer_of(target.pid)
    assert_runs_free(target)

with Target("busy_tasks.py") as target:
    for words in (("--tasks",), ("--waiting-tasks", "--blocking")):
        assert launcher.json("sample", "-p", target.pid, "50", "-o", "t.folded", *words)["samples"]
        assert "<task" in Path("t.folded").read_text()
