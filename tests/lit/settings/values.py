# `py-set values on`, set before there is a process: objects show as values, the rest as addresses.
# PYTHONS: oldest newest
import re

from harness.extensions import build_extension
from harness.session import Session
from harness.target import Target

VALUE = repr([7, "\x1b[2J", {"key": None}])

with Session(dwarf=True) as session:
    assert re.findall(r"^(\w+) +off", session.run("py-set"), re.M) == ["backtrace", "values"]
    assert "invalid choice" in session.fail("py-set values maybe")
    session.run("py-set values on")
    session.run("py-set values on")
    assert session.run("py-set values").split()[:2] == ["values", "on"]
    session.launch(
        Target("holding.py", environment=build_extension("pointers.c", "-g")), "stop_here"
    )
    session.run("up")
    variables = "info locals" if session.kind == "gdb" else "frame variable"
    for command in ("bt 2", "print given", "print list", variables):
        assert VALUE in session.run(command), command
    for name in ("null", "wild", "misled", "freed", "&given"):
        shown = session.run(f"print {name}").strip()
        assert re.search(r"\) (0x[0-9a-f]+|NULL|nullptr)$", shown), shown
    session.run("py-set values off")
    assert VALUE not in session.run("print given")
