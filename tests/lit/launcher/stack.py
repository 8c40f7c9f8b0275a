# `pyunwind stack -p` prints the stacks and nothing else, whatever the names of the tree, the thread
# and the file. It leaves the process as it found it.
import json
import re
import signal
from pathlib import Path

from harness.launcher import ODD_NAME, Launcher, closed_pipe, status_of, tracer_of
from harness.process import wait_until
from harness.target import Target

launcher = Launcher(folder=ODD_NAME)
Path("link").symlink_to(launcher.program)
launcher.program = Path("link").absolute()
# Neither the current folder nor the user's init files may run code.
for name in ("json.py", "argparse.py", "pyunwind_gdb_plugin.py", "pyunwind_lldb_plugin.py"):
    Path(name).write_text("open('ran', 'w')")
Path(".gdbinit").write_text(f"shell touch {Path('ran').absolute()}\n")
Path(".lldbinit").write_text(f"platform shell touch {Path('ran').absolute()}\n")
launcher.environment.update(HOME=str(Path.cwd()), PYTHONPATH=str(Path.cwd()))

with Target("named.py", ODD_NAME) as target:
    target.wait_until_paused()
    launcher.assert_stacks_match(target, "-p", target.pid)

    file = f"./{ODD_NAME}.json"
    assert not launcher.run("stack", "-p", target.pid, f"--thread={ODD_NAME}", "--json", "-o", file)
    assert [each["name"] for each in json.loads(Path(file).read_text())["threads"]] == [ODD_NAME]

    text = launcher.run("stack", "-p", target.pid, "holder", "--native")
    assert text.startswith('Thread 3 "holder"') and "MainThread" not in text and "#?" not in text
    assert (
        re.search(r"pause .*in libc", text).start()
        < text.index("_hold at")
        < text.index("Thread.run at")
    )

    assert "The numbers are 1, 2" in launcher.fail("stack", "-p", target.pid, "99")
    with closed_pipe() as pipe:
        launcher.run("stack", "-p", target.pid, stdout=pipe, status=128 + signal.SIGPIPE)
    assert not tracer_of(target.pid)
    wait_until(lambda: status_of(target.pid, "State") == "S")

    target.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: status_of(target.pid, "State") == "T")
    assert "kill -CONT" in launcher.fail("sample", "-p", target.pid)
    launcher.assert_stacks_match(target, "-p", target.pid)
    wait_until(lambda: status_of(target.pid, "State") == "T")
    target.process.send_signal(signal.SIGCONT)
    wait_until(lambda: status_of(target.pid, "State") == "S")
