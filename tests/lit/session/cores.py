# What is read from a core is kept for that core alone, and answers as a first reading would.
# DEBUGGERS: gdb lldb gdb-10
import os
import shutil

from harness import matrix
from harness.kept import Openings
from harness.session import Session
from harness.target import Target

COMMANDS = [
    "py-stack all --locals --limit 1",
    "py-stack newcomer",
    "py-stack all --json",
    "py-stack all",
    "py-stack name --locals --json",
]
target = Target("changes.py", "unused", "unused")


def main_thread():
    threads = session.json("py-stack all --locals --json")["threads"]
    return next(thread for thread in threads if thread["tid"] == facts["pid"])


# Both cores are of one process, so they have the same id, files and addresses.
with Session() as session:
    session.launch(target, "getppid")
    facts = target.receive()
    session.write_core("first")
    session.resume()
    session.write_core("second")
    session.kill()

with Session() as session:
    openings = Openings(session)
    shutil.copy("first", "core")
    session.open_core("core", target.executable)
    first = main_thread()
    assert first["frames"][0]["function"] == "start"
    assert main_thread() == first and openings.since() == (1, 1)

    if session.kind == "gdb":
        session.add_target()
    session.open_core("second", target.executable)
    assert main_thread()["frames"][0]["function"] == "with_thread" and openings.since() == (1, 1)
    answers = [session.run(command) for command in COMMANDS]
    assert [session.run(command) for command in reversed(COMMANDS)] == answers[::-1]
    session.select_target(0)
    assert main_thread() == first and openings.since() == (0, 0)

    # Another core under the same name.
    if session.kind == "lldb":
        session.run("target delete --clean 0")
    os.replace(shutil.copy("second", "next"), "core")
    if session.kind == "gdb":
        session.run("core-file core")
    else:
        session.open_core("core", target.executable)
    assert [session.run(command) for command in reversed(COMMANDS)] == answers[::-1]
    assert openings.since() == (1, 1)

    # Ctrl-C fails the reads in progress, and those failures must not be remembered.
    session.open_core("second", target.executable)
    session.probe("press_ctrl_c_in('_read', 'read_stacks')")
    assert "Interrupted" in session.attempt(COMMANDS[0]).output
    session.probe("ctrl_c_handler()")
    assert [session.run(command) for command in COMMANDS] == answers

    if matrix.this_debugger() == "gdb":  # LLDB cannot write to a core, and GDB 10 loses the write
        session.run("set write on")
        session.open_core("first", None)
        assert main_thread()["name"] == "name"
        session.run("set write off")  # the core stays open for writing
        assert main_thread()["name"] == "name"
        session.run(f"set var *(char *){facts['name']} = {ord('g')}")
        assert main_thread()["name"] == "game"
