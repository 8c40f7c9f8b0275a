#!/usr/bin/env python3
"""The processor time of `py-stack all` on 100 blocked threads, without and with their waits."""

import contextlib
import os
import resource
import shutil
import sys
import time
from pathlib import Path

from common import SHELL, ShellSession, debugging, parse_options, started

from harness.process import wait_until_still
from harness.session import Session

THREADS, GOAL = 100, 0.20
FIND = "        return finder.find("


def copy_tree(prefix, folder):
    for part in ("bin", "lib", "share/pyunwind"):
        shutil.copytree(prefix / part, folder / part, symlinks=True)
    return folder


def cut_waits(folder):
    """No option turns them off."""
    for file, old, new in (
        ("pyunwind/session/inferior.py", FIND, f"        return Waits()\n{FIND}"),
        ("pyunwind_launcher/system_calls.py", "procfs.thread_ids(self._pid)", "[]"),
    ):
        path = folder / "share/pyunwind" / file
        text = path.read_text()
        assert text.count(old) == 1, f"{file} has changed"
        path.unlink()
        path.write_text(text.replace(old, new))


def processor_time(session):
    """Of the debugger's threads, or of the launchers that have ended. Other work adds little."""
    if isinstance(session, ShellSession):
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    files = Path(f"/proc/{session.process.pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def timed(session):
    start = processor_time(session)
    output = session.run("py-stack" if isinstance(session, ShellSession) else "py-stack all")
    time.sleep(0.01)  # a thread's time is counted when it leaves the processor
    return processor_time(session) - start, output


@contextlib.contextmanager
def opened(debugger, target, core):
    if core:
        os.environ["PYUNWIND_TEST_DEBUGGER"] = debugger
        with Session() as session:
            session.open_core(core, target.executable)
            yield session
    else:
        wait_until_still(target.pid)
        with debugging(debugger, target) as session:
            yield session
            session.detach()


def time_commands(prefix, *source):
    """The first command of a stop, the fastest of some later ones, and the output."""
    os.environ["PYUNWIND_TEST_PREFIX"] = str(prefix)
    with opened(*source) as session:
        first, output = timed(session)
        return first, min(timed(session)[0] for _ in range(4)), output


def compare(name, prefixes, runs, *source):
    """Returns the row, and the share that the waits add to the first command."""
    rounds = [[time_commands(prefix, *source) for prefix in prefixes] for _ in range(runs)]
    assert all("held by" in whole[2] and "held by" not in bare[2] for bare, whole in rounds)
    pairs = [[min(run[i] for run in each) for each in zip(*rounds)] for i in (0, 1)]
    cells = [f"{1e3 * a:6.1f} ms, with waits {1e3 * b:6.1f} ms {b / a - 1:+5.0%}" for a, b in pairs]
    return f"{name:13} first {cells[0]}   later {cells[1]}", pairs[0][1] / pairs[0][0] - 1


def main():
    options = parse_options(__doc__)
    prefix, rows = options.prefix.resolve(), {}
    with started("blocked_threads.py", THREADS) as target:
        prefixes = [copy_tree(prefix, Path(name).resolve()) for name in ("bare", "whole")]
        cut_waits(prefixes[0])
        for name in [SHELL, *options.debuggers]:
            rows[name] = compare(name, prefixes, options.runs, name, target, None)
        wait_until_still(target.pid)
        core = target.dump_core()
        for name in options.debuggers:
            rows[f"{name} core"] = compare(
                f"{name} core", prefixes, options.runs, name, target, core
            )
    print(*(row for row, _ in rows.values()), sep="\n")
    missed = [name for name, (_, added) in rows.items() if added > GOAL]
    return f"More than {GOAL:.0%} was added in: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())
