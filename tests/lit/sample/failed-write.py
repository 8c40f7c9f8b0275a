# A profile that cannot be written costs neither the older file nor the table.
import resource
from pathlib import Path

from harness.session import Session
from harness.target import Target

file = Path("older.folded")
file.write_text("older")

with Target("busy.py") as target, Session() as session:
    session.attach(target)
    most = resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE)[1]
    resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE, (20, most))
    output, succeeded = session.attempt(f"py-sample 20 -o {file}")
    assert not succeeded
    assert "Cannot write" in output and "from 20 ticks" in output
    assert file.read_text() == "older"
