# DEBUGGERS: gdb lldb gdb-10 gdb-18 lldb-22
"""The interface on which Python breakpoints and steps are built, on a C program."""

import json
import re
from pathlib import Path

from harness.session import Session
from harness.target import Target, compile_c

PROGRAM = compile_c("trapped.c", "-pthread", "-ldl")
PROBE = Path(__file__).parents[1] / "harness/trap_probe.py"


class Probed(Session):
    def __init__(self):
        super().__init__()
        if self.kind == "gdb":
            self.run(f"source {PROBE}")
        else:
            self.run(f'command script import "{PROBE}"')
            self.run("command script add -f trap_probe.in_lldb ask")

    def ask(self, call):
        self.said = self.run(f"python in_gdb({call!r})" if self.kind == "gdb" else f"ask {call}")
        return json.loads(re.search(r"^= (.*)", self.said, re.MULTILINE)[1])


def hits_and_stops(session, target):
    assert session.ask("add(WRITE, 'counter', stop_at(40), size=8)") is None
    target.send("c")
    assert session.ask("run()") == [1, None]
    assert session.said.startswith("reached 40\n="), session.said
    assert session.ask("seen") == list(range(1, 41))
    session.ask("clear()")

    session.ask("add(EXECUTE, 'tick', stop_at(50))")
    assert "reached 50\n" in session.resume()
    assert session.ask("seen") == list(range(40, 51))
    assert "0x" not in session.attempt("info break" if session.kind == "gdb" else "br list").output
    session.ask("clear()")

    session.ask("relay(50)")
    said = session.resume()
    assert "relayed\n" in said and "alue" not in said, said
    assert session.ask("seen") == [hit % 8 for hit in range(50)]
    session.ask("clear()")

    session.ask("add(ACCESS, 'cells', lambda hit: 1 / 0)")
    assert "failed with ZeroDivisionError" in session.resume()
    session.ask("clear()")


def threads_and_other_stops(session, target):
    session.break_at("finished")
    assert session.ask("run()") == [0, "breakpoint"]
    assert "finished" in session.said
    target.send("t")
    session.ask(f"add(ACCESS, 'cells', lambda hit: 'wrong thread', tid={target.pid})")
    session.ask("add(ACCESS, 'cells', lambda hit: seen.append(hit.thread.tid))")
    assert session.ask("debugger().traps().free_registers()") == 3
    assert session.ask("run()") == [0, "breakpoint"]
    seen = session.ask("seen")
    assert len(seen) == 100 and target.pid not in seen
    session.ask("clear()")
    session.delete_breakpoints()


def registers(session):
    gdb = session.kind == "gdb"
    made = session.run("watch *(long *) &counter" if gdb else "watch set expression -- &counter")
    errors = session.ask("[add(ACCESS, 'cells', print, 8 * cell) for cell in range(4)]")
    assert errors[:3] == [None] * 3 and "your own watchpoints" in errors[3]
    session.run("delete" if gdb else "watchpoint delete " + re.search(r"\d+", made)[0])
    errors = session.ask("[add(ACCESS, 'cells', print, 8 * cell) for cell in (3, 4)]")
    assert errors[0] is None and "py-break --delete" in errors[1]
    session.ask("clear()")


def survives(target, counter):
    target.send("c")
    while (reached := target.receive()["counter"]) < counter:
        pass
    assert reached == counter


with Target(PROGRAM) as target:
    with Probed() as session:
        session.attach(target)
        hits_and_stops(session, target)
        threads_and_other_stops(session, target)
        registers(session)
        session.ask("add(ACCESS, 'cells', print), add(EXECUTE, 'tick', print)")
        session.detach()
        survives(target, 300)
        session.attach(target)
        assert session.ask("debugger().traps().free_registers()") == 4
        session.ask("add(ACCESS, 'cells', print), add(EXECUTE, 'tick', print)")
    survives(target, 400)

    with Probed() as session:
        session.ask("listen()")
        session.attach(target)
        target.send("c")
        assert "done\n" in session.resume()
        assert session.ask("seen") == ["START", "LOAD"]
        core = session.write_core("core")
        session.kill()
        session.open_core(core, PROGRAM)
        assert "A core cannot run" in session.ask("add(ACCESS, 'cells', print)")

target = Target(PROGRAM)
with Probed() as session:
    session._run_all(
        session.dialect.prepare(target.argv, target.environment, target.folder / "log")
    )
    session.ask("listen()")
    for _ in range(2):
        for order in "clecq":
            target.send(order)
        assert "done\n" in session.run(session.dialect.start)
        assert session.ask("seen") == ["START", "LOAD"]
        session.ask("seen.clear()")
        assert "done\n" in session.resume()
        assert session.ask("seen") == ["LOAD"]
        if session.kind == "lldb":
            assert "exec" in session.resume()
        assert "done\n" in session.resume()
        assert session.ask("run()") == [0, "exit"]
        assert session.ask("seen") == ["LOAD", "EXEC", "LOAD", "END"]
        session.ask("seen.clear()")
