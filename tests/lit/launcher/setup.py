# After `pyunwind setup`, the debugger has the commands and still obeys the rest of its init file.
import subprocess
from pathlib import Path

from harness import matrix
from harness.launcher import ODD_NAME, Launcher
from harness.process import spawn

kind = matrix.this_debugger()
launcher = Launcher()
home = Path("home").absolute()
home.mkdir()
launcher.environment.update(HOME=str(home), XDG_CONFIG_HOME=str(home / "config"))
file = home / {"gdb": "config/gdb/gdbinit", "lldb": ".lldbinit"}[kind]
file.parent.mkdir(parents=True, exist_ok=True)
own = b"# caf\xe9\r\n" + {"gdb": b"alias mine = help", "lldb": b"command alias mine help"}[kind]
file.write_bytes(own)


def ask_for_help():
    words = [launcher.debugger, "--batch", "-ex" if kind == "gdb" else "-o", "mine py-stack"]
    pipe = subprocess.PIPE
    return launcher.finish(spawn(words, None, launcher.environment, stdout=pipe, stderr=pipe))


assert f"{file} now loads pyunwind." in launcher.run("setup")
moved = launcher.prefix.rename(Path(ODD_NAME.replace("\n", " ").replace("`", "")).absolute())
launcher.program = moved / "bin/pyunwind"
assert f"{file} now loads this copy of pyunwind." in launcher.run("setup")
ended = ask_for_help()
assert (ended.status, ended.errors) == (0, "") and "usage: py-stack" in ended.output

assert f"{file} no longer loads pyunwind." in launcher.run("setup", "--remove")
assert file.read_bytes() == own
assert not (home / {"gdb": ".lldbinit", "lldb": ".gdbinit"}[kind]).exists()
