# PYTHONS: 3.8 3.14t 3.15 system
"""py-break --raise stops once for each exception, on the line where its traceback begins."""

import re

from harness import matrix
from harness.extensions import build_extension, unwinding_session
from harness.target import Target

ENVIRONMENT = build_extension("refuser.c")
HIT = re.compile(
    r"^Python breakpoint \d.*raiser\.py:(\d+)\n.*\nRaised (?:struct\.)?(\w+): (.*)", re.M
)
is_free_threaded = matrix.this_python().endswith("t")

with Target("raiser.py", environment=ENVIRONMENT) as target, unwinding_session() as session:
    session.attach(target)
    assert "not the name of a class" in session.fail("py-break --raise 3")
    assert ("only in thread 1" in session.run("py-break --raise ValueError")) == is_free_threaded
    session.run("py-break --raise struct.error --once")
    session.run("py-break --raise csv.error")
    session.run("py-break --raise KeyError --if False")
    assert len(session.json("py-break --json")["breakpoints"]) == 4
    target.send("go")
    stops = []
    while "exited" not in (output := re.sub(r"\[Thread.*", "", session.resume())):
        line, name, message = HIT.search(output).groups()
        stops.append((name.rpartition(".")[2], message, int(line)))
        assert ("set by refuser_refuse in refuser.so" in output) == (message == "refused"), output
        if message == "refused":
            assert "refuser_refuse" in session.run("bt")
    expected = [
        (name, message, line)
        for name, message, line, is_main in target.receive()["raised"]
        if name != "KeyError" and (is_main or not is_free_threaded)
    ]
    assert stops == expected, (stops, expected)

with unwinding_session() as session:
    session.run("py-break --raise ZeroDivisionError")
    argv = [target.executable, "-S", "-c", "1 / 0"]
    for command in session.dialect.prepare(argv, ENVIRONMENT, "output"):
        session.run(command)
    for _ in range(2 if session.kind == "gdb" else 1):  # LLDB is slow to pass Python's start
        assert "Raised ZeroDivisionError" in session.run(session.dialect.start)
    session.run("py-break --delete all")
    assert "exited" in session.resume()
