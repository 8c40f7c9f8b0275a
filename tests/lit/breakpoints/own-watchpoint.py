# A watchpoint that the user sets after Python breakpoints works, or what it costs is said at once.
from harness.breakpoints import hit_of
from harness.session import Session
from harness.target import Target


def watch(symbol):
    command = "watch *(char *) &" if is_gdb else "watchpoint set expression -s 1 -- (char *) &"
    return session.attempt(command + symbol)


with Target("workers.py") as target, Session() as session:
    is_gdb = session.kind == "gdb"
    session.attach(target)
    for function in ("mix", "checked", "parts"):
        session.run(f"py-break workers.py:{function}")
    output, succeeded = watch("Py_VerboseFlag")
    assert succeeded and "may miss" not in output, output
    assert hit_of(session.resume())

    output, succeeded = watch("Py_DebugFlag")
    if is_gdb:
        assert "may miss hits: the processor has too few debug registers" in output, output
        assert hit_of(session.resume())
        session.run("delete")
    else:
        assert not succeeded, output
    seen = set()
    while len(seen) < 3:
        seen.add(hit_of(session.resume())[0])
    if is_gdb:
        session.run("py-break --delete all")
        session.run("py-break --raise")
        outputs = [watch(f"Py_{name}Flag").output for name in ("Debug", "Verbose", "Quiet")]
        assert ["cannot resume" in output for output in outputs] == [False, False, True], outputs
    session.detach()
