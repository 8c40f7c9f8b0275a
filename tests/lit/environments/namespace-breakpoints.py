# In another PID namespace, lldb-server's own stop signals neither end a step nor a `continue`.
# DEBUGGERS: lldb
# REQUIRES: namespaces
import runpy
from types import SimpleNamespace

from harness.breakpoints import hit_of
from harness.environments import UNSHARE, only_child
from harness.session import Session
from harness.target import TARGETS, Target

expected = runpy.run_path(str(TARGETS / "workers.py"))["expected"]

with Target("workers.py", wrapper=UNSHARE) as target, Session() as session:
    session.attach(SimpleNamespace(pid=only_child(target.pid)))
    for _ in range(3):
        session.run("py-break mix --once --if number % 8 == 7")
        output = session.attempt("continue").output  # LLDB gives no status to what stands in for it
        assert ", mix at " in output, output
        assert session.json("py-frame --json")["frame"]["line"] == hit_of(output)[1]
        assert session.run("py-show number % 8") == "7\n"
        for command in ("py-next", "py-next", "py-step", "py-finish", "py-next 3"):
            assert "SIGSTOP" not in session.run(command)
    session.detach()
    target.send("end")
    results = target.receive()["results"]
    assert [total for _, total in results] == [expected(rounds) for rounds, _ in results]
