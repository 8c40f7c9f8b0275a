#!/usr/bin/env python3
"""Times the export of 100,000 and a million samples, in every format, and prints Markdown.

It fails if a million take 5 s, or more than 15 times as long as 100,000.
"""

import argparse
import random
import struct
import sys
import time
from pathlib import Path

from common import CHECKOUT, scratch
from tables import Table, at_most

SIZES = (100_000, 1_000_000)
MOST_SECONDS = 5
MOST_GROWTH = 15  # 10 is in proportion, but a larger tree also misses the caches more
THREADS = 8
FUNCTIONS, LINES = 2000, 5  # of each function
START, INTERVAL = 10**6, 1000  # microseconds


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def make_stacks(rng, count):
    """Stacks of 25 to 35 frames, from the outermost. Each branches off an earlier one."""
    stacks = [[0] * 25]
    while len(stacks) < count:
        callers = rng.choice(stacks)[: rng.randrange(10, 25)]
        depth = rng.randrange(25, 36)
        stacks.append(callers + rng.choices(range(FUNCTIONS * LINES), k=depth - len(callers)))
    return stacks


def shared_stacks(rng, _samples):
    return [make_stacks(rng, 5000)] * THREADS


def growing_stacks(rng, samples):
    stacks = make_stacks(rng, samples // 20)
    return [stacks[thread::THREADS] for thread in range(THREADS)]


WORKLOADS = {
    "5,000 stacks that all threads share": shared_stacks,
    "A distinct stack for every 20 samples": growing_stacks,
}


def sample_records(rng, stacks_by_thread, ticks):
    """A whole stack for every thread and tick, and never the same one twice in a row."""
    indexes = list(map(varint, range(FUNCTIONS * LINES)))
    waits = list(map(varint, range(INTERVAL // 2, INTERVAL * 3 // 2)))
    for thread, stacks in enumerate(stacks_by_thread):
        head = struct.pack("=QIB", 1000 + thread, 0, 1)
        bodies = [bytes([0, len(s)]) + b"".join(indexes[i] for i in reversed(s)) for s in stacks]
        at = 0
        for wait in rng.choices(waits, k=ticks):
            at = (at + rng.randrange(1, len(bodies))) % len(bodies)
            yield head + wait + bodies[at]


def write_tachyon(path, workload, samples):
    """Reading this file gives a profile with the library's own timeline."""
    rng = random.Random(samples)
    records = b"".join(sample_records(rng, workload(rng, samples), samples // THREADS))
    names = [f"Handler{number % 50}.process_{number}" for number in range(FUNCTIONS)]
    names += [f"/srv/app/package/module_{number}.py" for number in range(FUNCTIONS // 10)]
    strings = b"".join(varint(len(name)) + name.encode() for name in names)
    frames = b"".join(
        varint(FUNCTIONS + function // 10)
        + varint(function)
        + varint(2 * (function % 10 * 20 + line + 1))  # signed, so doubled
        + b"\x00\x01\x00\xff"  # no end, column or opcode
        for function in range(FUNCTIONS)
        for line in range(LINES)
    )
    strings_at = 64 + len(records)
    frames_at = strings_at + len(strings)
    header = struct.pack("=II4B3Q", 0x54414348, 1, 3, 15, 1, 0, START, INTERVAL, samples)
    header += struct.pack("=IQQII", THREADS, strings_at, frames_at, 0, 1)
    footer = struct.pack("=IIQ16x", len(names), FUNCTIONS * LINES, frames_at + len(frames) + 32)
    Path(path).write_bytes(b"".join([header, records, strings, frames, footer]))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("formats", nargs="*", metavar="FORMAT", help="default: all")
    add("--prefix", type=Path, default=CHECKOUT / "build", help="the built or installed tree")
    add("--runs", type=int, default=3, help="the fastest one counts")
    add("--cpu", action="store_true", help="count processor time, on a busy machine")
    options = parser.parse_args()
    if not (options.prefix / "share/pyunwind").is_dir():
        parser.error(f"{options.prefix} is not a built tree; build it, or name one with --prefix")
    if options.runs < 1:
        parser.error("--runs must be above 0")
    sys.path.insert(0, str(options.prefix.resolve() / "share/pyunwind"))
    from pyunwind.formats import FORMATS

    for name in options.formats:
        if name not in FORMATS:
            parser.error(f"there is no format {name}; choose from {', '.join(FORMATS)}")
    options.formats = {name: FORMATS[name] for name in options.formats or FORMATS}
    return options


def load(workload, samples):
    from pyunwind.formats import tachyon

    write_tachyon("input.tach", workload, samples)
    profile = tachyon.read("input.tach")
    runs = sum(1 for thread in range(THREADS) for _ in profile.timeline.runs(thread))
    assert runs == sum(count for _, _, count in profile.counts) == samples
    return profile


def time_export(file_format, profile, clock):
    """What -o does for one file."""
    from pyunwind.system.output import OutputFile

    start = clock()
    with OutputFile("output") as file:
        file.write(file_format.export(profile))
    if file_format.notes:
        file_format.notes(profile)
    return clock() - start


def main():
    options = parse_options()
    clock = time.process_time if options.cpu else time.perf_counter
    for title, workload in WORKLOADS.items():
        table = Table(
            title,
            f"{THREADS} threads, 25 to 35 frames deep, whose stacks change at every tick.",
            "format | 100,000 samples | a million | verdict | growth | verdict | file",
        )
        with scratch():
            profiles = [load(workload, samples) for samples in SIZES]
            for name, file_format in options.formats.items():
                small, large = (
                    min(time_export(file_format, profile, clock) for _ in range(options.runs))
                    for profile in profiles
                )
                table.row(
                    f"`{name}`",
                    f"{small:.2f} s",
                    f"{large:.2f} s",
                    at_most(large, MOST_SECONDS),
                    f"{large / small:.1f} times",
                    at_most(large / small, MOST_GROWTH),
                    f"{Path('output').stat().st_size / 1e6:,.1f} MB",
                )
    return f"Figures that missed their must: {Table.misses}" if Table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
