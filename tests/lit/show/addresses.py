# at() and --c show the object at an address, and Tab completes variables and attributes.
# DEBUGGERS: gdb lldb lldb-21
import sys

from harness import matrix
from harness.expressions import PLACE
from harness.session import Session
from harness.target import Target


def completions(session, line):
    if session.kind == "gdb":
        return [each.split()[-1] for each in session.run(f"complete {line}").splitlines()]
    return session.probe(
        "import lldb; found = lldb.SBStringList(); "
        "interpreter = lldb.debugger.GetCommandInterpreter(); "
        f"interpreter.HandleCompletion({line!r}, {len(line)}, 0, -1, found); "
        "_answer(list(found)[1:])"
    )


with Target("expressions.py", "0") as target, Session() as session:
    session.attach(target)
    shown = session.json(f"py-show --json {PLACE} order")
    address = shown["address"]
    for words in (f"at({address})", f"--c {address}", f"--c (char *){address} + 0"):
        assert {**session.json(f"py-show --json {words}"), "expression": "order"} == shown
    assert session.run(f"py-show at({address}).lines[1]") == "[2, 3]\n"
    assert "No object is at" in session.fail(f"py-show at({address} - 8)")
    assert session.run("py-show --c &_Py_NoneStruct") == "None\n"

    if matrix.this_debugger() == "lldb":  # which cannot ask a plugin for a word
        sys.exit()
    assert completions(session, "py-show --thread values --frame inner encl") == ["enclosed"]
    session.select_thread(2)
    session.run("py-frame inner")
    assert completions(session, "py-show argu") == ["argument"]
    assert completions(session, "py-show 1 + len(order.lin") == ["len(order.lines"]
    assert completions(session, "py-show own_a") == ["own_add", "own_all", "own_attr"]
    assert completions(session, "py-show order.total.") == []
