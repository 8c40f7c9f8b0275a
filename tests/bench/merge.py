#!/usr/bin/env python3
"""Times `pyunwind merge` on 10,000 documents, made from a real dump. Fails above 10 s."""

import json
import random
import resource
import subprocess
import sys
import time

from common import matrix, parse_options, started

DOCUMENTS, THREADS, DEPTH, ODD_RANK = 10_000, 4, 50, 4242
MOST_SECONDS = 10


def write_job(dump, scatter):
    """With `scatter`, the main thread of nearly every rank is at a line of its own."""
    chance = random.Random(0)
    innermost = dump["threads"][0]["frames"][0]
    usual = innermost["line"]
    with open("job.json", "w") as file:
        for rank in range(DOCUMENTS):
            line = chance.randrange(1 << 20) if scatter or rank == ODD_RANK else usual
            innermost["line"] = line
            dump.update(pid=1000 + rank % 8, host=f"node{rank // 8}", rank=rank)
            print(json.dumps(dump), file=file)
        innermost["line"] = usual
        return file.tell()


def time_merge(program):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.check_output([program, "merge", "job.json"], text=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert f"{DOCUMENTS:,} processes on {DOCUMENTS // 8} hosts" in output, output[:200]
    return seconds, sum(after[:2]) - sum(before[:2]), output


def main():
    options = parse_options(__doc__)
    program, rows, slowest = matrix.prefix() / "bin/pyunwind", [], 0
    with started("sizes.py", "threads", THREADS, DEPTH) as target:
        command = [program, "stack", "--json", "-p", str(target.pid)]
        dump = json.loads(subprocess.check_output(command))
        dump["threads"].sort(key=lambda thread: -len(thread["frames"]))
        for name, scatter in (("one odd rank", False), ("all differ", True)):
            size = write_job(dump, scatter)
            runs = sorted(time_merge(program) for _ in range(options.runs))
            seconds, cpu, output = runs[len(runs) // 2]
            assert scatter or f"rank {ODD_RANK}," in output.split("\n\n")[1]
            rows.append(f"{name:13} {size / 1e6:4.0f} MB {seconds:6.2f} s ({cpu:.2f} s of CPU)")
            slowest = max(slowest, seconds)
    print("\n".join(rows))
    return f"missed: under {MOST_SECONDS} s" if slowest >= MOST_SECONDS else 0


if __name__ == "__main__":
    sys.exit(main())
