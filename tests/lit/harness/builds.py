"""Ways to ship an interpreter, and the check of both commands on targets/plain.py."""

import shutil
import struct
import subprocess
from pathlib import Path

from harness import matrix
from harness.profiles import read_folded
from harness.session import Session
from harness.target import Target

BY_SEARCH = "a search of writable memory"


def installed(name=None):
    return Path(matrix.find_python(name or matrix.this_python())).resolve()


def libpython(name=None):
    [library] = installed(name).parents[1].glob("lib/libpython3.*.so.1.0")
    return library


def copy_as(source, name):
    return Path(shutil.copy(source, name)).resolve()


def remove_names(binary):
    """Strips a binary, and garbles each name of Python's that the loader or a section keeps."""
    subprocess.run(["strip", binary], check=True)
    image = bytearray(binary.read_bytes())
    headers, size, count = struct.unpack_from("<Q10xHH", image, 40)
    for header in range(headers, headers + size * count, size):
        kind, start, length = struct.unpack_from("<4xI16xQQ", image, header)
        if kind == 3:  # SHT_STRTAB
            image[start : start + length] = image[start : start + length].replace(b"Py", b"Qz")
    binary.write_bytes(image)
    return binary


def shipped(program, **variables):
    """A target that runs `program` in place of the interpreter, on its standard library."""
    variables["PYTHONHOME"] = installed().parents[1]
    return Target("plain.py", python=program, environment={k: str(v) for k, v in variables.items()})


def assert_stacks(session, facts):
    shown = session.json("py-stack all --json")
    assert shown["python"]["version"] == facts["version"], shown["python"]
    assert [thread["verdict"] for thread in shown["threads"]] == ["complete"] * 3, shown
    threads = {thread["tid"]: thread for thread in shown["threads"]}
    for truth in facts["parked"]:
        thread = threads.pop(truth["tid"])
        frames = [[frame["function"], frame["file"], frame["line"]] for frame in thread["frames"]]
        assert (thread["name"], frames) == (truth["name"], truth["frames"]), (thread, truth)
    [main] = threads.values()
    assert [frame["function"] for frame in main["frames"][-2:]] == ["main", "<module>"], main


def assert_samples(session, facts, ticks=60, options=""):
    summary = session.json(f"py-sample {ticks} {options} --json -o plain.folded")
    assert (summary["ticks"], summary["ended_by"]) == (ticks, "count"), summary
    rows = read_folded("plain.folded")
    for truth in facts["parked"]:
        label = truth["name"] or f"tid:{truth['tid']}"
        frames = [f"{name} ({file}:{line})" for name, file, line in reversed(truth["frames"])]
        assert [row[1] for row in rows if row[0] == label] == [frames], (label, rows)
    stacks = {tuple(f.split()[0] for f in row[1]) for row in rows if row[0] == "MainThread"}
    assert stacks - {("<module>", "main")} == {("<module>", "main", "hot")}, rows


def assert_readable(target, found_by=""):
    """Attaches to a running targets/plain.py, and checks all three commands."""
    with Session() as session:
        session.attach(target)
        info = session.run("py-info")
        assert f"Found by: {found_by}" in info and "second" not in info, info
        assert_stacks(session, target.facts)
        assert_samples(session, target.facts)
        session.kill()
