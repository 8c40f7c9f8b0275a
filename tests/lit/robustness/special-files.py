# A core can name any path as a source file. Only a regular file of bounded size is read.
# REQUIRES: kernel-cores
import os
import threading
from pathlib import Path

from harness.session import Session
from harness.target import Target

LINE = "def named(): pass"

os.mkfifo("fifo")
Path("link").symlink_to("fifo")
Path("small").write_text(f"{LINE}\n")
with open("huge", "w") as file:
    file.write(f"{LINE}\n")
    file.truncate(1 << 32)
names = [os.path.abspath(name) for name in ("fifo", "link", "small", "huge", ".")]
names += ["/dev/zero", "/dev/stdin", "/proc/self/status"]
# Its open returns once anyone opens the other end, even without blocking.
writer = threading.Thread(target=os.open, args=("fifo", os.O_WRONLY), daemon=True)
writer.start()

with Target("named_files.py", *names) as target, Session() as session:
    session.open_core(target.dump_core(), target.executable)
    lines = session.run("py-stack all").splitlines()
    for name in names:
        [after] = [b for a, b in zip(lines, lines[1:]) if a.endswith(f"at {name}:1")]
        assert after.strip() == LINE if name.endswith("small") else after.startswith("#")

    Path("p.folded").write_text("".join(f"t;named ({name}:1) 1\n" for name in names))
    for name in names:
        text = session.run(f"py-profile p.folded --lines {name}:named")
        assert (LINE in text) == name.endswith("small")
    for name in ("link", "/dev/zero"):
        assert "not a regular file" in session.fail(f"py-profile p.folded --diff {name}")
assert writer.is_alive(), "the FIFO was opened"
