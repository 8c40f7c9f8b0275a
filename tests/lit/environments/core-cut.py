# A core that is cut short gives the frames that survive, marked incomplete, and invents none.
# PYTHONS: 3.10 3.12
# REQUIRES: kernel-cores
import json
import os
import re
import subprocess

from harness import matrix
from harness.environments import frames_of, true_stacks
from harness.session import Session
from harness.target import Target

with Target("service.py") as target:
    core = target.dump_core()
truth = true_stacks(target)
headers = subprocess.check_output(["readelf", "-lW", core], text=True)
rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ RW", headers)
segments = [[int(word, 16) for word in row] for row in rows]


def cut_at(length):
    """Returns py-stack's threads, having checked them, or None if it has declined."""
    os.truncate(core, length)
    with Session() as session:
        session.open_core(core, target.executable)
        output, succeeded = session.attempt("py-stack all --json")
    assert f"core is cut short, at {length:,} of" in output
    if not succeeded:
        return None
    threads = json.loads(output.splitlines()[-1])["threads"]
    for thread in threads:
        frames, true_frames = frames_of(thread), truth[thread["tid"]]
        if thread["verdict"] == "complete":
            assert frames == true_frames, thread
        else:
            assert "cannot read" in thread["problem"], thread
            assert frames == true_frames[: len(frames)], thread
    return threads


# The main thread's C stack comes last. From 3.11 the chain of frames passes through it.
threads = cut_at(segments[-1][0])
assert {thread["tid"]: frames_of(thread) for thread in threads} == truth
if matrix.this_python() != "3.10":
    assert threads[0]["verdict"] == "incomplete", threads[0]

# The heap follows the program's data. These cuts fall among the mappings, then inside that data,
# which the binary has too, as it was before the program started.
cut_at(segments[-1][0] * 99 // 100)
assert all(thread["verdict"] == "incomplete" for thread in cut_at(segments[3][0]) or [])
assert cut_at(segments[0][0] + 100) is None
