# A breakpoint or a signal that beats a stop request leaves no SIGSTOP behind, and is not lost.
# At this rate most runs end with a request on its way.
import json
import re
import signal
from pathlib import Path

from harness.session import Session
from harness.target import Target


def stop_is_pending(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    masks = re.findall(r"(?:Sig|Shd)Pnd:\s*(\w+)", status)
    return any(int(mask, 16) >> (signal.SIGSTOP - 1) & 1 for mask in masks)


with Session() as session:
    for cause in ("breakpoint", "signal"):
        with Target("restless.py", cause) as target:
            session.attach(target)
            session.break_at("getppid")
            target.send("start")
            for _ in range(60):
                output = session.run("py-sample 100000 --blocking --rate 20000 --json")
                assert json.loads(output.splitlines()[-1])["ended_by"] == cause
                assert not stop_is_pending(target.pid)
            session.delete_breakpoints()
            session.kill()
