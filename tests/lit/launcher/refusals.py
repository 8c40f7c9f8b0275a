# A refused attach names its cause. A debugger without Python gives way to the next one.
import ctypes
import os
import shutil
import sys
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher
from harness.session import Session
from harness.target import Target

PR_CAPBSET_DROP, CAP_SYS_PTRACE = 24, 19

launcher = Launcher()
with Target("service.py") as target:
    with Session() as session:
        session.attach(target)
        assert "is already traced by process" in launcher.fail("stack", "-p", target.pid)
        session.detach()
    thread = max(set(map(int, os.listdir(f"/proc/{target.pid}/task"))) - {target.pid})
    assert f"Use -p {target.pid}." in launcher.fail("stack", "-p", thread)

    folder = Path("programs").absolute()
    folder.mkdir()
    (folder / "python3").symlink_to(sys.executable)
    (folder / f"{matrix.this_debugger()}-99").symlink_to(launcher.debugger)
    (folder / "gdb").write_text("#!/bin/sh\necho 'Python scripting is not supported.'; exit 1\n")
    (folder / "gdb").chmod(0o755)
    launcher.debugger, launcher.environment["PATH"] = None, str(folder)
    shutil.rmtree(launcher.prefix / "lib/pyunwind")  # as in a build without libdw
    assert "Runtime:  CPython 3." in launcher.run("info", "-p", target.pid)
    error = launcher.fail("info", "-p", target.pid, "--debugger", folder / "gdb")
    assert "cannot run pyunwind's Python (Python scripting is not supported)" in error

    target.process.kill()
    os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
    assert "is a zombie" in launcher.fail("stack", "-p", target.pid)

# Root's children lose the capability. Other users have none, and the call fails.
ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, ctypes.c_ulong(CAP_SYS_PTRACE))
with Target("undumpable.py") as target:
    error = launcher.fail("stack", "-p", target.pid, "--debugger", matrix.this_debugger())
    assert "it is not dumpable" in error
    assert os.geteuid() or ("CAP_SYS_PTRACE" in error and "sudo" not in error)
