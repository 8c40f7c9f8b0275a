# The commands through GDB/MI, in both of the ways that IDE consoles send them.
# DEBUGGERS: gdb gdb-18
import json
import signal

from harness import matrix
from harness.machine_interface import MachineInterface, console_text
from harness.profiles import assert_runs_on, find_summary
from harness.target import Target


def results(records):
    return [record for record in records if record.startswith("^")]


def assert_ends_stopped(records, ended_by, reason, thread):
    assert find_summary(console_text(records))["ended_by"] == ended_by
    assert results(records) == ["^running"], results(records)
    last = [record for record in records if record.startswith("*")][-1]
    assert last.startswith(f'*stopped,reason="{reason}"'), last
    assert f'thread-id="{thread}",stopped-threads="all"' in last, last
    assert 'state="running"' not in "".join(gdb.run("-thread-info"))


for is_async, beside_console in ((False, False), (True, False), (True, True)):
    with Target("busy.py") as target, MachineInterface(is_async, beside_console) as gdb:
        gdb.attach(target)
        for spell in (str, lambda line: f"-interpreter-exec console {json.dumps(line)}"):
            gdb.select_thread(2)
            records = gdb.run(spell("py-stack idler"))
            assert results(records) == ["^done"] and "#0  park at" in console_text(records)
            [error] = results(gdb.run(spell("py-stack 99")))
            assert error.startswith('^error,msg="The debugger has no thread 99.'), error
            for options in ("20 --nonblocking", "3 --blocking"):
                records = gdb.run(spell(f"py-sample {options} --json"))
                assert_ends_stopped(records, "count", "signal-received", thread=2)
        assert '"py-stack idler"' in "".join(gdb.run('-complete "py-stack id"'))

        # GDB reads -exec-interrupt only once the command is over, but it hears SIGINT.
        gdb.send("py-sample --until-stop --nonblocking --json")
        records = gdb.until(r"\*running")
        gdb.process.send_signal(signal.SIGINT)
        assert_ends_stopped(records + gdb.settle(), "interrupt", "signal-received", thread=2)

        # Long enough for a progress line.
        if is_async and not beside_console and matrix.this_debugger() == "gdb":
            records = gdb.run("py-sample --duration 1.8 --rate 20 --json")
            assert_ends_stopped(records, "duration", "signal-received", thread=2)

        gdb.break_at("getppid")
        target.send("getppid")
        records = gdb.run("py-sample --until-stop --nonblocking --json")
        assert_ends_stopped(records, "breakpoint", "breakpoint-hit", thread=1)
        gdb.delete_breakpoints()
        gdb.run("py-sample 2")
        assert_runs_on(gdb, target)
