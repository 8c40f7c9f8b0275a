# -o writes what would have been printed, and a failed write leaves the older file whole.
import os
import resource
from pathlib import Path

from harness.session import Session
from harness.target import Target

Path("out").mkdir()
file = Path("out/my stack")

with Target("service.py") as target, Session() as session:
    session.attach(target)
    for command in ("py-stack all", "py-stack all --json"):
        printed = session.run(command)
        assert session.run(f"{command} -o '{file}'") == ""
        assert file.read_text() == printed

    # This limit fails a write half way, as a full disk does, and binds root too.
    file.write_text("older")
    limits = resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE, (20, limits[1]))
    assert "Cannot write" in session.fail(f"py-stack all -o '{file}'")
    resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE, limits)
    assert file.read_text() == "older"
    assert os.listdir("out") == [file.name]
    assert "MainThread" in session.run("py-stack all")
