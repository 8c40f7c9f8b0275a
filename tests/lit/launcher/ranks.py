# REQUIRES: kernel-cores
"""A process has the same rank in every front end, live and in its core."""

import os

from harness.launcher import Launcher
from harness.session import Session
from harness.target import Target


def identity(shown):
    return shown["pid"], shown["host"], shown["rank"]


launcher = Launcher()
with Target("named.py", environment={"SLURM_PROCID": "1", "RANK": "9", "WORLD_SIZE": "16"}) as job:
    live = job.pid, os.uname().nodename, 9
    assert identity(launcher.json("stack", "-p", job.pid)) == live
    with Session() as session:
        session.attach(job)
        assert identity(session.json("py-stack --json")) == live
        session.detach()
        core = job.dump_core()
        session.open_core(core, job.executable)
        assert identity(session.json("py-stack --json")) == (job.pid, None, 9)
    launcher.run("stack", core, "--json", "-o", "dump")
    assert f"rank 9, process {job.pid} of dump:1" in launcher.run("merge", "dump")
