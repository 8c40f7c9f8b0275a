#!/usr/bin/env python3
"""Times `py-stack all` on 100 blocked threads, with and without the waits. Fails above 20% more."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import SHELL, ShellSession, debugging, matrix, parse_options, started

from harness.waits import wait_until_still

THREADS, GOAL = 100, 0.20
FIND = "        return finder.find("


def copy_without_waits(prefix, folder):
    """No option turns them off, so they are cut out of a copy."""
    for part in ("bin", "lib", "share/pyunwind"):
        shutil.copytree(prefix / part, folder / part, symlinks=True)
    for file, old, new in (
        ("pyunwind/session/inferior.py", FIND, f"        return Waits()\n{FIND}"),
        ("pyunwind_launcher/system_calls.py", "procfs.thread_ids(self._pid)", "[]"),
    ):
        path = folder / "share/pyunwind" / file
        text = path.read_text()
        assert text.count(old) == 1, f"{file} has changed"
        path.unlink()
        path.write_text(text.replace(old, new))
    return folder


def timed(session, command):
    start = time.perf_counter()
    output = session.run(command)
    return time.perf_counter() - start, output


def time_commands(debugger, target, prefix):
    """The first command after attaching, the median of some later ones, and the output."""
    os.environ["PYUNWIND_TEST_PREFIX"] = str(prefix)
    wait_until_still(target.pid)
    with debugging(debugger, target) as session:
        command = "py-stack" if isinstance(session, ShellSession) else "py-stack all"
        first, output = timed(session, command)
        later = statistics.median(timed(session, command)[0] for _ in range(5))
        session.detach()
    return first, later, output


def main():
    options = parse_options(__doc__)
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        prefixes = copy_without_waits(matrix.prefix(), Path(folder)), matrix.prefix()
        for debugger in [SHELL, *options.debuggers]:
            with started("blocked_threads.py", THREADS) as target:
                rounds = [
                    [time_commands(debugger, target, prefix) for prefix in prefixes]
                    for _ in range(options.runs)
                ]
            assert all("held by" in b[2] and "held by" not in a[2] for a, b in rounds)
            for index, label in enumerate(("first", "later")):
                bare, whole = (min(run[index] for run in runs) for runs in zip(*rounds))
                added = whole / bare - 1
                print(f"{debugger:8} {label} {1e3 * bare:6.1f} ms, with waits {1e3 * whole:6.1f} ms: {added:+.0%}")
                if label == "first" and added > GOAL:
                    missed.append(f"{debugger} missed: at most {GOAL:.0%} more")
    return "\n".join(missed) or 0


if __name__ == "__main__":
    sys.exit(main())
