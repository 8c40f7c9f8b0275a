# Breakpoints beside a write to memory, a step, the user's own watchpoints, and a detach.
# PYTHONS: oldest newest
import shutil

from harness.breakpoints import hit_of, prepare
from harness.session import Session
from harness.steps import stepping, take_registers, trace
from harness.target import TARGETS

PROGRAM = TARGETS / "control_flow.py"
LINES = [line.strip() for line in PROGRAM.read_text().splitlines()]
FIRST = LINES.index("a = 1") + 1

result, _ = trace(PROGRAM, 0)
with Session() as session:
    with stepping(session, PROGRAM) as target:
        take_registers(session, 1)
        session.run(f"py-break control_flow.py:{FIRST}")
        assert hit_of(session.resume())[1] == FIRST
        if session.kind == "gdb":
            session.run("set var *(char *) $sp = *(char *) $sp")
        assert session.json("py-frame --json")["frame"]["line"] == FIRST

        session.run(f"py-break control_flow.py:{FIRST + 1}")
        output = session.run("py-next")
        assert hit_of(output) or "breakpoint 2 is on this line" in output, output
        session.run("py-break control_flow.py:fail")
        assert "too few debug registers" in session.fail("py-break control_flow.py:coroutines")
        session.run("delete" if session.kind == "gdb" else "watchpoint delete 1")
        session.detach()
        assert target.receive()["result"] == result
    session.run("py-break --delete all")

    shutil.copy(TARGETS / "shop.py", ".")
    prepare(session, "-S", TARGETS / "run_module.py", "shop", 1)
    for name in ("Order.total", "inner", "numbers", "fetch"):
        assert "built from a code object" in session.run(f"py-break shop.py:{name}")
    output = session.run(session.dialect.start)
    assert hit_of(output)[0] == "total", output
    assert ("or reloaded" in output) == (session.kind == "gdb"), output
    session.kill()
