# A profile that cannot be written costs neither the older file nor the table, and is kept.
import resource
from pathlib import Path

from harness.profiles import read_folded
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
    assert "py-profile -o" in output and list(Path().glob(".pyunwind*")) == []

    resource.prlimit(session.process.pid, resource.RLIMIT_FSIZE, (most, most))
    session.run(f"py-profile -o {file}")
    assert f"{sum(samples for _, _, samples in read_folded(file))} samples from 20 ticks" in output
