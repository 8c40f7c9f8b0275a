# py-info names the runtime, the source of its layout, its checks and the read path.
# PYTHONS: 3.11 3.14t newest
import json

from harness.session import Session
from harness.target import Target


def info(session):
    rows = (line.split(":", 1) for line in session.run("py-info").splitlines())
    return {label: value.strip() for label, value in rows}


with Target("service.py") as target, Session() as session:
    python = json.loads((target.folder / "oracle.json").read_text())["python"]
    minor = int(python["version"].split(".")[1])
    session.attach(target)
    rows = info(session)
    assert rows["Runtime"].startswith(f"CPython {python['version']}")
    assert ("free-threaded" in rows["Runtime"]) == python["free_threaded"]
    assert rows["State"] == "running"
    assert "_PyRuntime" in rows["Found by"]
    assert ("_Py_DebugOffsets" in rows["Layout"]) == (minor >= 13)
    assert ("base frame" in rows["Checks"].replace("-", " ")) == (minor >= 15)
    assert "process_vm_readv" in rows["Reads"]
    assert rows["Sampling"].startswith("running reads, preemption (")
    assert "Warning" not in rows
