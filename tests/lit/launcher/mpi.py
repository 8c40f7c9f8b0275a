# PYTHONS: system
# DEBUGGERS: gdb
# NEEDS: mpirun mpi4py
"""mpirun dumps every rank of a job that hangs, and merge shows the rank that is to blame."""

import json
import os
from pathlib import Path

from harness.launcher import Launcher
from harness.process import WAIT_SECONDS, Reader, open_fifo, spawn
from harness.target import TARGETS

RANKS = 5
MPIRUN = (
    f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {RANKS} --mca plm isolated"
    " --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader"
    " --mca btl_vader_single_copy_mechanism none"
).split()

launcher = Launcher()


def dump_all(*options):
    command = '"$0" stack --json -p "$(cat "pid.$OMPI_COMM_WORLD_RANK")"'
    with open("dumps", "wb") as output:
        words = [*MPIRUN, *options, "sh", "-c", command, launcher.program]
        assert spawn(words, None, launcher.environment, stdout=output).wait(WAIT_SECONDS) == 0


def assert_blames_rank_2(shown):
    processes = shown["processes"]
    assert {(p["rank"], p["pid"], p["host"]) for p in processes} == {
        (rank, pid, os.uname().nodename) for rank, pid in pids.items()
    }
    found = [
        (
            stack["frames"][0]["function"],
            [processes[m["process"]]["rank"] for m in stack["members"]],
        )
        for stack in shown["stacks"]
    ]
    assert found == [("load_batch", [2]), ("exchange", [0, 1, 3, 4])], found


fifo = open_fifo("ready")
job = spawn([*MPIRUN, "/usr/bin/python3", TARGETS / "mpi_job.py", "ready", os.getpid()])
try:
    reader = Reader(fifo, job, "mpirun")
    pids = dict(map(int, reader.until(rb"\n")[0].split()) for _ in range(RANKS))
    for rank, pid in pids.items():
        Path(f"pid.{rank}").write_text(str(pid))
    dump_all("--tag-output", "--output-filename", "each")
finally:
    job.terminate()
    job.wait(WAIT_SECONDS)

with open("dumps") as dumps:
    assert_blames_rank_2(launcher.json("merge", stdin=dumps))
text = launcher.run("merge", "dumps")
assert text.index(f"rank 2, process {pids[2]}") < text.index("load_batch") < text.index("exchange")

files = sorted(Path("each").glob("*/rank.*/stdout"))
assert_blames_rank_2(launcher.json("merge", *files))

files[1].write_bytes(files[1].read_bytes()[:5000])
Path("notes").write_bytes(b"one\n\xff\0\nthree\n")
Path("empty").touch()
ended = launcher.attempt("merge", "--json", "absent", "notes", "empty", *files)
assert ended.status == 3
assert ended.errors.splitlines() == [
    "Skipped absent: no such file or directory.",
    "Skipped notes, lines 1-3: it is not from `pyunwind stack --json`.",
    "Skipped empty: it is empty.",
    f"Skipped {files[1]}, line 1: the document is cut short or damaged.",
]
shown = json.loads(ended.output)
assert (len(shown["processes"]), shown["missing_ranks"]) == (RANKS - 1, [[1, 1]])
assert launcher.attempt("merge", "notes").status == 1
