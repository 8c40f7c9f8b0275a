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

    for reserved in ("py-bt", "py-list", "py-locals", "py-print", "py-up", "py-down"):
        assert not session.attempt(f"{reserved} --help").succeeded

os.rename("moved here/share/pyunwind/pyunwind", "elsewhere")  # as in the sources
with Session(load=False) as session:
    assert "The rest of pyunwind is not beside this file" in session.load()
