# Loading is silent, needs no target and can be repeated, also from a tree that has been moved.
import os
import shutil

from harness import matrix
from harness.session import Session
from harness.target import Target

for part in ("lib", "share"):
    shutil.copytree(matrix.prefix() / part, f"moved here/{part}", symlinks=True)
os.environ["PYUNWIND_TEST_PREFIX"] = os.path.abspath("moved here")

with Target("service.py") as target, Session(load=False) as session:
    assert session.load() == ""
    assert session.load() == ""
    session.attach(target)
    before = session.run("py-stack all")
    assert "Pool.take" in before
    assert session.load() == ""
    assert session.run("py-stack all") == before

    assert session.run("py-bt all") == before

with Session(load=False) as session:  # a familiar name that is taken is left alone
    if session.kind == "gdb":
        session.run("alias py-up = help quit")
        session.run("alias py-bt-full = help quit")
    else:
        session.run("command alias py-up help quit")
        session.run("command alias py-bt-full help quit")
        session.run("script theirs = lambda debugger, line, result, _: result.Print('theirs')")
        session.run("command script add -f theirs py-down")
    assert session.load() == ""
    assert session.run("py-up") == session.run("help quit")
    assert session.kind == "gdb" or session.run("py-down").strip() == "theirs"
    assert "Another name for `py-stack`" in session.run("py-bt --help")

os.rename("moved here/share/pyunwind/pyunwind", "elsewhere")  # as in the sources
with Session(load=False) as session:
    assert "The rest of pyunwind is not beside this file" in session.load()
