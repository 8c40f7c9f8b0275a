"""The share that a profile gives to three quarters of a fixed amount of work.

Each case runs in a copy of this script, which the user `nobody` can read.
"""

import array
import contextlib
import itertools
import json
import math
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from common import CHECKOUT, SHELL, attached, chosen, matrix, policy_flags, scratch, use_python
from tables import MISSED, NOISY, Table, at_most

from harness.process import spawn
from harness.profiles import sample, samples_in
from harness.target import Target

TRUE_SHARE, MUST, AIM = 0.75, 0.04, 0.01
PYTHON = matrix.SYSTEM_PYTHONS["system"]  # the others may be in a home that only its owner can read


class Case(NamedTuple):
    arguments: tuple
    flags: str = ""
    is_loaded: bool = False
    is_root: bool = True


CASES = {
    f"{work}-{threads}-{machine}-{user}": Case(
        (work, threads, "nap", 0.4), "", machine == "loaded", user == "root"
    )
    for work, threads, machine, user in itertools.product(
        ("loops", "generators"), (1, 4), ("idle", "loaded"), ("root", "user")
    )
}
CASES |= {
    "native-naps": Case(("loops", 1, "nap", 0.4), "--native"),
    "native-libraries-0.4ms": Case(("loops", 1, "load", 0.4), "--native"),
    "native-libraries-10ms": Case(("loops", 1, "load", 10), "--native"),
    "libraries-10ms": Case(("loops", 1, "load", 10)),
}


def _measure(debugger, flags, *arguments):
    use_python("system")
    with attached(debugger, "naps.py", *arguments) as (session, target):
        path = target.folder / "clock"
        start = time.monotonic()
        with path.open("r+b", buffering=0) as file:
            array.array("d", [start]).tofile(file)  # so that the attach is not counted
        summary, rows = sample(session, flags)
        seconds = array.array("d", path.read_bytes())[1:]
    # Without a debugger, the target also works while the command starts.
    sampled = summary["seconds"] / (time.monotonic() - start) if debugger == SHELL else 1
    clock = sampled * sum(seconds[::2]), sampled * sum(seconds[1::2])
    return summary, [samples_in(rows, function) for function in ("light", "heavy")], clock


@contextlib.contextmanager
def _public_copy():
    with tempfile.TemporaryDirectory(prefix="pyunwind-", dir="/tmp") as name:
        home = Path(name)
        for part in ("tests/bench", "tests/lit/harness", "tests/lit/targets", "tools"):
            shutil.copytree(CHECKOUT / part, home / part)
        for part in ("bin", "lib", "share"):
            shutil.copytree(matrix.prefix() / part, home / "prefix" / part)
        subprocess.run(["chmod", "-R", "a+rX", home], check=True)
        yield home


def _measure_in(home, case, debugger, flags):
    user = {}
    if os.geteuid() == 0 and not case.is_root:
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    environment = {"PYUNWIND_TEST_PREFIX": str(home / "prefix"), "TMPDIR": "/tmp"}
    if user:
        environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    argv = [PYTHON, home / "tests/bench/split.py", debugger, flags, *case.arguments]
    with scratch(), contextlib.ExitStack() as load:
        for _ in os.sched_getaffinity(0) if case.is_loaded else ():
            load.enter_context(Target("busy.py", "alone", python=PYTHON))
        process = spawn(argv, environment=environment, cwd=home, stdout=subprocess.PIPE, **user)
        output = process.communicate()[0]
    assert process.returncode == 0, f"The case ended with status {process.returncode}"
    return json.loads(output)


def _share_cells(heavy, total):
    if not total:
        return "no samples", "", MISSED
    error = abs(heavy / total - TRUE_SHARE)
    margin = 1.96 * math.sqrt(TRUE_SHARE * (1 - TRUE_SHARE) / total)
    verdict = NOISY if error - margin <= MUST < error + margin else at_most(error, MUST, AIM)
    return f"{heavy / total:.3f}", f"{margin:.3f}", verdict


def run(options):
    seconds = 4 * options.scale
    table = Table(
        f"A known 1:3 split, over {seconds:g} s",
        "The system's Python works for 0.4 ms between naps, or for the stated time between loads of"
        " a library. `loaded` adds a busy process for each processor, and `user` runs the target"
        " and the debugger without root. The longer part's share is 0.75. Must: within 0.04."
        " Aim: 0.01. The target's own clock shows what the machine did to that share. The last"
        " column is the time that the profile gives to the work, over the time by that clock.",
        "case | sampler | share | 95% margin | meets | by its clock | ticks a second | preemptions"
        " | stops | work seen",
    )
    with _public_copy() as home:
        for name, debugger, (policy, flag) in itertools.product(
            chosen(options, CASES),
            options.debuggers or ["gdb"],
            policy_flags(options, "default").items(),
        ):
            case, sampler = CASES[name], f"{debugger}, {policy}"
            if name.endswith("root") and os.geteuid() != 0:
                table.row(name, sampler, "needs root")
                continue
            flags = f"--duration {seconds} {flag} {case.flags}"
            summary, samples, clock = _measure_in(home, case, debugger, flags)
            ticks, elapsed = summary["ticks"], max(summary["seconds"], seconds)
            table.row(
                *(name, sampler, *_share_cells(samples[1], sum(samples))),
                f"{clock[1] / sum(clock):.3f}",
                round(ticks / elapsed),
                f"{summary['preemptions'] / ticks:.1%}",
                f"{summary['stops'] / ticks:.1%}",
                f"{sum(samples) / ticks * elapsed / sum(clock):.2f}",
            )


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
