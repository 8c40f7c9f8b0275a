# Debian's arm64 Python, through the GDB stub of qemu-user.
# PYTHONS: arm64
# DEBUGGERS: gdb-multiarch lldb
import time
from pathlib import Path

from harness.builds import assert_stacks, installed
from harness.matrix import ARM64_ROOT
from harness.process import WAIT_SECONDS, spawn
from harness.session import Session
from harness.target import Target

CONNECT = {
    "gdb": [f"set sysroot {ARM64_ROOT}", f"file {installed()}", "target remote stub"],
    "lldb": [
        f"platform select remote-linux --sysroot {ARM64_ROOT}",
        f"target create {installed()}",
        "process connect --plugin gdb-remote unix-connect://stub",
    ],
}

target = Target("plain.py", wrapper=["qemu-aarch64", "-L", ARM64_ROOT, "-g", "stub"])
target.process = spawn(target.argv, environment={"PYTHONHOME": str(ARM64_ROOT / "usr")})
with Session() as session:
    deadline = time.monotonic() + WAIT_SECONDS
    while not Path("stub").exists():  # qemu has no other way to say that it listens
        assert target.process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    for command in CONNECT[session.kind]:
        session.run(command)
    session.break_at("getppid")
    session.resume()
    assert_stacks(session, target.receive())
    assert "QEMU cannot stop" in session.fail("py-sample 10")
    session.kill()
