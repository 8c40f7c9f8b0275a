"""Compares parked greenlets and trio's tasks with each library's own view.

A reader takes a target, ends it, and yields the text of `py-stack --tasks` with its JSON: first
live, and then from a core.
"""

import json
import shutil
import subprocess
from pathlib import Path

from harness import matrix
from harness.session import Session
from harness.target import Target

# Other interpreters borrow from here: trio is all Python, and greenlet comes with its source.
PACKAGES = matrix.ENVIRONMENTS / "greenlet-3.14/lib/python3.14/site-packages"


def build_greenlet():
    """For this test's interpreter. Returns the variables that find it."""
    python = Path(matrix.find_python(matrix.this_python()))
    [include] = python.parents[1].glob("include/python3*")
    package = Path("packages/greenlet").resolve()
    package.mkdir(parents=True)
    shutil.copy(PACKAGES / "greenlet/__init__.py", package)
    flags = "-w", "-shared", "-fPIC", "-DNDEBUG", f"-I{include}", "-o", package / "_greenlet.so"
    subprocess.run(["c++", *flags, PACKAGES / "greenlet/greenlet.cpp"], check=True)
    return {"PYTHONPATH": str(package.parent)}


def in_shell(launcher, target):
    def read(*place):
        words = "stack", *place, "--tasks"
        return launcher.run(*words), launcher.json(*words, "--locals")

    yield read("-p", target.pid)
    core = target.dump_core()
    yield read(core)
    core.unlink()


def in_debugger(target):
    def read():
        command = "py-stack all --tasks"
        return session.run(command), session.json(f"{command} --locals --json")

    with Session() as session:
        session.attach(target)
        yield read()
        core = session.write_core("core")
        session.kill()
        session.open_core(core, target.executable)
        yield read()
        core.unlink()


def places(task):
    return [[frame["function"], frame["line"]] for frame in task["frames"]]


def tasks_by_id(document, kind):
    assert document["tasks_problem"] is None, document["tasks_problem"]
    for task in document["tasks"]:
        assert task["verdict"] == "complete", json.dumps(task)
    return {task["id"]: task for task in document["tasks"] if task["kind"] == kind}


def assert_greenlets_match(read, environment=None):
    with Target("parked_greenlets.py", 20, environment=environment) as target:
        oracle, readings = target.facts["parked"], list(read(target))
    assert len(oracle) == 28, oracle
    for text, document in readings:
        tasks = tasks_by_id(document, "greenlet")
        shown = {key: {"tid": task["tid"], "frames": places(task)} for key, task in tasks.items()}
        assert shown == oracle, (shown, oracle)
        [side] = [thread for thread in document["threads"] if thread["name"] == "side"]
        is_labelled = not document["python"]["version"].startswith(("3.8.", "3.9."))
        assert (side["checked_by"] == "greenlet") == is_labelled, side
        named = {task["name"]: task for task in tasks.values() if task["name"]}
        assert named.keys() == {"main", "request"}, named
        variables = named["request"]["frames"][1]["locals"]
        assert variables == {"path": "'/orders'", "attempts": "[1, 2]"}, variables
        assert "\n20 greenlets 0x" in text and "[no Python frames]" in text, text
        assert f'Greenlet "request" in thread {named["request"]["thread"]}\n' in text, text
        assert "\n28 parked greenlets\n" in text and "asyncio task" not in text, text


def assert_trio_matches(read):
    has_anyio = matrix.this_python() == "greenlet-3.12"
    words = 20, *["anyio"] * has_anyio
    with Target("trio_tasks.py", *words, environment={"TRIO_PATH": str(PACKAGES)}) as target:
        oracle, readings = target.facts["tasks"], list(read(target))
    assert ("anyio child" in [task["name"] for task in oracle.values()]) == has_anyio
    for text, document in readings:
        tasks = tasks_by_id(document, "trio")
        assert tasks.keys() == oracle.keys(), (tasks, oracle)
        for key, task in tasks.items():
            frames = None if task["running"] else places(task)
            shown = {**{member: task[member] for member in oracle[key]}, "frames": frames}
            assert shown == oracle[key], (shown, oracle[key])
            assert not task["running"] or task["name"].endswith(places(task)[-1][0]), task
        assert f"\n{len(oracle)} trio tasks\n" in text and "asyncio task" not in text, text
        assert '\n        nursery 1 has 20 tasks "__main__.worker"\n' in text, text
        assert '\n        nursery 2 has task "__main__.worker"\n' in text, text
        assert '\n            nursery 1 has task "heartbeat"\n' in text, text
        [request] = [task for task in tasks.values() if task["name"] == "request"]
        assert request["frames"][-1]["locals"]["path"] == "'/orders'", request
