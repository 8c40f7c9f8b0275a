# CPython's own GDB script and ours both work, whichever is loaded first.
# DEBUGGERS: gdb
# PYTHONS: debug
import os
import re

from harness.oracle import assert_stacks_match
from harness.session import Session
from harness.target import Target

with Target("service.py") as target:
    theirs = f"source /usr/share/gdb/auto-load{os.path.realpath(target.executable)}-gdb.py"
    for is_ours_first in (True, False):
        with Session(load=is_ours_first, dwarf=True) as session:
            session.run("set auto-solib-add off")  # libc's DWARF would only cost time
            session.attach(target)
            session.run(theirs)
            if not is_ours_first:
                session.load()
            assert_stacks_match(session, target)
            session.select_thread(2)
            [thread] = session.json("py-stack --json")["threads"]
            ours = [(frame["file"], str(frame["line"])) for frame in thread["frames"]]
            assert session.json("py-sample 3 --blocking --json")["ticks"] == 3
            # py-bt's first line would look like a failure to the harness.
            session.run('python open("bt", "w").write(gdb.execute("py-bt", to_string=True))')
            with open("bt") as backtrace:
                assert re.findall(r'File "(.*)", line (\d+)', backtrace.read()) == ours
            for name in ("py-up", "py-down", "py-list", "py-print", "py-locals"):
                assert "Another name" not in session.run(f"help {name}")
            assert session.json("py-frame up --json")["index"] == 1
            session.detach()
