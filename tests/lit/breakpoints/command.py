# Conditions, the list, a re-run, sampling between two breakpoints, and what is refused.
import shutil
from pathlib import Path

from harness.breakpoints import hit_of, hits_until_exit, prepare
from harness.session import Session
from harness.target import TARGETS, Target

SOURCE = (TARGETS / "shop.py").read_text().splitlines()


def place(mark):
    return "shop.py:" + next(str(n) for n, t in enumerate(SOURCE, 1) if t.endswith(f"# {mark}"))


def listed():
    return session.json("py-break --json")["breakpoints"]


shutil.copy(TARGETS / "shop.py", ".")
with Session() as session:
    start = session.dialect.start
    prepare(session, "-S", TARGETS / "run_module.py", "shop", 1)
    for words in ("shop.py", "12", "shop.py:0", "--once", "f --if", "f --if a +", "--delete 1"):
        session.fail(f"py-break {words}")
    assert session.run("py-break") == "There are no Python breakpoints.\n"

    session.run("py-break Order.total --if count == 2 and 'a b' != \"--if\"")
    for hits in (1, 2):
        assert hit_of(session.run(start))[0] == "total"
        assert session.run("py-show count") == "2\n"
        [point] = listed()
        assert (point["number"], point["state"], point["hits"]) == (1, "set", hits), point
        assert point["locations"][0]["function"] == "Order.total"
        assert "no code that can run" in session.fail("py-break shop.py:9999")
        assert hits_until_exit(session, "continue") == []
        assert listed()[0]["state"] == "waiting"
    assert "It stops if count == 2" in session.run("py-break")
    session.run("py-break --delete 1")

    Path("other").mkdir()
    shutil.copy("shop.py", "other")
    prepare(session, "-S", "-c", "import other.shop, shop")
    session.run(f"py-break ./{place('module')}")
    assert f" at {Path.cwd()}/shop.py:" in session.run(start)
    session.run("py-break --delete all")
    session.kill()

    prepare(session, "-S", TARGETS / "run_module.py", "shop", 1)
    session.run("py-break Order.total --once --if missing")
    assert "failed: The name `missing` is not defined" in session.run(start)
    assert listed() == []
    # Each loop takes two registers while it runs.
    for mark in ("outer loop", "middle loop", "last loop"):
        session.run(f"py-break {place(mark)}")
    session.run("py-break numbers")
    assert "too few debug registers" in session.fail("py-break fetch")
    session.run(f"py-break --delete {listed()[-1]['number']}")
    assert any("may miss hits" in session.resume() for _ in range(4))
    assert any(point["problem"] for point in listed())
    session.run("py-break --delete all")
    assert hits_until_exit(session, "continue") == []

    prepare(session, "-S", "-c", "import shop; shop.fetch; shop.last(); shop.spin(); shop.apart()")
    session.run("py-break shop.py:last")
    session.run("py-break apart")
    assert hit_of(session.run(start))[0] == "last"
    output = session.run("py-sample --until-stop")
    assert "spin.<locals>.<genexpr>" in output, output
    assert hit_of(output)[0] == "apart", output
    assert session.json("py-frame --json")["frame"]["line"] == hit_of(output)[1]
    session.run("py-break --delete all")
    session.kill()

    prepare(session, "-S", "-c", "import shop; shop.last()", environment={"PYTHON_JIT": "1"})
    session.run("py-break shop.py:last")
    assert "may miss hits: the JIT is on" in session.run(start)
    assert "the JIT is on" in session.fail("py-break apart")
    session.run("py-break --delete all")
    session.kill()

with Target("service.py") as target, Session() as session:
    session.run("py-break Pool.take")
    session.attach(target)
    assert listed()[0]["state"] == "set"
    if session.kind == "gdb":
        for start, whole in (
            ("Pool.ta", "Pool.take"),
            ("service.py:Pool.ta", "service.py:Pool.take"),
        ):
            assert session.run(f"complete py-break {start}") == f"py-break {whole}\n"
        assert "--delete=1\n" in session.run("complete py-break --delete=")
    session.run("py-break --delete all")
    core = session.write_core("core")
    session.kill()
    session.open_core(core, target.executable)
    assert "A core cannot run" in session.fail("py-break Pool.take")
