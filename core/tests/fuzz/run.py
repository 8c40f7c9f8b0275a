"""Makes the seeds of fuzzers and runs them, each in a folder of its name beside the programs."""

import argparse
import concurrent.futures
import functools
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import seeds

from harness.process import spawn
from harness.usage import processor_seconds

SEEDED_RUNS = {
    "stacks": 1000,
    "tasks": 600,
    "waits": 500,
    "values": 1000,
    "objects": 1000,
    "steps": 400,
    "lines": 2000,
    "discovery": 1000,
    "profile": 20000,
    "core": 20000,
}
# An input is at most a few hundred KiB. image.c judges slowness; the timeout is only for a hang.
LIMITS = ["-malloc_limit_mb=64", "-rss_limit_mb=2048", "-timeout=120"]
FLAGS = [*LIMITS, "-reload=0", "-print_final_stats=1"]


def write_seeds(options, name, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        made = seeds.make(name, options.programs / "record", every_python=not options.seeded)
        os.chdir(folder)
    for label, data in made.items():
        (folder / str(label)).write_bytes(data)
    return [f"{folder.name}/{label}" for label in made]


def run_for(seconds, fuzzer):
    """libFuzzer's own limit is on wall time, of which a busy machine gives it only a part."""
    while fuzzer.poll() is None:
        if processor_seconds(fuzzer.pid) >= seconds:
            fuzzer.send_signal(signal.SIGUSR1)  # on which it finishes its input and exits
        time.sleep(0.5)


def fuzz(options, name):
    """Returns whether it found nothing."""
    home = options.programs / (f"{name}-seeded" if options.seeded else name)
    home.mkdir(exist_ok=True)
    # A copy, so that a build during a long run cannot change it.
    command = [shutil.copy(options.programs / f"fuzz_{name}", home / "fuzzer"), *FLAGS]
    files = write_seeds(options, name, home / "seeds")
    if options.seeded:
        # Unlike a folder, a list has an order, and takes no new inputs.
        command += [f"-seed_inputs={','.join(files)}"]
        command += [f"-runs={SEEDED_RUNS[name]}", "-seed=1", "-keep_seed=1"]
    else:
        (home / "corpus").mkdir(exist_ok=True)
        command += ["corpus", "seeds"]
    with open(home / "log", "w") as log, spawn(command, cwd=home, stderr=log) as fuzzer:
        if not options.seeded:
            run_for(options.seconds, fuzzer)
    log = (home / "log").read_text(errors="replace")
    if fuzzer.returncode:
        report = re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC|INFO: |stat::).*\n", "", log)
        print(f"{report}The {name} fuzzer found a fault. The input is in {home}.", flush=True)
        return False
    [runs] = re.findall(r"number_of_executed_units: (\d+)", log)
    edges = re.findall(r" cov: (\d+)", log)[-1]
    print(f"{name}: {runs} runs, {edges} edges, no fault", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(prog="tools/fuzz", usage="see tools/fuzz --help")
    parser.add_argument("programs", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--seeded", action="store_true", help="a fixed number of runs")
    options = parser.parse_intermixed_args()
    for name in set(options.names) - set(SEEDED_RUNS):
        parser.error(f"there is no fuzzer named {name}")
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        names = dict.fromkeys(options.names or SEEDED_RUNS)
        results = list(pool.map(functools.partial(fuzz, options), names))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
